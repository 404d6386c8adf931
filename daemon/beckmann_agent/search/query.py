"""What a search is for. No character in a query is an operator."""

from dataclasses import dataclass

from beckmann_agent.language.dates import Period, period
from beckmann_agent.language.words import all_terms, characters, identifiers, is_english, terms

_LONGEST = 4000
_MOST_TERMS = 96
_CHARACTER = 0.3  # a lone Chinese character may be a word, but mostly is half of one


@dataclass(frozen=True)
class Query:
    text: str
    terms: dict[str, float]  # with their weights
    identifiers: list[str]  # those of the terms that are meant letter for letter
    period: Period | None
    english: bool


def read_query(text: str) -> Query:
    text = text[:_LONGEST].encode(errors="replace").decode()
    exact = identifiers(text)[:_MOST_TERMS]
    weights = dict.fromkeys([*exact, *(terms(text) or all_terms(text))], 1.0)
    for character in characters(text):
        weights.setdefault(character, _CHARACTER)
    return Query(text, dict(list(weights.items())[:_MOST_TERMS]), exact, period(text), is_english(text))
