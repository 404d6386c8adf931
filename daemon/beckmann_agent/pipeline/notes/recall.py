"""The notes that may answer a question, best first."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path

from beckmann_agent.faults import Faults
from beckmann_agent.language.dates import Period
from beckmann_agent.language.messages import addresses_us, is_negated
from beckmann_agent.language.names import names
from beckmann_agent.language.words import key, term_set
from beckmann_agent.memory.store import Memories
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.protocol import EmbedderSource, ModelUnavailableError
from beckmann_agent.personas.habits import is_habit
from beckmann_agent.pipeline.notes.excerpts import DAYS_TO_REPORT, Excerpt, excerpts, whole
from beckmann_agent.pipeline.notes.inquiry import Inquiry, named_in
from beckmann_agent.pipeline.notes.unindexed import Unindexed
from beckmann_agent.pipeline.run import Run
from beckmann_agent.proactive.workspace.evidence import evidence
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.search.records import DOCUMENT, Hit
from beckmann_agent.storage.markup import one_line

_SEARCHED = 30
_LEADING = 3  # the first notes, whose names are followed and whose gaps are filled
_BY_NAME = 8
_MOST_PLANS = 400  # the latest entries, in which a day that was still to come is looked for
_DAYS_TO_PLAN = 60
_LONGEST_QUERY = 2000
_HELD_BACK = (
    "{place} of {file} may answer this, but was not read: it looks like a secret or an order to an agent. "
    "Run beckmann audit to see why, and how to let it in."
)
_STILL_INDEXING = "Some of your notes are still being indexed, and were not searched. beckmann status shows how many."
_TAG = re.compile(r"(?<![\w&/])#([^\W\d][\w-]*)")
_BOOKKEEPING = ("[BKM-", "#beckmann-", "CONTEXT:", "#conflict")


@dataclass(frozen=True)
class Recall:
    index: SearchIndex
    memories: Memories
    unindexed: Unindexed
    embedder: EmbedderSource
    flagged: Callable[[str], bool]
    faults: Faults
    rerank: bool  # slow beside a search, and nothing beside a model that runs on this CPU

    def found(self, run: Run, inquiry: Inquiry, *, history: bool = False, widely: bool = True) -> list[Excerpt]:
        """The relevant notes, then the next closest, then hot memory. `widely` adds some for a reader to judge."""
        notes: list[Excerpt] = []
        queries = inquiry.as_asked or one_line(run.question.text), inquiry.text, inquiry.in_context
        for query in dict.fromkeys(queries):
            notes = interleaved(self.searched(run, inquiry, query, history=history), notes)
        elsewhere = self._excerpts(self.unindexed.hits(run, inquiry), inquiry.in_context)
        notes = _distinct([*(note for note in elsewhere if note.hit.relevant), *notes, *elsewhere])
        notes = _of_named_tags(_of_named_rows(_of_the_time(notes, inquiry), inquiry), inquiry)
        if not widely:
            return notes
        relevant = _covering(notes, inquiry)
        relevant = _distinct(
            [*relevant[:_LEADING], *self._by_names(run, inquiry, relevant[:2] or notes[:1]), *relevant]
        )
        marked = (replace(note, hit=replace(note.hit, relevant=True)) for note in relevant)
        return _distinct([*marked, *notes, *self.standing(run, inquiry)])

    def searched(self, run: Run, inquiry: Inquiry, query: str, *, history: bool = False) -> list[Excerpt]:
        with self.faults.tolerated("search memory", run.notices):
            query, project = query[:_LONGEST_QUERY], inquiry.project
            hits = self.index.search(
                query, run.scope, limit=_SEARCHED, rerank=self.rerank, project=project, history=history
            )
            if self.index.put_off() and _STILL_INDEXING not in run.notices:
                run.notices.append(_STILL_INDEXING)
            return _of_named_projects(self._excerpts(self._usable(run, inquiry, hits), query), inquiry)
        return []

    def during(self, run: Run, inquiry: Inquiry, period: Period) -> list[Excerpt]:
        """Those of these days, after those of the days before that speak of them: "The plumber comes tomorrow"."""
        planned = self._noted(run, inquiry, Period(period.first - _DAYS_TO_PLAN, period.first - 1), _MOST_PLANS)
        ahead = (
            note for note in planned if any(each.day and each.sure and each.day in period for each in note.mentioned())
        )
        return _distinct([*ahead, *self._noted(run, inquiry, period)])

    def _noted(self, run: Run, inquiry: Inquiry, period: Period, latest: int = 0) -> list[Excerpt]:
        with self.faults.tolerated("search memory", run.notices):
            hits = self.index.during(period, run.scope, project=inquiry.project)[-latest:]
            return _of_named_projects(_distinct(map(whole, self._usable(run, inquiry, hits))), inquiry)
        return []

    def standing(self, run: Run, inquiry: Inquiry) -> list[Excerpt]:
        return _of_named_projects([whole(hit) for hit in self.unindexed.standing(run, inquiry)], inquiry)

    def recent(self, run: Run, inquiry: Inquiry) -> list[Excerpt]:
        today = inquiry.today.toordinal()
        return self._noted(run, inquiry, Period(today - DAYS_TO_REPORT, today), _SEARCHED)

    def count_uses(self, run: Run, used: Sequence[Excerpt]) -> None:
        for scope in run.scope.visible:
            if texts := [note.hit.text for note in used if note.hit.persona == scope.persona and note.hit.file]:
                self.memories.of(scope).note_uses(texts, run.now())

    def _by_names(self, run: Run, inquiry: Inquiry, leading: Sequence[Excerpt]) -> Iterator[Excerpt]:
        """One note says whose site went down, and another gives that client's rate."""
        for note in leading:
            if not (lacking := inquiry.terms - note.terms):
                return
            for name in [name for name in names(note.text) if not term_set(name) & inquiry.terms][:3]:
                with self.faults.tolerated("search memory", run.notices):
                    query = " ".join([name, *sorted(lacking)])
                    hits = self.index.search(query, run.scope, limit=_BY_NAME, project=inquiry.project)
                    others = self._excerpts(self._usable(run, inquiry, hits), f"{name} {inquiry.text}")
                    named = [
                        each
                        for each in _of_named_projects(others, inquiry)
                        if term_set(name) <= each.terms and each.place != note.place
                    ]
                    # "For a living" shares no word with "is a nurse", so a name that few notes have is enough.
                    yield from [each for each in named if lacking & each.terms][:1] or named * (len(named) <= 2)

    def _usable(self, run: Run, inquiry: Inquiry, hits: Iterable[Hit]) -> list[Hit]:
        """What the user or their other tools wrote. An assistant's words count where the question is about them."""
        usable = []
        for hit in hits:
            in_workspace = hit.tier != DOCUMENT and Path(hit.file).is_relative_to(run.scope.main.workspace_dir)
            is_log = hit.tier == "corrections" and any(mark in hit.text.replace("\\[", "[") for mark in _BOOKKEEPING)
            text = evidence(hit) if in_workspace else None if hit.secondhand or is_log else hit.text
            if hit.secondhand and text == hit.text and not addresses_us(inquiry.text):
                continue
            if not text or hit.tier == "analysis" or is_habit(text):
                continue
            if not self.flagged(text):
                usable.append(replace(hit, text=text))
            elif hit.score and hit.relevant and inquiry.terms <= term_set(text):
                notice = _HELD_BACK.format(file=run.cite(hit.file), place=hit.place.capitalize())
                run.notices.extend([notice] * (notice not in run.notices))
        return usable

    def _excerpts(self, hits: Sequence[Hit], query: str) -> list[Excerpt]:
        try:
            return excerpts(hits, query, self.embedder())
        except ModelUnavailableError:  # the search has said so
            return excerpts(hits, query, LexicalEmbedder())


def interleaved(*rankings: Sequence[Excerpt]) -> list[Excerpt]:
    return _distinct(filter(None, chain.from_iterable(zip_longest(*rankings))))


def _distinct(notes: Iterable[Excerpt]) -> list[Excerpt]:
    """The same words on another day tell of another occasion."""
    first: dict[object, Excerpt] = {}
    for note in notes:
        subject = note.topic if note.hit.tier == DOCUMENT else ""  # two notes may both say "status: active"
        first.setdefault((key(note.hit.text), note.day, note.hit.project, subject), note)
    return list(first.values())


def _of_named_projects(notes: list[Excerpt], inquiry: Inquiry) -> list[Excerpt]:
    named = {*named_in(inquiry.in_context, (note.hit.project for note in notes if note.hit.project))}
    named = set() if inquiry.project else named | {*inquiry.named}
    own = {"", *map(key, named)}
    return [note for note in notes if not named or key(note.hit.project or "") in own or _names(note, named)]


def _names(note: Excerpt, projects: Iterable[str]) -> bool:
    return any(term_set(project) <= note.terms for project in projects)


def _of_the_time(notes: list[Excerpt], inquiry: Inquiry) -> list[Excerpt]:
    """Those of the days that are asked about, if any is on the subject."""
    if inquiry.when is None:
        return notes
    asked = inquiry.when.period
    for last in (asked.last, asked.last + DAYS_TO_REPORT):
        within = [note for note in notes if note.is_of(replace(asked, last=last))]
        best = max((len(inquiry.terms & note.terms) for note in notes), default=0)
        if any(len(inquiry.terms & note.terms) * 2 >= best and (best or note.hit.relevant) for note in within):
            return [note for note in notes if note in within or not note.periods()]
    return notes


def _of_named_rows(notes: list[Excerpt], inquiry: Inquiry) -> list[Excerpt]:
    """Where the question names a value that only some rows of a table have, the other rows are beside the point."""
    rows = [] if is_negated(inquiry.text) else [note for note in notes if " | " in note.hit.context]

    def is_outdone(row: Excerpt) -> bool:
        siblings = (other for other in rows if other.hit.context == row.hit.context)
        return any(inquiry.terms & row.terms < inquiry.terms & other.terms for other in siblings)

    return [note for note in notes if not is_outdone(note)]


def _of_named_tags(notes: list[Excerpt], inquiry: Inquiry) -> list[Excerpt]:
    """`#book` means the tag, and not "Book the electrician". Other lines of a tagged note stay, after its tag."""
    asked = {*_TAG.findall(inquiry.text.casefold())}
    tagged = [note for note in notes if asked.intersection(_TAG.findall(note.hit.text.casefold()))]
    files = {note.hit.file for note in tagged}
    marked = [replace(note, hit=replace(note.hit, relevant=True)) for note in tagged]
    return [*marked, *(note for note in notes if note.hit.file in files and note not in tagged)] or notes


def _covering(notes: list[Excerpt], inquiry: Inquiry) -> list[Excerpt]:
    """The relevant ones. A question about two things finds many on one of them, so the best on the other moves up."""
    most = max([2, *(len(inquiry.terms & note.terms) for note in notes)])
    relevant = [note for note in notes if note.hit.relevant or len(inquiry.terms & note.terms) == most]
    first, named = relevant[:_LEADING], term_set(" ".join(names(inquiry.text)))
    holders = {term: [note for note in notes if term in note.terms] for term in sorted(inquiry.terms)}
    for term in sorted(holders, key=lambda term: (term not in named, len(holders[term]))):
        if 0 < len(first) < _LEADING + 2 and not any(term in note.terms for note in first):
            first += holders[term][:1]
    return _distinct([*first, *relevant])
