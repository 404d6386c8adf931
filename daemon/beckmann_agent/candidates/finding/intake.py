"""From a question's gaps to candidates: a new one, or one more sighting of a known one."""

from dataclasses import dataclass
from datetime import datetime

from beckmann_agent.candidates.drafting.style import name_key
from beckmann_agent.candidates.finding import gaps
from beckmann_agent.candidates.finding.matching import pair_key, phrasings
from beckmann_agent.candidates.finding.naming import topic_name
from beckmann_agent.candidates.finding.phrases import keywords
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, Draft, GraphStamp, Sighting
from beckmann_agent.graph.finding.retrieval import Retrieval
from beckmann_agent.graph.model import Graph, spelling_key
from beckmann_agent.language.words import key
from beckmann_agent.screening.injection import injection_findings
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.markup import one_line, shorten

MAX_QUESTION = 600


@dataclass(frozen=True)
class Asked:
    id: str
    question: str
    category: str
    graph: Graph
    retrieval: Retrieval
    now: datetime
    asker: str | None
    persona: str | None

    def sighting(self, key: str, candidate_id: str) -> Sighting:
        return Sighting(
            key=key,
            candidate=candidate_id,
            at=self.now,
            questions=(kept_text(self.question),),
            asker=self.asker and one_line(self.asker),
            persona=self.persona,
        )


def record(store: Store, asked: Asked) -> list[str]:
    found = gaps.find_gaps(asked.question, asked.category, asked.retrieval)
    found = [gap for gap in found if not (gap.concept and store.style(asked.graph).naming(gap.concept))]
    rephrased = _as_rephrasing(store, asked) if asked.retrieval.covered else None
    ids = (_Meeting(store, asked, gap).record() for gap in found if not (rephrased and gap.concept))
    return list(dict.fromkeys(filter(None, [rephrased, *ids])))


def kept_text(text: str, limit: int = MAX_QUESTION) -> str:
    return shorten(redact(text[: limit * 4]), limit)


def _as_rephrasing(store: Store, asked: Asked) -> str | None:
    """Retrieval takes some phrasings of a gap for covered. They still count for a gap known in this very release."""
    key, question, release = f"question:{asked.id}:rephrased", kept_text(asked.question), asked.graph.content_hash

    def is_lacking(candidate: Candidate) -> bool:
        waiting = candidate.cause == "uncovered" and candidate.status != "closed"
        return waiting and release in (candidate.graph.content_hash, candidate.checked)

    with store.locked() as ledger:
        if earlier := ledger.sightings.get(key):
            return earlier.candidate
        if f"question:{asked.id}:concept" in ledger.sightings or not any(map(is_lacking, ledger.candidates.values())):
            return None
    embedder = store.embedder(question, starter=asked.graph.starter)
    with store.locked() as ledger:
        known = next(filter(is_lacking, store.matcher.by_meaning([question], asked.graph.starter, embedder)), None)
        if known:
            ledger.write(asked.sighting(key, known.id).but(answered=True))
        return known.id if known else None


class _Meeting:
    """One question meeting one gap."""

    def __init__(self, store: Store, asked: Asked, gap: gaps.Gap) -> None:
        self._store, self._asked, self._gap = store, asked, gap
        self._starter = asked.graph.starter
        self._question = kept_text(asked.question)
        self._text = "" if gap.pair else kept_text(gap.concept, 80) or self._question
        self._embedder = store.embedder(*filter(None, [self._text]), starter=self._starter)

    def record(self) -> str | None:
        asked, store = self._asked, self._store
        key = f"question:{asked.id}:{self._gap.cause}"
        with store.locked() as ledger:
            if earlier := ledger.sightings.get(key):
                return earlier.candidate
            known = self._known()
            name = "" if known else self._name()
            if known is None and name:
                known = self._by_key(name_key(name))
            if known is None and self._gap.concept and not name:
                return None
            sighting = asked.sighting(key, known.id if known else store.new_id(asked.now))
            if known is None:
                store.add(self._candidate(sighting.candidate, name), sighting, asked.now)
            else:
                ledger.write(sighting)
                changed = self._met_again(known)
                if (changed.status, changed.draft.title) != (known.status, known.draft.title):
                    store.update([changed])
                elif changed != known:  # a few more key words are not worth rewriting corrections.md for
                    ledger.write(changed)
            return sighting.candidate

    def _known(self) -> Candidate | None:
        key = pair_key(*self._gap.pair) if self._gap.pair else name_key(self._text)
        if (known := self._by_key(key)) or not self._text:
            return known
        alike = list(
            filter(self._can_take, self._store.matcher.by_meaning([self._text], self._starter, self._embedder))
        )
        if len(alike) > 1 and self._gap.cause == "uncovered":
            return self._store.join(alike[0], alike[1])
        return next(iter(alike), None)

    def _by_key(self, key: str) -> Candidate | None:
        known = self._store.matcher.by_key(key, self._starter, self._embedder)
        return known if known and self._can_take(known) else None

    def _can_take(self, known: Candidate) -> bool:
        """A closed candidate must not swallow a new question that its node evidently fails to answer."""
        if not known.closed_by or self._is_lacking_again(known):
            return True
        return key(self._question) in map(key, phrasings(self._store.ledger.sightings_of(known.id)))

    def _name(self) -> str:
        """Empty where the question's words must not reach a file that other agents and personas read."""
        if self._gap.pair or self._asked.persona or injection_findings(self._question):
            return ""
        return self._text if self._gap.concept else topic_name([self._question], self._embedder)

    def _candidate(self, candidate_id: str, name: str) -> Candidate:
        return Candidate(
            id=candidate_id,
            kind=self._gap.kind,
            cause=self._gap.cause,
            category=self._asked.category,
            draft=self._draft(name),
            graph=GraphStamp.of(self._asked.graph),
            concept=name if self._gap.concept else "",
            private=not name and not self._gap.pair,
        )

    def _draft(self, name: str) -> Draft:
        style, gap = self._store.style(self._asked.graph), self._gap
        if gap.pair:
            return gaps.relation_draft(gap.pair, style.predicate)
        entity_id = style.entity_id(name, lambda each: self._store.matcher.has_name(each, self._starter))
        topic = [] if not name else [name] if gap.concept else keywords([self._question], self._embedder)
        return Draft(
            entity_id=entity_id,
            entity_type=style.entity_type(gap.kind),
            description=gaps.unwritten(gap.kind, topic),
            relations=gaps.attachments(entity_id, style.predicate, [node.id for node in self._asked.retrieval.nodes]),
        )

    def _met_again(self, known: Candidate) -> Candidate:
        if self._is_lacking_again(known):
            known = known.but(closed_by=None, graph=GraphStamp.of(self._asked.graph))
        if known.status != "open" or known.draft.described_by != "nobody" or self._gap.pair or self._asked.persona:
            return known
        if known.private:
            name = self._name()
            return known.but(draft=self._draft(name), private=False) if name else known
        public = phrasings(each for each in self._store.ledger.sightings_of(known.id) if not each.persona)
        if known.cause != "uncovered" or self._question not in public[1:]:
            return known
        harmless = [question for question in public if not injection_findings(question)]
        draft = gaps.described(known.draft, gaps.unwritten(known.kind, keywords(harmless, self._embedder)), "nobody")
        return known.but(draft=self._renamed(draft, topic_name(harmless, self._embedder)))

    def _renamed(self, draft: Draft, name: str) -> Draft:
        """With the best name that the phrasings give by now, unless another candidate or a node has it."""
        style, rival = self._store.style(self._asked.graph), self._by_key(name_key(name))
        if not name or spelling_key(name) in style.taken or (rival and rival.draft.entity_id != draft.entity_id):
            return draft
        return draft.renamed(style.entity_id(name))

    def _is_lacking_again(self, known: Candidate) -> bool:
        graph = self._asked.graph
        if known.closed_by is None or known.closed_by.content_hash == graph.content_hash:
            return False
        return spelling_key(known.draft.entity_id) not in self._store.style(graph).taken
