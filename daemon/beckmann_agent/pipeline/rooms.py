"""The parts that the steps work with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from loguru import logger

from beckmann_agent.storage.files import write_if_changed

if TYPE_CHECKING:
    from beckmann_agent.candidates.desk import CandidateDesk
    from beckmann_agent.clock import Clock
    from beckmann_agent.graph.finding.retrieval import Retriever
    from beckmann_agent.graph.loading.source import GraphSource
    from beckmann_agent.graph.model import Graph
    from beckmann_agent.memory.analyses.shelf import Shelf
    from beckmann_agent.memory.store import Memory
    from beckmann_agent.models.hub import Models
    from beckmann_agent.outbox.folder import Outbox
    from beckmann_agent.personas.roster import Personas
    from beckmann_agent.pipeline.retries import RetryQueue
    from beckmann_agent.proactive.partner import Proactive
    from beckmann_agent.screening.screen import Screen
    from beckmann_agent.search.index import SearchIndex
    from beckmann_agent.settings import Settings


@dataclass(frozen=True)
class Rooms:
    settings: "Settings"
    now: "Clock"
    outbox: "Outbox"
    models: "Models"
    index: "SearchIndex"
    screen: "Screen"
    memory: "Memory"
    graphs: "GraphSource"
    retriever: "Retriever"
    quick_retriever: "Callable[[Graph], Retriever]"  # one that can answer at once, for offers
    candidates: "CandidateDesk"
    proactive: "Proactive"
    personas: "Personas"
    shelf: "Shelf"
    retries: "RetryQueue"

    def note_left_out(self, count: int) -> None:
        """Tell `status` how many hot entries did not fit the last prompt."""
        with side_effect("update the status"):
            write_if_changed(self.settings.state_dir / "hot-left-out", str(count))


@contextmanager
def side_effect(what: str) -> Iterator[None]:
    """For bookkeeping whose failure must not cost the user an answer. The error is logged, and `status` shows it."""
    try:
        yield
    except Exception as error:
        logger.opt(exception=error).error("Could not {}: {}", what, error)
