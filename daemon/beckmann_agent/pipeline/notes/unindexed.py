"""What the user has stated outside the searched files: in USER.md, in the question, and earlier in its thread."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from loguru import logger

from beckmann_agent.faults import Faults
from beckmann_agent.language.lessons import parse_lesson
from beckmann_agent.language.messages import own_words, statements
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.words import term_set
from beckmann_agent.memory.markdown.provenance import project_of, same_project
from beckmann_agent.memory.store import Memories
from beckmann_agent.models.protocol import EmbedderSource, ModelUnavailableError
from beckmann_agent.personas.habits import is_habit
from beckmann_agent.pipeline.notes.excerpts import MESSAGE
from beckmann_agent.pipeline.notes.inquiry import Inquiry
from beckmann_agent.pipeline.run import Run
from beckmann_agent.proactive.partner import Proactive
from beckmann_agent.proactive.workspace.alignment import LEARNED, PLACEHOLDER
from beckmann_agent.search.ranking import is_relevant
from beckmann_agent.search.records import Hit

_MOST = 60  # of each source
_KEPT = 3


@dataclass(frozen=True)
class Unindexed:
    memories: Memories
    proactive: Proactive
    embedder: EmbedderSource
    flagged: Callable[[str], bool]
    faults: Faults

    def hits(self, run: Run, inquiry: Inquiry) -> list[Hit]:
        """The few that are closest to the question. A text that came with it is always among them."""
        said = self._judged([*self._said(run, inquiry), *self._profile(run)], inquiry)
        own = own_words(run.question.text)
        pasted = " ".join(part for part in sentences(run.question.text) if part not in own)
        return [Hit(pasted, "", 0, MESSAGE, 0.0)] * bool(pasted) + said

    def standing(self, run: Run, inquiry: Inquiry) -> list[Hit]:
        """Hot memory and USER.md, which every prompt for free text is told."""
        hot: list[Hit] = []
        with self.faults.tolerated("read hot memory", run.notices):
            hot = [
                Hit(
                    entry.text,
                    str(scope.hot),
                    entry.line,
                    "hot",
                    0.0,
                    relevant=False,
                    persona=scope.persona,
                    project=project,
                )
                for scope in run.scope.visible[::-1]
                for entry in self.memories.of(scope).hot_entries()
                if entry.origin != "model" and not is_habit(entry.text)
                if same_project(project := project_of(entry.text, entry.context), inquiry.project)
            ]
        return hot + self._profile(run)

    def _said(self, run: Run, inquiry: Inquiry) -> list[Hit]:
        messages = [turn.question for turn in run.turns] or [inquiry.asked_before]
        stated = [
            part for text in (*messages, run.question.text) if not parse_lesson(text) for part in statements(text)
        ]
        if run.question.thread:
            with self.faults.tolerated("read the workspace", run.notices):
                stated = [*self.proactive.threads.facts(run.scope, run.question.thread), *stated]
        latest = list(dict.fromkeys(reversed(stated)))[:_MOST][::-1]
        return [Hit(text, "", at, MESSAGE, 0.0, date=inquiry.today, watched=True) for at, text in enumerate(latest)]

    def _profile(self, run: Run) -> list[Hit]:
        with self.faults.tolerated("read the workspace", run.notices):
            path = run.scope.user_file
            parts = self.memories.of(run.scope.main).tiers.read(path).parts
            filled = [part for part in parts if not PLACEHOLDER.search(part.text) and not self.flagged(part.text)]
            lines = ((part, LEARNED.sub("", part.text)) for part in filled[:_MOST] if not part.superseded)
            return [Hit(text, str(path), part.line, "notes", 0.0, relevant=False) for part, text in lines]
        return []

    def _judged(self, hits: list[Hit], inquiry: Inquiry) -> list[Hit]:
        cosines: list[float | None] = [None] * len(hits)
        try:
            if hits and (embedder := self.embedder()).semantic:
                vectors = embedder.embed([inquiry.text, *(hit.text for hit in hits)])
                cosines = [*map(float, vectors[1:] @ vectors[0])]
        except ModelUnavailableError as error:
            logger.debug("Comparing by words only: {}", error)
        judged = []
        for hit, cosine in zip(hits, cosines, strict=True):
            coverage = len(inquiry.terms & term_set(hit.text)) / max(len(inquiry.terms), 1)
            judged.append(replace(hit, score=coverage / 2 + (cosine or 0), relevant=is_relevant(coverage, cosine)))
        return sorted(judged, key=lambda hit: -hit.score)[:_KEPT]
