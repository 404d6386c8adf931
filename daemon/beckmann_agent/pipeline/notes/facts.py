"""One fact from the notes: read, verified, brought up to date, and shown with what it replaced."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from beckmann_agent.language.amounts import amounts, numbers
from beckmann_agent.language.frequency import frequency
from beckmann_agent.language.messages import is_negated
from beckmann_agent.language.names import EVERYDAY, names
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.tongues import ENGLISH, UNNAMED, tongue_of
from beckmann_agent.language.words import key, stem, term_set, terms
from beckmann_agent.models.replies import writes_only_english
from beckmann_agent.pipeline.notes.days import dated, reckoned_weekday
from beckmann_agent.pipeline.notes.excerpts import WIDE, Excerpt
from beckmann_agent.pipeline.notes.grounding import Known, source_of
from beckmann_agent.pipeline.notes.history import History, same
from beckmann_agent.pipeline.notes.inquiry import Finding, Inquiry, Value
from beckmann_agent.pipeline.notes.reader import Reader, Sureness

_RARE_NAME = 3  # notes, of those that are read
_MOST_TRIED = 3
_FEW_WORDS = 4  # a name or a count has no more
_STEM = 4  # letters of a name that must agree: Mel is Melanie


@dataclass(frozen=True)
class Facts:
    reader: Reader
    search: Callable[[str], list[Excerpt]]

    def current(self, notes: Sequence[Excerpt], *, count: bool = False) -> Finding | None:
        shown = sorted(self.reader.fitting(notes), key=lambda note: note.age, reverse=True)
        found = next(filter(None, (self._read(each, notes) for each in self._readings(shown, notes))), None)
        if found is None or (count and not amounts(found[0].words)):
            return None
        return self.with_history(*found, notes, count=count)

    def name(self, notes: Sequence[Excerpt]) -> Value | None:
        """For the first of two steps. The name may stand sentences before the "she" that matched."""
        found = self._read([note.at(WIDE) for note in notes[:2]], notes)
        return found[0] if found and len(found[0].words.split()) <= _FEW_WORDS else None

    def newest(self, notes: Sequence[Excerpt]) -> Finding | None:
        """For "my last trip": the latest note that answers. Shown several, a small model takes any."""
        asked, shown = self.reader.inquiry.terms, self.reader.fitting(notes)
        best = max((len(asked & note.terms) for note in shown), default=0)
        close = [note for note in shown if note.day and len(asked & note.terms) >= max(best - 1, 1)]
        for note in sorted(close, key=lambda note: (note.day, len(asked & note.terms)), reverse=True)[:_MOST_TRIED]:
            if found := self._read([note], notes):
                return Finding([self.worded(found[0])], [note])
        return None

    def earlier(self, notes: Sequence[Excerpt]) -> Finding | None:
        found = self._read(sorted(self.reader.fitting(notes), key=lambda note: note.age), notes, outdated=True)
        return found and Finding([self.worded(found[0])], [found[0].note, *found[1]])

    def whether(self, notes: Sequence[Excerpt]) -> Finding | None:
        inquiry, stated = self.reader.inquiry, [each for note in notes if (each := note.without_questions())]
        shown = sorted(self.reader.fitting(stated), key=lambda note: note.age, reverse=True)
        answer, quote = self.reader.whether(shown) if shown else ("unknown", "")
        if len(sentences(quote)) > 2 and len(shown) > 1:  # it has copied on and on, and lost the question
            answer, quote = self.reader.whether(shown := stated[:1])
        quote = max(sentences(quote), key=lambda part: len(term_set(part) & inquiry.terms), default=quote)
        note = None if answer == "unknown" else source_of(quote, None, shown, inquiry.today, "")
        if note is None or not has_the_names(note, notes, inquiry):
            return None
        settles = max(sentences(note.told), key=lambda sentence: len(term_set(sentence) & term_set(quote)))
        if _denies(quote, inquiry):
            answer = "no"  # a small model says "Yes: I don't"
        return Finding([inquiry.phrase(answer, note=settles)], [note])

    def with_history(
        self, value: Value, links: Sequence[Excerpt], notes: Sequence[Excerpt], *, count: bool = False
    ) -> Finding:
        values = History(self.reader, self.search).of(value, notes)
        now, *before = _counts(values) if count else values
        line = self.worded(now)
        if before:
            line = self.reader.inquiry.phrase(
                "was", now=line, before=", ".join(dated(each, self.reader.inquiry) for each in before)
            )
        return Finding([line], [now.note, *links], [each.note for each in before])

    def worded(self, value: Value) -> str:
        """In the language of the answer, if it comes back the same: a small model makes almonds of Haselnüsse."""
        inquiry, words = self.reader.inquiry, dated(value, self.reader.inquiry)
        written = tongue_of(value.note.told)
        is_name = written != "German" and not any(word.islower() for word in words.split()) and words.isascii()
        kept = written == inquiry.tongue or inquiry.tongue == UNNAMED or writes_only_english(self.reader.model.name)
        if kept or is_name or words != value.words or not re.search(r"[^\W\d_]{2}", words):
            return words
        translated = self.reader.translated(words, inquiry.tongue)
        if not translated or numbers(translated) != numbers(words) or written == UNNAMED:
            return words
        back = words if translated == words else self.reader.translated(translated, written)
        return translated if same(back, words) and not Known([value.note], inquiry.today).unsupported(back) else words

    def _readings(self, shown: list[Excerpt], notes: Sequence[Excerpt]) -> Iterator[list[Excerpt]]:
        """What the reader is shown, until it finds an answer. A small model overlooks in a list what it sees alone."""
        yield shown
        yield (closer := self._linked_pair(notes[:5]) or _in_full(notes))
        yield self._where_it_asks(notes)
        asked = self.reader.inquiry.terms
        close = [note for note in notes[:5] if note.hit.relevant and len(asked & note.terms) * 2 > len(asked)]
        best = sorted(close, key=lambda note: -len(asked & note.terms))[:1]
        yield [] if best in (shown, closer) else best
        if project := self.reader.inquiry.one_project:  # search need not know that Postgres is a database
            own = [note for note in notes if key(note.hit.project or "") == key(project) and note not in shown]
            yield self.reader.fitting(own, relevant=False)

    def _read(
        self, shown: Sequence[Excerpt], notes: Sequence[Excerpt], *, outdated: bool = False
    ) -> tuple[Value, list[Excerpt]] | None:
        """The answer, and the note that links it to the question, if one must."""
        inquiry = self.reader.inquiry
        reading = self.reader.fact(shown) if shown else None
        if reading is None or (
            term_set(reading.words) and term_set(reading.words) <= inquiry.terms and " or " not in inquiry.text
        ):
            return None
        ranked = [each for note in notes for each in shown if each.place == note.place] or [*shown]
        cited = reading.note
        words = reckoned_weekday(reading.words, cited, inquiry) if cited else reading.words
        for _ in range(2):  # the reader may cite another note that has the same words
            note = source_of(words, cited, ranked, inquiry.today, inquiry.typed) or _translated(words, ranked, inquiry)
            if not note:
                break
            if found := self._confirmed(words, note, shown, notes, outdated=outdated):
                return found
            cited, ranked = None, [each for each in ranked if each.place != note.place]
        return None

    def _confirmed(
        self, words: str, note: Excerpt, shown: Sequence[Excerpt], notes: Sequence[Excerpt], *, outdated: bool
    ) -> tuple[Value, list[Excerpt]] | None:
        inquiry = self.reader.inquiry
        if not has_the_names(note, notes, inquiry):
            return None
        words = _not_its_own_day(words, note) if outdated else words
        links = self._links(note, [each for each in notes if each in shown])
        fits = frozenset() < inquiry.terms <= note.terms  # then a right answer need only just be confirmed
        by_date = note.mentioned(words) or (inquiry.when and inquiry.when.day and note.is_of(inquiry.when.period))
        least = Sureness.LEANING if fits else Sureness.LIKELY if by_date else Sureness.SURE
        confirmed = self.reader.confirms(words, note, links, least=least)
        if outdated and not confirmed:  # "before" may make sense only beside what came after
            later = [each for each in notes[:3] if each.age > note.age and each.terms & note.terms][:1]
            confirmed = bool(later) and self.reader.confirms(words, note, beside=later, least=Sureness.NOT_AGAINST)
        return (Value(words, note), links) if confirmed else None

    def _where_it_asks(self, notes: Sequence[Excerpt]) -> list[Excerpt]:
        """Where a question first says which long note it means, its last sentence tells the place in it."""
        *lead_in, asks = sentences(self.reader.inquiry.text) or [""]
        leading = {note.place: note for note in [note for note in notes if note.hit.file][:3]}
        found = (note for note in (self.search(asks) if lead_in else ()) if note.place in leading)
        return [note for note in found if note.core not in leading[note.place].written][:2]

    def _linked_pair(self, notes: Sequence[Excerpt]) -> list[Excerpt]:
        """Two notes that share a name and, between them, the question's words. Among others the reader misses them."""
        asked = self.reader.inquiry.terms
        pairs = (
            [link, note]
            for note in notes
            for link in self._links(note, notes)
            if asked & note.terms - link.terms or (link is notes[0] and not asked & note.terms)
        )
        return max(pairs, key=lambda pair: len(asked & (pair[0].terms | pair[1].terms)), default=[])

    def _links(self, note: Excerpt, shown: Sequence[Excerpt]) -> list[Excerpt]:
        """The note that has the rest of the question's words, and a name of this one's that few others have."""
        asked = term_set(self.reader.inquiry.in_context)
        lacking, named = self.reader.inquiry.terms - note.terms, " ".join(n for each in shown for n in names(each.told))
        own = term_set(named) & note.terms - asked
        rare = {name for name in own if sum(name in other.terms for other in shown) <= _RARE_NAME}
        own &= rare | term_set(note.hit.project or "")
        needed = len(lacking) / 2 if lacking < self.reader.inquiry.terms else 1
        linked = [
            each for each in shown if own & each.terms and len(lacking) > 1 and len(lacking & each.terms) >= needed
        ]
        return sorted(linked, key=lambda other: -len(lacking & other.terms))[:1]


def has_the_names(note: Excerpt, notes: Sequence[Excerpt], inquiry: Inquiry) -> bool:
    """False where the question is about someone or somewhere that no note knows. Abbreviations may be spelled out."""
    if tongue_of(note.told) != ENGLISH or tongue_of(inquiry.text) != ENGLISH:
        return True
    known = {term[:_STEM] for each in (note, *notes) for term in each.terms | term_set(each.hit.text)}
    named = [name for name in names(inquiry.undated) if name.istitle() and frequency(name.lower()) < EVERYDAY]
    strange = [name for name in named if not any(term[:_STEM].startswith(stem(name.lower())[:_STEM]) for term in known)]
    return len(strange) * 2 <= len(named)


def _denies(quote: str, inquiry: Inquiry) -> bool:
    """A negation with most of the question's words, and with its last, which is what it asks."""
    asked, said = terms(inquiry.undated), term_set(quote)
    repeats_it = asked and asked[-1] in said and len(inquiry.terms & said) * 3 >= len(inquiry.terms) * 2
    return bool(repeats_it) and is_negated(quote) and not is_negated(inquiry.text)


def _translated(words: str, ranked: Sequence[Excerpt], inquiry: Inquiry) -> Excerpt | None:
    """The best note, if it is in another language and has the answer's names and figures: the reader translates."""
    foreign = (note for note in ranked[:1] if tongue_of(note.text) not in (tongue_of(inquiry.text), ENGLISH))
    return next(
        (note for note in foreign if term_set(words) and not Known([note], inquiry.today).unsupported(words)), None
    )


def _in_full(notes: Sequence[Excerpt]) -> list[Excerpt]:
    """The answer may stand at the other end of the paragraph that matched."""
    return [note.at(WIDE) for note in notes[:2] if note.hit.relevant and note.at(WIDE).text != note.text][:1]


def _not_its_own_day(words: str, note: Excerpt) -> str:
    """Asked for the original date, a reader may give the day on which that date was noted."""
    given, named = note.mentioned(words), note.mentioned(note.core)
    is_own = len(given) == len(named) == 1 and given[0].day == note.day
    return note.core[named[0].start : named[0].end] if is_own else words


def _counts(values: Sequence[Value]) -> list[Value]:
    """Asked how many, a reader may copy a whole sentence. One with several figures says no count."""
    figures = [(value, amounts(value.words)) for value in values]
    plain = [(value, found) for value, found in figures if len(found) == 1 or len(value.words.split()) <= _FEW_WORDS]
    return [
        Value(str(found[0].value), value.note) if len(value.words.split()) > _FEW_WORDS else value
        for value, found in plain
    ] or [*values]
