"""What memory has on a question, and which of it an answer relied on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from beckmann_agent.faults import Faults
from beckmann_agent.language.words import term_set
from beckmann_agent.memory.analyses.stored import read_analysis
from beckmann_agent.memory.store import Memories
from beckmann_agent.personas.habits import is_habit
from beckmann_agent.pipeline.run import Run
from beckmann_agent.proactive.workspace.evidence import evidence
from beckmann_agent.scope import Scope
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.search.records import Hit

SEARCHED = 16
KEPT = 6
KEPT_NEAR = 2
NEAR_FROM = 0.25
SHORTEST_ANALYSIS_PASSAGE = 120  # shorter ones are its headings and notices
LONGEST_QUERY = 2000
_BOOKKEEPING = ("[BKM-", "#beckmann-", "CONTEXT:", "#conflict")


@dataclass(frozen=True)
class Recall:
    index: SearchIndex
    memories: Memories
    corrected: Callable[[str, Scope], bool]
    flagged: Callable[[str], bool]
    faults: Faults
    rerank: bool  # slow beside a search, and nothing beside a model that runs on this CPU

    def found(self, run: Run) -> list[Hit]:
        """The relevant notes; failing those, the closest."""
        usable: dict[str, Hit] = {}
        with self.faults.tolerated("search memory", run.notices):
            query = run.question.text[:LONGEST_QUERY]
            for hit in self.index.search(query, run.scope, limit=SEARCHED, rerank=self.rerank):
                # The embedder need not know that pnpm is a package manager; the reader does.
                near = hit.tier in ("hot", "warm") and hit.similarity >= NEAR_FROM
                if (hit.relevant or near) and (note := self._note(run, hit)):
                    usable.setdefault(note.text, note)
        return [note for note in usable.values() if note.relevant][:KEPT] or list(usable.values())[:KEPT_NEAR]

    def standing(self, run: Run) -> list[Hit]:
        with self.faults.tolerated("read hot memory", run.notices):
            return [
                Hit(entry.text, str(scope.hot), entry.line, "hot", 0.0, persona=scope.persona)
                for scope in run.scope.visible[::-1]
                for entry in self.memories.of(scope).hot_entries()
                if not is_habit(entry.text)
            ]
        return []

    def count_uses(self, run: Run, used: Sequence[Hit]) -> None:
        for scope in run.scope.visible:
            if texts := [note.text for note in used if note.persona == scope.persona]:
                self.memories.of(scope).note_uses(texts, run.now())

    def _note(self, run: Run, hit: Hit) -> Hit | None:
        scope, text = run.scope if hit.persona else run.scope.main, hit.text
        if Path(hit.file).is_relative_to(scope.workspace_dir):
            text = evidence(hit) or ""
            text = "" if text != hit.text and self.corrected(text, scope) else text
        if text and _fits(hit, run.question.project) and not is_habit(text) and not self.flagged(text):
            return replace(hit, text=text)
        return None


def relied_on(question: str, answer: str, found: Sequence[Hit], standing: Sequence[Hit]) -> list[Hit]:
    """The notes that were on the question's very subject, or that the answer took words from.

    Code decides this: a model that is asked for its sources makes them up.
    """
    asked, written = term_set(question), term_set(answer)

    def is_on_subject(note: Hit) -> bool:
        return note.relevant and len(asked & term_set(note.text)) * 2 >= max(len(asked), 1)

    def is_echoed(note: Hit, share: float, least: int) -> bool:
        own = term_set(note.text) - asked
        return len(own & written) >= max(least, min(share * len(own), 8))

    used = [note for note in found if is_on_subject(note) or is_echoed(note, 0.3, 1)]
    seen = {note.text for note in used}
    return used + [note for note in standing if note.text not in seen and is_echoed(note, 0.6, 2)]


def _fits(hit: Hit, project: str | None) -> bool:
    if project and hit.project and hit.project.casefold() != project.casefold():
        return False
    if hit.tier == "corrections" and any(mark in hit.text.replace("\\[", "[") for mark in _BOOKKEEPING):
        return False
    if hit.tier == "analysis":
        if len(hit.text) < SHORTEST_ANALYSIS_PASSAGE or hit.text.startswith(("**", "```")):
            return False
        stored = read_analysis(Path(hit.file))
        return stored is None or stored.project == project
    return True
