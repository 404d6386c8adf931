"""Takes in the `[BKM-…-EXT]` records that other agents wrote in corrections.md. Their text is never changed."""

import re
from collections.abc import Mapping
from datetime import datetime

from beckmann_agent.candidates.drafting.coverage import Coverage
from beckmann_agent.candidates.finding import gaps
from beckmann_agent.candidates.finding.intake import kept_text
from beckmann_agent.candidates.finding.matching import label
from beckmann_agent.candidates.finding.naming import topic_name
from beckmann_agent.candidates.keeping import records
from beckmann_agent.candidates.keeping.ledger import Ledger
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Author, Candidate, Draft, GraphStamp, Relation, Sighting
from beckmann_agent.graph.model import SKILL_NAME, STARTER_NAME, UNKNOWN_VERSION
from beckmann_agent.language.words import key
from beckmann_agent.models.protocol import Embedder

_RECORD_ID = re.compile(r"BKM-\d{8}-\w{1,12}-EXT")


def collect(store: Store, coverage: Coverage, now: datetime) -> None:
    with store.locked() as ledger:
        found = [(each.id, each.fields) for each in store.memory.corrections.records() if each.id.endswith("-EXT")]
        fresh = [(record_id, fields) for record_id, fields in found if _is_new(record_id, fields, ledger)]
    for record_id, fields in fresh:
        _take(store, coverage, record_id, fields, now)


def _key(record_id: str, fields: Mapping[str, str]) -> str:
    name = records.field(fields, records.NAME_FIELD)
    words = re.findall(r"[^\W_]+[+#]*", name.casefold())  # stored, so it must not follow `key`
    return f"record:{record_id}:{' '.join(words) or name}"


def _is_new(record_id: str, fields: Mapping[str, str], ledger: Ledger) -> bool:
    name = records.field(fields, records.NAME_FIELD)
    namesake = ledger.candidates.get(record_id)
    if namesake and key(name) in map(key, namesake.logged_as):
        return False
    return (
        bool(name or records.field(fields, "Suggested-Description")) and _key(record_id, fields) not in ledger.sightings
    )


def _take(store: Store, coverage: Coverage, record_id: str, fields: Mapping[str, str], now: datetime) -> None:
    stamp = _source(records.field(fields, "Source"), coverage)
    kind = records.reported_kind(fields)
    draft = _draft(fields, coverage, store.embedder())
    if stamp.starter == coverage.graph.starter:
        draft = coverage.fitted(draft, kind)
    texts = [label(draft)] if draft.entity_id else []
    embedder = store.embedder(*texts, starter=stamp.starter)
    with store.locked() as ledger:
        known = store.find(draft, texts, stamp.starter, embedder)
        usable = _RECORD_ID.fullmatch(record_id) and record_id not in ledger.candidates
        candidate = known or Candidate(
            id=record_id if usable else store.new_id(now),
            kind=kind,
            cause="reported",
            category=kept_text(records.field(fields, "Question type"), 40) or "none",
            draft=draft,
            graph=stamp,
            decision=records.reported_decision(fields),
        )
        sighting = Sighting(
            key=_key(record_id, fields), candidate=candidate.id, at=records.reported_time(record_id, now)
        )
        ledger.write(*([] if known else [candidate]), sighting)
        if known and (better := gaps.improved(known, draft)):
            store.update([better])


def _source(written: str, coverage: Coverage) -> GraphStamp:
    """The release that the other agent used. Its content is unknown, so the gap is checked against ours."""
    starter = bool(re.search(r"starter[ -]graph", written, re.IGNORECASE)) if written else coverage.graph.starter
    version = re.search(r"\bv?(\d+(?:\.\d+)*)", written)
    name = coverage.graph.name if starter == coverage.graph.starter else STARTER_NAME if starter else SKILL_NAME
    return GraphStamp(name=name, version=version[1] if version else UNKNOWN_VERSION, content_hash="", starter=starter)


def _draft(fields: Mapping[str, str], coverage: Coverage, embedder: Embedder) -> Draft:
    kind = records.reported_kind(fields)
    name = kept_text(records.field(fields, records.NAME_FIELD), 200)
    written = kept_text(records.field(fields, "Suggested-Description"), 2000)
    draft = Draft(
        entity_id=name or coverage.style.entity_id(topic_name([written], embedder) or written[:40]),
        entity_type=kept_text(records.field(fields, "Suggested-Entity-Type"), 80),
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
    spellings = {key(edge.predicate): edge.predicate for edge in coverage.graph.edges}
    predicate = spellings.get(between) or ("" if prose or between in ("and", "to") else between)
    return Relation(subject=first[2], predicate=predicate or coverage.style.predicate, object=second[2])
