"""Lists, counts and sums: the model says of each note whether it belongs, and code does the rest."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import takewhile

from beckmann_agent.language.amounts import Amount, amounts, as_noted, in_digits, numbers
from beckmann_agent.language.messages import excepted
from beckmann_agent.language.names import names
from beckmann_agent.language.surface import is_count
from beckmann_agent.language.words import term_set
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.pipeline.notes.grounding import source_of
from beckmann_agent.pipeline.notes.inquiry import Finding, Inquiry, Value
from beckmann_agent.pipeline.notes.reader import Reader, Reading, Sureness, Wanted
from beckmann_agent.storage.groups import grouped

_MOST_READINGS = 4
_ONE_LINE = 100  # characters; a longer list gets a line for each item


def listed(reader: Reader, notes: Sequence[Excerpt]) -> Finding | None:
    values = _things(reader, notes)
    line = ", ".join(items := [value.words for value in values])
    return _finding([line] if len(line) <= _ONE_LINE else items, values)


def counted(reader: Reader, notes: Sequence[Excerpt]) -> Finding | None:
    values = [value for value in _things(reader, notes) if not is_count(value.words)]
    return _finding([f"{len(values)} ({', '.join(value.words for value in values)})"], values)


def _things(reader: Reader, notes: Sequence[Excerpt]) -> list[Value]:
    """A reader that finds none repeats the question."""
    values = _different(_values(reader, notes, "names"))
    return [value for value in values if not frozenset() < _marks(value) <= reader.inquiry.terms]


def occasions(reader: Reader, notes: Sequence[Excerpt]) -> Finding | None:
    values = times(reader, notes)
    days = (reader.inquiry.day(value.note.day) if value.note.day else value.words for value in values)
    return _finding([f"{len(values)} ({', '.join(days)})"], values)


def times(reader: Reader, notes: Sequence[Excerpt]) -> list[Value]:
    """Each time that it happened. Two notes of one day tell of one occasion."""
    dated = [note for note in notes if note.periods()] or notes
    by_day = grouped(_values(reader, dated, "occasions"), lambda value: value.note.day or value.note.place)
    return [same[0] for same in by_day.values()]


def summed(reader: Reader, notes: Sequence[Excerpt], *, mean: bool = False) -> Finding | None:
    """Amounts in different currencies or units are added apart."""
    values = _values(reader, [note for note in notes if numbers(note.text)], "amounts")
    values, found = _as_noted(_on_the_subject(values, reader.inquiry))
    if not _bear_on_it(values, reader):
        return None
    usual = next((each.measure for each in found if each.measure), "")
    groups = grouped(found, lambda each: each.measure or usual).values()
    totals = [
        max(same, key=lambda each: len(each.unit or each.sign)).of(sum((each.value for each in same), Decimal()))
        for same in groups
    ]
    parts = [_written(each, reader.inquiry) for each in found]
    if mean:
        if len(totals) != 1 or len(found) < 2:
            return None
        average = totals[0].of(round(totals[0].value / len(found), 2).normalize())
        return _finding([f"{_written(average, reader.inquiry)} ({'; '.join(parts)})"], values)
    line = " + ".join(_written(total, reader.inquiry) for total in totals)
    return _finding([line if len(found) == len(totals) else f"{line} ({' + '.join(parts)})"], values)


def _on_the_subject(values: Sequence[Value], inquiry: Inquiry) -> list[Value]:
    """Those whose notes have a fair share of the question's words, or one that no better note has."""
    shares = [inquiry.terms & value.note.terms for value in values]
    most = max(map(len, shares), default=0)
    covered = {term for share in shares if len(share) * 2 >= most for term in share}
    pairs = zip(values, shares, strict=True)
    fair = (value for value, share in pairs if len(share) * 2 >= most or most < 2 or share - covered)
    return [value for value in fair if not most or inquiry.terms & value.note.terms or value.note.hit.relevant]


def _bear_on_it(values: Sequence[Value], reader: Reader) -> bool:
    """Asked for amounts, a reader takes any. If their notes have few of the question's words, it must confirm one."""
    asked = reader.inquiry.terms
    shared = asked & {term for value in values for term in value.note.terms}
    least = Sureness.LEANING if shared and len(values) > 1 else Sureness.SURE  # one of several is only a part
    return len(shared) * 3 > len(asked) or any(
        reader.confirms(each.words, each.note, least=least) for each in values[:2]
    )


def _as_noted(values: Sequence[Value]) -> tuple[list[Value], list[Amount]]:
    """Each amount at most as often as its note has it."""
    kept: list[tuple[Value, Amount]] = []
    for value in values:
        if (found := as_noted(value.words, value.note.text)) and not _is_a_year(found, value.note):
            taken = sum(other.note.place == value.note.place and each.value == found.value for other, each in kept)
            noted = sum((each.value, each.sign) == (found.value, found.sign) for each in amounts(value.note.text))
            kept += [(value, found)] * (taken < noted)
    return [value for value, _ in kept], [found for _, found in kept]


def difference(reader: Reader, notes: Sequence[Excerpt]) -> Finding | None:
    inquiry, shown = reader.inquiry, reader.fitting([note for note in notes if numbers(note.text)], relevant=False)
    readings = reader.amounts(shown) if shown else []
    values = [Value(each.words, note) for each in readings if (note := _source(each, shown))]
    values, found = _as_noted(values)
    named = inquiry.names
    if len(found) != 2 or found[0] == found[1] or len({each.measure for each in found} - {""}) > 1:
        return None
    if named and not any(named & (value.note.terms | term_set(value.note.hit.text)) for value in values):
        return None
    if not _bear_on_it(values, reader):
        return None
    less, more = sorted(found, key=lambda each: each.value)
    gap, *parts = (_written(each, inquiry) for each in (more.of(more.value - less.value), more, less))
    return _finding([f"{gap} ({' − '.join(parts)})"], values)


def states_a_count(note: Excerpt, inquiry: Inquiry) -> bool:
    """Whether a number in it counts something that the question names: "36 plots", "three of her recipes"."""
    words = in_digits(re.sub(r"\([^)]*\)", "", note.text)).split()
    for at, word in enumerate(words):
        if is_count(word) or re.fullmatch(r"\d+\.\d{3}", word):
            following = words[at + 1 : at + 5]
            following = (
                following[2 if following[1:2] and not term_set(following[1]) else 1 :]
                if following[:1] == ["of"]
                else following
            )
            if term_set(" ".join(takewhile(term_set, following[:3]))) & inquiry.terms:
                return True
    return any(term_set(label) & inquiry.terms for label in re.findall(r"(\w+): \d", note.text))


def _values(reader: Reader, notes: Sequence[Excerpt], wanted: Wanted) -> list[Value]:
    """The best notes are read first, then those that have as many of the question's words as one that counted."""
    inquiry, unread = reader.inquiry, _narrowed(notes, reader.inquiry)
    values: list[Value] = []
    for _ in range(_MOST_READINGS):
        if not (best := reader.fitting(unread, relevant=False)):
            break
        unread, shown = unread[len(best) :], sorted(best, key=lambda note: note.age)
        for each in reader.items(shown, wanted):
            unused_first = sorted(shown, key=lambda note: any(value.note == note for value in values))
            is_vague = (
                wanted == "occasions" and inquiry.names & (words := term_set(each.words)) and words <= inquiry.terms
            )
            said = source_of(each.words, each.note, [] if is_vague else unused_first, inquiry.today, "")
            if note := _source(each, unused_first) if wanted == "amounts" else said:
                values.append(Value(each.words, note))
        least = min((len(inquiry.terms & value.note.terms) for value in values), default=len(inquiry.terms) + 1)
        unread = [note for note in unread if len(inquiry.terms & note.terms) >= least and (least or note.hit.relevant)]
        unread = [note for note in unread if not note.has_only_its_speaker(inquiry.terms)]
    excluded = term_set(excepted(inquiry.text))
    if inquiry.when and any(value.note.is_of(inquiry.when.period) for value in values):
        values = [value for value in values if value.note.may_tell_of(inquiry.when.period)]
    kept = (value for value in values if not excluded & term_set(value.words))
    return sorted(kept, key=lambda value: value.note.age)


def _is_a_year(amount: Amount, note: Excerpt) -> bool:
    dated = (note.written[each.start : each.end] for each in note.mentioned())
    is_dated = not amount.measure and any(str(amount.value) in words for words in dated)
    return amount.value > 1000 and (is_dated or f"{amount.value}s" in note.written)


def _source(amount: Reading, notes: Sequence[Excerpt]) -> Excerpt | None:
    return next((note for note in (amount.note, *notes) if note and as_noted(amount.words, note.text)), None)


def _narrowed(notes: Sequence[Excerpt], inquiry: Inquiry) -> list[Excerpt]:
    """A small model takes too much. So it is not shown notes that lack every name in the question."""
    named = inquiry.names
    notes = [note for place, note in enumerate(notes) if note.hit.relevant or inquiry.terms & note.terms or place < 4]
    return [note for note in notes if named & (note.terms | term_set(note.hit.text))] or list(notes)


def _different(values: Sequence[Value]) -> list[Value]:
    """ "Ben" and "Ben Achterberg" are one."""
    kept: list[Value] = []
    for value in sorted(values, key=lambda value: -len(term_set(value.words))):
        if not any(_is_part(value, other) for other in kept):
            kept.append(value)
    return sorted(kept, key=values.index)


def _is_part(value: Value, of: Value) -> bool:
    """Room A is not room B, nor is the chair for Acme the chair for Birch."""
    own, other = _marks(value), _marks(of)
    first, second = (set(names(each.note.text)) if len(each.note.parts) == 1 else set() for each in (value, of))
    return own <= other and not (first and second and first.isdisjoint(second))


def _marks(value: Value) -> frozenset[str]:
    return term_set(value.words).union(re.findall(r"(?<= )[A-Z]\b", value.words))


def _written(number: Amount, inquiry: Inquiry) -> str:
    return number.written(decimal_comma=inquiry.phrase("decimal") == ",")


def _finding(lines: Sequence[str], values: Sequence[Value]) -> Finding | None:
    return Finding(lines, [value.note for value in values]) if values else None
