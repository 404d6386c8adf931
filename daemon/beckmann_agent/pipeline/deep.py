"""Steps 5 to 7: the graph route, and its ways back to a standard answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from beckmann_agent.candidates.desk import CandidateDesk
from beckmann_agent.faults import Faults
from beckmann_agent.graph.errors import GraphLoadError, GraphMissingError, GraphRateLimitedError
from beckmann_agent.graph.finding.retrieval import Retrieval, Retriever
from beckmann_agent.graph.finding.selection import kept
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Graph
from beckmann_agent.language.tongues import answer_tongue
from beckmann_agent.memory.store import Memories
from beckmann_agent.models.hub import Models
from beckmann_agent.outbox.deep_page import advice_in
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.analysis.case import Case
from beckmann_agent.pipeline.analysis.compose import Analysis, analyse
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.evidence import notes_on
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.pipeline.notes.recall import Recall
from beckmann_agent.pipeline.notes.standard import Fallback
from beckmann_agent.pipeline.retries import PostponedError, RetryQueue
from beckmann_agent.pipeline.run import Run
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.markup import inline, shorten

_TELLS_ITS_TONGUE = 30  # characters


def no_coverage(graph: Graph, queued: str) -> Fallback:
    note = f"{'The starter' if graph.starter else 'The'} {messages.NO_COVERAGE}, so this is standard reasoning."
    return Fallback("no-coverage", note + (queued and f" The gap is queued for its author as {queued}."))


@dataclass(frozen=True)
class Deep:
    graphs: GraphSource
    retriever: Retriever
    gaps: CandidateDesk
    models: Models
    background: Callable[[Run], Background]
    recall: Recall
    flagged: Callable[[str], bool]
    memories: Memories
    retries: RetryQueue
    faults: Faults

    def load(self, run: Run) -> Graph | Fallback:
        try:
            return self.graphs.load()
        except GraphRateLimitedError as error:
            self.faults.report("use the graph", error)
            return self._queue(run, error)
        except (GraphMissingError, GraphLoadError) as error:
            self.faults.report("use the graph", error)
            missing, cause, log = isinstance(error, GraphMissingError), error.cause, self.memories.of(run.scope.main)
            tag = "#beckmann-missing-graph" if missing else "#beckmann-load-failure"
            run.bookkeeping["log the graph's failure"] = lambda: log.corrections.count_failure(tag, cause, run.now())
            note = f"The graph could not be used, so this is standard reasoning. {inline(str(error))}"
            return Fallback("graph-missing" if missing else "graph-load-failure", note)

    def retrieve(self, run: Run, graph: Graph) -> Retrieval:
        same = kept(graph, run.followed.nodes, run.followed.coverage) if run.followed else None
        return same or self.retriever.retrieve(graph, run.question.text, run.verdict.category)

    def record_gaps(self, run: Run, graph: Graph, retrieval: Retrieval) -> str:
        """Queue whatever the graph lacks, and name the first candidate. A follow-up's case has been counted."""
        asked, category = run.question, run.verdict.category
        queued: list[str] = []
        with self.faults.tolerated("queue the graph's gaps", run.notices):
            if not run.followed:
                queued = self.gaps.record_gaps(
                    asked.id, asked.text, category, graph, retrieval, now=run.now(), asker=asked.name, scope=run.scope
                )
        return next(iter(queued), "")

    def dossier(
        self, run: Run, graph: Graph, retrieval: Retrieval, background: Background, queued: str = ""
    ) -> Dossier:
        before, asked = run.followed, run.question.text
        first = (before.case or before.question) if before else ""
        whole = f"{first} {asked}".strip()
        tongue = answer_tongue(asked if len(asked) >= _TELLS_ITS_TONGUE else whole, background.hot)
        case = Case(run.now().date(), tongue, notes_on(run, self.recall, whole), queued=queued)
        if before:
            answered = " ".join(line for line in advice_in(before.answer) if not self.flagged(line))
            reasons = [line for line in before.reasons if not self.flagged(line)]
            case = replace(case, asked_before=first, answered_before=answered, reasons=reasons)
        return Dossier(asked, run.verdict.category, graph, retrieval, self.flagged, case)

    def write(self, run: Run, graph: Graph, retrieval: Retrieval, queued: str) -> Analysis:
        background = self.background(run)
        dossier = self.dossier(run, graph, retrieval, background, queued)
        background = replace(background, conversation="") if run.followed else background  # the case has it
        return analyse(dossier, self.models.language, background, self.models.verifier, run.tell)

    def _queue(self, run: Run, error: GraphRateLimitedError) -> Fallback:
        question, now = run.question, run.now()
        queued = self.retries.postpone(question, now, error.retry_after)
        if question.patient and queued:
            raise PostponedError
        if not queued:
            return Fallback("rate-limited", "The graph's server kept its rate limit up. Tick *go deep* to try again.")
        asked = inline(shorten(redact(question.text), 200))
        line = f"- [{now:%H:%M}] Queued by the graph's rate limit: {asked} #beckmann-rate-limited"
        run.bookkeeping["log the queued question"] = lambda: self.memories.of(run.scope).corrections.append(line, now)
        return Fallback(
            "rate-limited",
            "The graph's server is rate-limited, so this is standard reasoning. The question is queued, and the daemon "
            "will write a second answer from the graph.",
        )
