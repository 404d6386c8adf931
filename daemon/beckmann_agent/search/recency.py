"""Puts the statement that holds now before the one that it has overtaken."""

from collections.abc import Callable, Sequence
from datetime import date

from beckmann_agent.language.dates import asked
from beckmann_agent.language.messages import is_about_the_past
from beckmann_agent.language.statements import replaces
from beckmann_agent.language.words import key, term_set
from beckmann_agent.search.records import Hit

COMPARED = 6  # the first hits
_MOST_JUDGED = 3  # pairs, since each may need two encoders
_LONGEST = 200  # characters; a longer entry is an account of several matters


def current_first(query: str, hits: Sequence[Hit], today: date, differ: Callable[[str, str], bool]) -> list[Hit]:
    """Later values of the first hit's matter move before it, unless the query asks about another time."""
    statements = [hit for hit in hits[:COMPARED] if hit.relevant and len(hit.text) <= _LONGEST]
    if not statements or statements[0] is not hits[0]:
        return list(hits)
    first, terms = hits[0], term_set(query)
    rivals = [
        hit
        for hit in statements[1:]
        if (hit.date != first.date or hit.file == first.file) and may_overtake(hit, first)
        if _is_as_close(hit, first, terms)
    ]
    if not rivals or asked(query, today) or is_about_the_past(query):
        return list(hits)
    rivals.sort(key=lambda hit: (hit.dated, hit.date or date.min, hit.line), reverse=True)
    later = [hit for hit in rivals[:_MOST_JUDGED] if differ(first.text, hit.text)]
    return [*later, *(hit for hit in hits if hit not in later)]


def may_overtake(hit: Hit, own: Hit) -> bool:
    """Whether it is newer, and the user's word. What holds for one project changes nothing for another, or for all."""
    if hit.secondhand or hit.superseded or hit.tier in ("analysis", "corrections"):
        return False
    return _is_newer(hit, own) and (not hit.project or key(hit.project) == key(own.project or ""))


def _is_newer(hit: Hit, own: Hit) -> bool:
    if hit.file == own.file and (hit.date == own.date or not (hit.dated or own.dated)):
        return hit.line > own.line
    return (hit.dated and not own.dated) or (hit.date or date.min) >= (own.date or date.min)


def _is_as_close(hit: Hit, first: Hit, asked_terms: frozenset[str]) -> bool:
    """It has the query's words that the first has, or turns its answer down: "Mira moved from *Tartu* to Porto"."""
    old, new = term_set(first.text), term_set(hit.text)
    return old & asked_terms <= new or (bool(old & new & asked_terms) and replaces(hit.text, first.text))
