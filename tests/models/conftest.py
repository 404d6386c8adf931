from contextlib import ExitStack, closing

import pytest

from beckmann_agent.models.hub import Models
from beckmann_agent.settings import load_settings


@pytest.fixture
def open_models(home):
    """Makes Models from settings, and closes them afterwards."""
    with ExitStack() as stack:
        yield lambda daemon=False, **values: stack.enter_context(
            closing(Models(load_settings(**values), daemon=daemon))
        )
