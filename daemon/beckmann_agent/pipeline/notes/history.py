"""The other answers that a question has had. Each note is read alone, and their days say which is the latest."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from beckmann_agent.language.amounts import misstated, numbers
from beckmann_agent.language.dates import WEEKDAYS
from beckmann_agent.language.messages import is_about_the_past
from beckmann_agent.language.words import term_set
from beckmann_agent.meaning.changes import LIKELY, exclusion
from beckmann_agent.memory.markdown.provenance import same_project
from beckmann_agent.pipeline.notes.excerpts import Excerpt, whole
from beckmann_agent.pipeline.notes.grounding import Known
from beckmann_agent.pipeline.notes.inquiry import Value
from beckmann_agent.pipeline.notes.reader import Reader, Sureness

_MOST_RIVALS = 3
_CONSIDERED = 8  # of each search's notes
_ONE_MATTER = 0.5  # a rival has more than this share of the question's words that the answer's note has
_LONGEST_VALUE = 7  # words; more are an account, and no account replaces another


@dataclass(frozen=True)
class History:
    reader: Reader
    search: Callable[[str], list[Excerpt]]

    def of(self, value: Value, notes: Sequence[Excerpt]) -> list[Value]:
        """Newest first, the given one among them."""
        rivals = self._rivals(value, notes)
        chain = self._since(value, rivals)
        for note in (each for each in reversed(rivals) if each.age < value.note.age):
            if (earlier := self._other(note, chain[-1])) and self._replaces(chain[-1], earlier):
                chain.append(earlier)
        return chain

    def latest(self, value: Value, notes: Sequence[Excerpt]) -> Value:
        return self._since(value, self._rivals(value, notes))[0]

    def _since(self, value: Value, rivals: Sequence[Excerpt]) -> list[Value]:
        chain = [value]
        for note in (each for each in rivals if each.age > value.note.age):
            if (later := self._other(note, chain[0])) and same(later.words, chain[0].words):
                chain[0] = later
            elif later and self._replaces(later, chain[0]):
                chain.insert(0, later)
        return chain

    def _other(self, note: Excerpt, known: Value) -> Value | None:
        """What this note answers, if that is another thing of the same sort."""
        reading = self.reader.fact([note])
        names_it = reading and note.age > known.note.age and same(reading.words, known.words)
        if names_it and len(note.parts) > 1 and not self.reader.confirms(known.words, note, least=Sureness.LEANING):
            reading = self.reader.fact([note], besides=known.words)  # "Dr Lund has left. I am with Dr Ek now."
        if reading is None or not Known([note], self.reader.inquiry.today).says(reading.words):
            return None
        found = Value(reading.words, note)
        is_repeat = same(found.words, known.words) and not (note.age > known.note.age and _refines(found, known))
        if is_repeat or not _is_comparable(found, known) or _sort(found) == "account":
            return None
        if is_about_the_past(self.reader.inquiry.text) and _is_day_of_writing(found) and _had_happened(known):
            return None  # to speak of an event again does not move it
        return found if note.hit.superseded or self.reader.confirms(found.words, note) else None

    def _replaces(self, later: Value, earlier: Value) -> bool:
        """A thing has one date and one size. With names it depends: one has one dentist, and may have two hobbies."""
        names_it = (term_set(earlier.words) - term_set(later.words) - self.reader.inquiry.terms) & later.note.terms
        if earlier.note.hit.superseded or _sort(later) != "name" or names_it:
            return True
        return exclusion(self.reader.model, earlier.note.core, later.note.core) >= LIKELY

    def _rivals(self, value: Value, notes: Sequence[Excerpt]) -> list[Excerpt]:
        """Notes of other days that have the question's words, or are later and name this answer; oldest first."""
        inquiry, own, sort = self.reader.inquiry, value.note, _sort(value)
        if inquiry.when or sort == "account" or not (own.hit.file or own.day):
            return []
        answer, shared = term_set(value.words) - inquiry.terms, inquiry.terms & own.terms
        is_past = is_about_the_past(inquiry.text)  # another occasion is no other value, but may be corrected later

        def closeness(note: Excerpt) -> float:
            names_it, is_later = bool(answer) and len(answer & note.terms) * 2 >= len(answer), note.age > own.age
            if (not is_later and (is_past or frozenset() < answer <= note.terms)) or (
                sort != "name" and not (numbers(note.text) or note.mentioned())
            ):
                return 0.0
            if is_past and not names_it and (sort != "number" or not inquiry.terms <= note.terms):
                return 0.0
            leads = note in notes[: 4 if is_later else 2]  # an update names its matter in fewer words
            is_aside = note.speaker == own.speaker and note.has_only_its_speaker(shared)
            if (is_aside or not note.hit.relevant) and not (names_it and is_later):
                return 0.0
            return len(shared & note.terms) / max(len(shared), 1) + (names_it and is_later) + leads / 4

        found = (*self.search(f"{inquiry.text} {value.words}")[:_CONSIDERED], *notes[:_CONSIDERED])
        near = [note for note in {note.place: note for note in found}.values() if _may_rival(note, own)]
        near = [note for note in near if not is_another_kind(note, own, shared)]
        ranked = sorted((note for note in near if closeness(note) > _ONE_MATTER), key=closeness, reverse=True)
        retired = [
            whole(replace(own.hit, text=old.text, date=old.date, dated=bool(old.date), superseded=True, supersedes=()))
            for old in own.hit.supersedes
        ]
        latest = sorted((note for note in ranked if note.age > own.age), key=lambda note: note.age)[-1:]
        kept = [*latest, *retired, *(note for note in ranked if note not in latest)][:_MOST_RIVALS]
        return sorted(kept, key=lambda note: note.age)


def same(first: str, second: str) -> bool:
    """Whether one is the other, or a part of it."""
    a, b = ({*numbers(words), *filter(str.isalpha, term_set(words))} for words in (first, second))
    return a <= b or b <= a


def _refines(later: Value, earlier: Value) -> bool:
    """Of two that are `same`: "9 am" after "9:30 am", or "Studio Code" after "Studio"."""
    if _sort(later) == "number":
        return numbers(later.words) != numbers(earlier.words) or bool(misstated(later.words, earlier.words))
    return term_set(later.words) > term_set(earlier.words)


def _is_day_of_writing(value: Value) -> bool:
    return any(each.day == value.note.day for each in value.note.mentioned(value.words))


def _had_happened(value: Value) -> bool:
    """Whether its note names the day, looking back. A plan may still move."""
    note, days = value.note, [each.period for each in value.note.mentioned(value.words)]
    return any(
        note.day and each.period in days and each.period.first <= note.day.toordinal() for each in note.mentioned()
    )


def _may_rival(note: Excerpt, own: Excerpt) -> bool:
    other_voice = note.speaker and own.speaker and note.speaker != own.speaker and note.hit.file == own.hit.file
    in_order = note.day != own.day or (note.day is not None and not note.speaker)
    is_near = not note.is_pasted and same_project(note.hit.project, own.hit.project)
    return is_near and note.place != own.place and in_order and not other_voice


def is_another_kind(note: Excerpt, own: Excerpt, asked: frozenset[str]) -> bool:
    """The "roof inspection" is not the "fire inspection" that was asked about, while a bare "inspection" may be."""

    def pairs(text: str) -> set[tuple[frozenset[str], frozenset[str]]]:
        found = re.findall(r"\b([^\W\d]+)(?<!ed)(?<!\b[Nn]ew) (?=([^\W\d]+))", text)
        return {(term_set(first), term_set(second)) for first, second in found if term_set(first) and term_set(second)}

    heads = {head for kind, head in pairs(own.text) if kind | head <= asked and not kind <= note.terms}
    return any(head in heads and not kind & (asked | own.terms) for kind, head in pairs(note.text))


def _is_comparable(first: Value, second: Value) -> bool:
    """ "14:00" can replace "Mondays at 11:00", and "Bitwarden" can replace "1Password"."""
    sorts, both = {_sort(first), _sort(second)}, (first.words, second.words)
    are_names = sorts == {"name", "number"} and all(re.search(r"[A-Z][a-z]{2}", words) for words in both)
    return len(sorts) == 1 or are_names or all(re.search(r"\d:\d\d", words) for words in both)


def _sort(value: Value) -> str:
    if any(word.endswith("day") and word in WEEKDAYS for word in term_set(value.words)):
        return "date"
    if numbers(value.words) or value.note.mentioned(value.words):
        return "date" if value.note.mentioned(value.words) else "number"
    return "name" if len(value.words.split()) <= _LONGEST_VALUE else "account"
