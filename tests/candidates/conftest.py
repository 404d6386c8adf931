import pytest

from beckmann_agent.models.hub import Models
from beckmann_agent.settings import load_settings
from tests.candidates.office import Office
from tests.conftest import CACHE_HOME


@pytest.fixture
def offices(tmp_path, clock):
    """Makes installations that share nothing but the clock."""
    opened = []

    def make(name="user", **options):
        opened.append(Office(tmp_path / name, clock, **options))
        return opened[-1]

    yield make
    for office in opened:
        office.agent.close()


@pytest.fixture
def office(offices):
    return offices()


@pytest.fixture(scope="module")
def english():
    models = Models(load_settings(cache_dir=CACHE_HOME / "beckmann", embedder=""))
    yield models.graph_embedder() or pytest.skip("the English encoder could not be downloaded")
    models.close()
