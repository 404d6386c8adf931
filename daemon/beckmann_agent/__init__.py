"""Answers from tiered Markdown memory and, with consent, from a knowledge graph."""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` for it would cost every hook 10 ms
if TYPE_CHECKING:
    from typing import Any

    from beckmann_agent.agent import Agent
    from beckmann_agent.errors import BeckmannError
    from beckmann_agent.outbox.result import Result
    from beckmann_agent.settings import Settings

__version__ = "0.2.0"
__all__ = ["Agent", "BeckmannError", "Result", "Settings", "__version__"]

_HOMES = {"Agent": "agent", "BeckmannError": "errors", "Result": "outbox.result", "Settings": "settings"}


def __getattr__(name: str) -> "Any":
    # Imported on first use, so that `beckmann --help` pays for none of them.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
