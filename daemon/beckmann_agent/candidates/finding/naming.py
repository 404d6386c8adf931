"""A node's name from the questions that ask for it. No language model is used."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from beckmann_agent.candidates.finding.phrases import Phrase, ranked_phrases
from beckmann_agent.language.words import terms
from beckmann_agent.models.protocol import Embedder

MAX_NAME_WORDS = 6
_BEFORE_PREDICATES = frozenset({"be", "been", "so", "go", "get", "ever", "more", "to", "really", "actually", "turn"})
_BEFORE_ADJECTIVES = frozenset({"so", "go", "turn"})
_LINK = re.compile(r"(?:\b(?:of|in|on|at|for|from|to|between|without|with|vs)(?: the| an?)?|^(?:the|an?|its|their))$")
_CLAUSE_OPENER = re.compile(r"\b(?:do|does|did|don't|doesn't|can|could|should|will|lets?|makes?)\b")
_WHY_IS = re.compile(r"why (?:is|are)(?: the| an?)?")
_ADJECTIVE = re.compile(r"[a-z-]*(?:ery|ky|ty|ous|ive|ble|ful|less|ic|al)|red|green|blue|pink|white|black|hot|cold")


def topic_name(questions: Sequence[str], embedder: Embedder) -> str:
    """The best of each phrasing's name: it has the words that they share, and reads as a noun if any does."""
    counts = Counter(term for question in questions for term in set(terms(question)))
    shared = {term for term, count in counts.items() if 2 * count > len(questions)}

    def merit(named: tuple[str, bool]) -> float:
        name, is_noun = named
        own = set(terms(name))
        return len(own & shared) + is_noun - 0.3 * abs(len(own) - 2) - 1.3 * (len(own) < 2) - 0.7 * (" and " in name)

    names = [_name(question, embedder) for question in questions]
    return max((each for each in names if each[0]), key=merit, default=("", False))[0]


def _name(question: str, embedder: Embedder) -> tuple[str, bool]:
    """A name, and whether it is likely to be a noun phrase."""
    ranked = ranked_phrases(question, embedder)
    if noun := _as_noun(sorted(ranked, key=lambda phrase: phrase.position)):
        return noun, True
    if not (chosen := _most_telling(ranked)):
        return "", False
    name, is_noun = chosen[0].text, not _CLAUSE_OPENER.search(chosen[0].lead)
    for index, (before, phrase) in enumerate(pairwise(chosen)):
        link = _LINK.search(phrase.lead) if phrase.position == before.position + 1 else None
        name += f" {link[0]} " if link else " and " if index == len(chosen) - 2 else ", "
        name += phrase.text
        is_noun = is_noun and link is not None and link[0].startswith(("of", "in"))
    return name, is_noun


def _as_noun(phrases: Sequence[Phrase]) -> str:
    """Short questions that turn into a noun phrase: `slippery ice`, `stripes of zebras`."""
    match phrases:
        case [only] if _WHY_IS.fullmatch(only.lead):
            subject, _, last = only.text.rpartition(" ")
            return f"{last} {subject}" if subject and _ADJECTIVE.fullmatch(last) else ""
        case [owner, owned] if owner.lead in ("why do", "why does") and owned.lead in ("have", "have such"):
            return f"{owned.text} of {owner.text}"
        case [subject, quality] if quality.lead in _BEFORE_ADJECTIVES and not re.search("[ ']", quality.text):
            return "" if re.search("['’]", subject.text) else f"{quality.text} {subject.text}"
    return ""


def _most_telling(ranked: Sequence[Phrase]) -> list[Phrase]:
    """The best phrase, with the next best if there is room, in the question's order."""
    ranked = sorted(ranked, key=_is_predicate)
    chosen = ranked[:1]
    for phrase in ranked[1:3]:
        words = sum(len(each.text.split()) for each in chosen)
        if words < 3 and not _is_predicate(phrase) and words + len(phrase.text.split()) < MAX_NAME_WORDS:
            chosen.append(phrase)
    return sorted(chosen, key=lambda phrase: phrase.position)


def _is_predicate(phrase: Phrase) -> bool:
    """As in "be predicted": it tells of the topic, but makes a poor name for it."""
    return " " not in phrase.text and phrase.lead.rpartition(" ")[2] in _BEFORE_PREDICATES
