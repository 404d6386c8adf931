"""Takes in the `[BKM-…-EXT]` records that other agents wrote in corrections.md. Their text is never changed."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import get_args

from beckmann_agent.candidates.drafting.coverage import Coverage
from beckmann_agent.candidates.finding import gaps
from beckmann_agent.candidates.finding.intake import kept_text
from beckmann_agent.candidates.finding.matching import label
from beckmann_agent.candidates.finding.phrases import topic_name
from beckmann_agent.candidates.keeping.book import CandidateBook
from beckmann_agent.candidates.keeping.records import NAME_FIELD
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Author, Candidate, Draft, GapKind, GraphStamp, Kind, Relation, Sighting
from beckmann_agent.graph.model import SKILL_NAME, STARTER_NAME, UNKNOWN_VERSION
from beckmann_agent.language.words import key
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.storage.markup import one_line

_RECORD_ID = re.compile(r"BKM-\d{8}-\w{1,12}-EXT")
_PLACEHOLDER = re.compile(r"\[[^\]]*\]|n/?a|none|tbd|[-—–]", re.IGNORECASE)
_KINDS: dict[str, Kind] = {key(kind).removeprefix("new "): kind for kind in get_args(GapKind)}
_REFUSALS = ("rejected", "declined", "dismissed", "withdrawn")


class _Report:
    """Another agent's record."""

    def __init__(self, record_id: str, fields: Mapping[str, str]) -> None:
        self.id, self._fields = record_id, fields
        self.name = self.field(NAME_FIELD)
        words = re.findall(r"[^\W_]+[+#]*", self.name.casefold())  # stored, so it must not follow `key`
        self.sighting_key = f"record:{record_id}:{' '.join(words) or self.name}"

    def field(self, name: str) -> str:
        """A value under any spelling of its label; empty if it is still the template's `[placeholder]`."""
        value = one_line(next((value for label, value in self._fields.items() if key(label) == key(name)), ""))
        return "" if _PLACEHOLDER.fullmatch(value) else value.strip('`"“”* ')

    def is_new(self, book: CandidateBook) -> bool:
        namesake = book.candidates.get(self.id)
        if self.sighting_key in book.sightings or (namesake and key(self.name) in map(key, namesake.logged_as)):
            return False
        return bool(self.name or self.field("Suggested-Description"))


def collect(store: Store, coverage: Coverage, now: datetime) -> None:
    with store.book.locked() as book:
        found = (_Report(each.id, each.fields) for each in store.corrections.records() if each.id.endswith("-EXT"))
        fresh = [report for report in found if report.is_new(book)]
    for report in fresh:
        _take(store, coverage, report, now)


def _take(store: Store, coverage: Coverage, report: _Report, now: datetime) -> None:
    stamp = _source(report.field("Source"), coverage)
    written_kind = key(report.field("Extension-Type")).removeprefix("new ")
    kind: Kind = next((kind for name, kind in _KINDS.items() if written_kind.startswith(name)), "new_entity")
    draft = _draft(report, kind, coverage, store.embedder())
    if stamp.starter == coverage.graph.starter:
        draft = coverage.fitted(draft, kind)
    texts = [label(draft)] if draft.entity_id else []
    embedder = store.embedder(*texts, starter=stamp.starter)
    met = now
    with suppress(ValueError):  # the day in the id, if it is one and has come
        met = min(now, datetime.strptime(report.id[4:12], "%Y%m%d").replace(hour=12, tzinfo=now.tzinfo))
    with store.book.locked() as book:
        usable = _RECORD_ID.fullmatch(report.id) and report.id not in book.candidates
        candidate = store.find(draft, texts, stamp.starter, embedder) or Candidate(
            id=report.id if usable else store.new_id(now),
            kind=kind,
            cause="reported",
            category=kept_text(report.field("Question type"), 40) or "none",
            draft=draft,
            graph=stamp,
            decision="rejected" if report.field("Status").casefold().startswith(_REFUSALS) else "open",
        )
        store.add_sent(candidate, Sighting(key=report.sighting_key, candidate=candidate.id, at=met), draft)


def _source(written: str, coverage: Coverage) -> GraphStamp:
    """The release that the other agent used. Its content is unknown, so the gap is checked against ours."""
    starter = bool(re.search(r"starter[ -]graph", written, re.IGNORECASE)) if written else coverage.graph.starter
    version = re.search(r"\bv?(\d+(?:\.\d+)*)", written)
    name = coverage.graph.name if starter == coverage.graph.starter else STARTER_NAME if starter else SKILL_NAME
    return GraphStamp(name=name, version=version[1] if version else UNKNOWN_VERSION, content_hash="", starter=starter)


def _draft(report: _Report, kind: Kind, coverage: Coverage, embedder: Embedder) -> Draft:
    name, written = kept_text(report.name, 200), kept_text(report.field("Suggested-Description"), 2000)
    draft = Draft(
        entity_id=name or coverage.style.entity_id(topic_name([written], embedder) or written[:40]),
        entity_type=kept_text(report.field("Suggested-Entity-Type"), 80),
        description="",
    )
    if kind == "new_relation" and (relation := _relation(name, coverage) or _relation(written, coverage, prose=True)):
        draft = Draft(description="", relations=(relation,))
    author: Author = "agent" if written and gaps.LEFT_TO_WRITE not in written else "nobody"
    return gaps.described(draft, written or gaps.unwritten(kind, []), author)


def _relation(text: str, coverage: Coverage, *, prose: bool = False) -> Relation | None:
    """The first two nodes that a text names, longest names first, with the words between them as the predicate."""
    rest = f" {key(text)} "
    named: list[tuple[int, int, str]] = []
    for node_id in sorted(coverage.graph.nodes, key=len, reverse=True):
        if (start := rest.find(wanted := f" {key(node_id)} ")) >= 0:
            named.append((start, start + len(wanted), node_id))
            rest = f"{rest[:start]} {'#' * (len(wanted) - 2)} {rest[start + len(wanted) :]}"
    if len(named) < 2:
        return None
    first, second = sorted(named)[:2]
    between = rest[first[1] : second[0]].strip()
    predicate = coverage.style.predicates.get(between) or ("" if prose or between in ("and", "to") else between)
    return Relation(subject=first[2], predicate=predicate or coverage.style.predicate, object=second[2])
