"""From a question's gaps to candidates: a new one, or one more sighting of a known one."""

from dataclasses import dataclass
from datetime import datetime

from beckmann_agent.candidates.drafting.style import name_key
from beckmann_agent.candidates.finding import gaps
from beckmann_agent.candidates.finding.matching import draft_key, phrasings
from beckmann_agent.candidates.finding.phrases import keywords, topic_name
from beckmann_agent.candidates.keeping import records
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, Draft, GraphStamp, Relation, Sighting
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
        questions, asker = (kept_text(self.question),), self.asker and one_line(self.asker)
        return Sighting(
            key=key, candidate=candidate_id, at=self.now, questions=questions, asker=asker, persona=self.persona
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

    with store.book.locked() as book:
        if earlier := book.sightings.get(key):
            return earlier.candidate
        if f"question:{asked.id}:concept" in book.sightings or not any(map(is_lacking, book.candidates.values())):
            return None
    embedder = store.embedder(question, starter=asked.graph.starter)
    with store.book.locked() as book:
        known = next(filter(is_lacking, store.matcher.by_meaning([question], asked.graph.starter, embedder)), None)
        if known:
            book.write(asked.sighting(key, known.id).but(answered=True))
        return known.id if known else None


class _Meeting:
    """One question meeting one gap."""

    def __init__(self, store: Store, asked: Asked, gap: gaps.Gap) -> None:
        self._store, self._asked, self._gap = store, asked, gap
        self._starter, self._style = asked.graph.starter, store.style(asked.graph)
        self._question = kept_text(asked.question)
        self._text = "" if gap.pair else kept_text(gap.concept, 80) or self._question
        self._embedder = store.embedder(*filter(None, [self._text]), starter=self._starter)

    def record(self) -> str | None:
        asked, store = self._asked, self._store
        key = f"question:{asked.id}:{self._gap.cause}"
        with store.book.locked() as book:
            if earlier := book.sightings.get(key):
                return earlier.candidate
            known = self._known()
            name = "" if known else self._name()
            if known := self._by_key(name_key(name)) if name else known:
                book.write(asked.sighting(key, known.id))
                changed = self._met_again(known)
                if (changed.status, changed.draft.title) != (known.status, known.draft.title):
                    store.update([changed])
                elif changed != known:  # a few more key words are not worth rewriting corrections.md for
                    book.write(changed)
                return known.id
            if self._gap.concept and not name:
                return None
            candidate = self._candidate(name)
            book.write(records.logged(candidate), asked.sighting(key, candidate.id))
            store.corrections.append(records.render(candidate), asked.now)
            return candidate.id

    def _known(self) -> Candidate | None:
        key = draft_key(self._draft("")) if self._gap.pair else name_key(self._text)
        if (known := self._by_key(key)) or not self._text:
            return known
        found = self._store.matcher.by_meaning([self._text], self._starter, self._embedder)
        alike = list(filter(self._can_take, found))
        return self._store.join(alike if self._gap.cause == "uncovered" else alike[:1])

    def _by_key(self, key: str) -> Candidate | None:
        known = self._store.matcher.by_key(key, self._starter, self._embedder)
        return known if known and self._can_take(known) else None

    def _can_take(self, known: Candidate) -> bool:
        """A closed candidate must not swallow a new question that its node evidently fails to answer."""
        if not known.closed_by or self._is_lacking_again(known):
            return True
        return key(self._question) in map(key, phrasings(self._store.book.sightings_of(known.id)))

    def _name(self) -> str:
        """Empty where the question's words must not reach a file that other agents and personas read."""
        if self._gap.pair or self._asked.persona or injection_findings(self._question):
            return ""
        return self._text if self._gap.concept else topic_name([self._question], self._embedder)

    def _candidate(self, name: str) -> Candidate:
        return Candidate(
            id=self._store.new_id(self._asked.now),
            kind=self._gap.kind,
            cause=self._gap.cause,
            category=self._asked.category,
            draft=self._draft(name),
            graph=GraphStamp.of(self._asked.graph),
            concept=name if self._gap.concept else "",
            private=not name and not self._gap.pair,
        )

    def _draft(self, name: str) -> Draft:
        style, gap = self._style, self._gap
        if gap.pair:
            relation = Relation(subject=gap.pair[0], predicate=style.predicate, object=gap.pair[1])
            return gaps.described(Draft(description="", relations=(relation,)), gaps.unwritten(gap.kind, []), "nobody")
        entity_id = style.entity_id(name, lambda each: (self._starter, spelling_key(each)) in self._store.matcher.names)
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
        if not known.wants_description or self._gap.pair or self._asked.persona:
            return known
        if known.private:
            name = self._name()
            return known.but(draft=self._draft(name), private=False) if name else known
        public = phrasings(each for each in self._store.book.sightings_of(known.id) if not each.persona)
        if known.cause != "uncovered" or self._question not in public[1:]:
            return known
        harmless = [question for question in public if not injection_findings(question)]
        draft = gaps.described(known.draft, gaps.unwritten(known.kind, keywords(harmless, self._embedder)), "nobody")
        name = topic_name(harmless, self._embedder)  # the best by now, unless a node or another candidate has it
        rival = self._by_key(name_key(name))
        taken = self._asked.graph.spelled(name) or (rival and rival.draft.entity_id != draft.entity_id)
        return known.but(draft=draft.renamed(self._style.entity_id(name)) if name and not taken else draft)

    def _is_lacking_again(self, known: Candidate) -> bool:
        graph = self._asked.graph
        closed_elsewhere = known.closed_by is not None and known.closed_by.content_hash != graph.content_hash
        return closed_elsewhere and not graph.spelled(known.draft.entity_id)
