"""What memory has on a question, and which of it an answer relied on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.language.words import terms
from beckmann_agent.personas.habits import is_habit
from beckmann_agent.pipeline.rooms import side_effect
from beckmann_agent.pipeline.run import Run
from beckmann_agent.search.records import Hit

SEARCHED = 16
KEPT = 6
KEPT_NEAR = 2
NEAR_FROM = 0.25
SHORTEST_ANALYSIS_PASSAGE = 120  # shorter ones are its headings and notices
LONGEST_QUERY = 2000
_BOOKKEEPING = ("[BKM-", "#beckmann-", "CONTEXT:", "#conflict")


@dataclass(frozen=True)
class Note:
    text: str
    file: str
    line: int
    tier: str
    relevant: bool = True  # otherwise it is merely the closest that there is


def recall(run: Run) -> list[Note]:
    """The relevant notes; failing those, the closest."""
    question, rooms = run.question, run.rooms
    hits: list[Hit] = []
    with side_effect("search memory"):
        # Reranking is slow beside a search, and nothing beside a model that runs on this CPU.
        rerank = rooms.settings.model.backend == "embedded"
        hits = rooms.index.search(
            question.text[:LONGEST_QUERY], limit=SEARCHED, persona=question.persona, rerank=rerank
        )
        hits = rooms.proactive.sift(hits, question.text)
    usable: dict[str, Hit] = {}
    for hit in hits:
        if (hit.relevant or _is_near(hit)) and _usable(run, hit):
            usable.setdefault(hit.text, hit)
    chosen = [hit for hit in usable.values() if hit.relevant][:KEPT] or list(usable.values())[:KEPT_NEAR]
    return [Note(hit.text, hit.file, hit.line, hit.tier, hit.relevant) for hit in chosen]


def standing_notes(run: Run) -> list[Note]:
    settings = run.rooms.settings
    folders: dict[str | None, Path] = {None: settings.memory_dir}
    if persona := run.question.persona:
        folders[persona] = settings.workspace_dir / "personas" / persona
    with side_effect("read hot memory"):
        return [
            Note(entry.text, str(folder / "memory.md"), entry.line, "hot")
            for owner, folder in folders.items()
            for entry in run.rooms.memory.hot_entries(owner)
            if not is_habit(entry.text)
        ]
    return []


def relied_on(question: str, answer: str, found: Sequence[Note], standing: Sequence[Note]) -> list[Note]:
    """The notes that were on the question's very subject, or that the answer took words from.

    Code decides this: a model that is asked for its sources makes them up.
    """
    asked, written = set(terms(question)), set(terms(answer))

    def is_on_subject(note: Note) -> bool:
        return note.relevant and len(asked & set(terms(note.text))) * 2 >= max(len(asked), 1)

    def is_echoed(note: Note, share: float, least: int) -> bool:
        own = set(terms(note.text)) - asked
        return len(own & written) >= max(least, min(share * len(own), 8))

    used = [note for note in found if is_on_subject(note) or is_echoed(note, 0.3, 1)]
    seen = {note.text for note in used}
    return used + [note for note in standing if note.text not in seen and is_echoed(note, 0.6, 2)]


def _is_near(hit: Hit) -> bool:
    """The embedder need not know that pnpm is a package manager; the reader does."""
    return hit.tier in ("hot", "warm") and hit.similarity >= NEAR_FROM


def _usable(run: Run, hit: Hit) -> bool:
    project = run.question.project
    if project and hit.project and hit.project.casefold() != project.casefold():
        return False
    if hit.tier == "corrections" and any(mark in hit.text.replace("\\[", "[") for mark in _BOOKKEEPING):
        return False
    if hit.tier == "analysis":
        if len(hit.text) < SHORTEST_ANALYSIS_PASSAGE or hit.text.startswith(("**", "```")):
            return False
        stored = run.rooms.shelf.read(Path(hit.file))
        if stored and (stored.withdrawn or stored.project != project):
            return False
    return not is_habit(hit.text) and not run.rooms.screen.flagged(hit.text)
