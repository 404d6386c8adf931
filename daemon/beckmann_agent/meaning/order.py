"""Whether two questions with the same words put them in the same roles: "A causes B" is not "B causes A"."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise

from beckmann_agent.language.lexicon import lemma, lemma_set
from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.surface import PAUSE
from beckmann_agent.meaning.reading import PEOPLE, WORDS, Reading, Word

_CONDITIONS = frozenset({"if", "as", "when", "while", "though", "although", "despit", "because"})
CONVERSES = {lemma("causedby"): lemma("cause"), lemma("neededfor"): lemma("need")}
_TIME_UNITS = frozenset({"year", "month", "week", "day"})
_LINKS = frozenset({"is", "are"})
_OPPOSED = [{"from", "to"}, {"from", "into"}, {"from", "for"}, {"by", "to"}, {"by", "for"}, {"up", "down"}]
_ARTICLES = frozenset({"the", "a", "an", PAUSE})
_NO_PIVOT = _ARTICLES | {"and", "or"}


def same_roles(first: Reading, second: Reading, renamed: Mapping[str, str]) -> bool:
    """`renamed` gives the first question's concept for each of the second's that merely resembles it."""
    a, b = _canonical(first.words, {}), _canonical(second.words, renamed)
    named = dict.fromkeys([*first.concepts("content", "number"), *second.concepts("content"), PEOPLE, "i", "you"])
    terms = [concept for concept in named if concept in a and concept in b and concept not in _TIME_UNITS]
    if not _same_attachments(a, b, set(terms), set(first.concepts("marker"))):
        return False
    return not _plain_swap(a, b) and not any(_exchanged(x, y, a, b) for x, y in combinations(terms, 2))


def plainly_swapped(first: Reading, second: Reading, renamed: Mapping[str, str]) -> bool:
    """Whether two terms changed sides of a word that gives a direction. A free rewording may move them otherwise."""
    a, b = _canonical(first.words, {}), _canonical(second.words, renamed)
    terms = [term for term in dict.fromkeys(first.concepts("content", "number")) if term in a and term in b]
    directed = lemma_set(WORDS, "directed")
    verbs = directed - stop_words("grammar")
    for x, y in combinations([term for term in terms if term not in _TIME_UNITS], 2):
        if _exchanged(x, y, a, b):
            ours, theirs = _between(x, y, a), _between(x, y, b)
            if (ours & theirs) - _NO_PIVOT or (ours & directed and theirs & directed) or (ours | theirs) & verbs:
                return True
    return False


def shuffled(first: Reading, second: Reading) -> bool:
    """Whether they have the same words, and more than one run of them has moved. Only the asker knows if it matters."""
    a, b = ([word.text for word in side.words if word.text not in _ARTICLES] for side in (first, second))
    moved = [place for place, (x, y) in enumerate(zip(a, b, strict=False)) if x != y]
    if sorted(a) != sorted(b) or not moved:
        return False
    a, b = (side[moved[0] : moved[-1] + 1] for side in (a, b))
    listed = (place for place, word in enumerate(a) if word in ("and", "or"))
    harmless = [*(a[cut:] + a[:cut] for cut in range(len(a))), *([*a[at + 1 :], a[at], *a[:at]] for at in listed)]
    return b not in harmless


def _canonical(words: Sequence[Word], renamed: Mapping[str, str]) -> list[str]:
    """Concepts with conditions first and in the active voice."""
    if any(word.concept == PEOPLE and word.text not in ("we", "our") for word in words):
        words = [word for word in words if word.text not in ("we", "our")]  # "How do we align AI with humans?"
    clauses: list[list[Word]] = [[]]
    for place, word in enumerate(words):
        embedded = word.text == "if" and place > 0 and words[place - 1].concept in lemma_set(WORDS, "knowing")
        if (word.concept in _CONDITIONS and not embedded) or word.concept == PAUSE:
            clauses.append([])
        clauses[-1].append(word)
    clauses.sort(key=lambda clause: not (clause and clause[0].concept in _CONDITIONS))
    return [renamed.get(concept, concept) for clause in clauses for concept in _active(clause)]


def _active(clause: list[Word]) -> list[str]:
    concepts = [word.concept for word in clause]
    for place, word in enumerate(clause):
        if word.concept in CONVERSES:
            return [*concepts[place + 1 :], CONVERSES[word.concept], *concepts[:place]]
        agent_follows = word.text == "by" and place + 1 < len(clause) and clause[place + 1].role != "number"
        if agent_follows and place and clause[place - 1].text.endswith(("ed", "en", "t", "wn")):
            return [*concepts[place + 1 :], concepts[place - 1], *concepts[: place - 1]]
    return concepts


def _plain_swap(a: list[str], b: list[str]) -> bool:
    """Whether two words changed places and nothing else did. This also sees words that are light or said twice."""
    moved = [place for place, (x, y) in enumerate(zip(a, b, strict=False)) if x != y]
    if len(a) != len(b) or len(moved) != 2 or (a[moved[0]], a[moved[1]]) != (b[moved[1]], b[moved[0]]):
        return False
    between = set(a[moved[0] + 1 : moved[1]])
    return bool(between - _NO_PIVOT) or not (between or {a[moved[0]], b[moved[0]]} & stop_words("grammar"))


def _exchanged(x: str, y: str, a: list[str], b: list[str]) -> bool:
    if (a.index(x) < a.index(y)) == (b.index(x) < b.index(y)):
        return False
    between_a, between_b = _between(x, y, a), _between(x, y, b)
    directed = lemma_set(WORDS, "directed")
    if x[0].isdigit() != y[0].isdigit() and "%" not in a:
        return False  # a date may stand anywhere
    if (between_a & between_b) - _NO_PIVOT:
        return True
    if x in directed or y in directed:
        return False
    if PEOPLE in (x, y) and between_a | between_b <= _LINKS:
        return True  # "deceives us", "we deceive"
    return bool(directed & (between_a | between_b))


def _between(x: str, y: str, concepts: list[str]) -> set[str]:
    start, end = sorted((concepts.index(x), concepts.index(y)))
    return set(concepts[start + 1 : end])


def _same_attachments(a: list[str], b: list[str], terms: set[str], markers: set[str]) -> bool:
    """Whether each "not", "more" or "from" stands by the same term in both."""
    for marker in markers:
        near_a, near_b = _neighbours(marker, a, terms), _neighbours(marker, b, terms)
        if any(x[1] != y[1] and (x[0] != y[0] or marker == "not") for x, y in zip(near_a, near_b, strict=False)):
            return False
    links_a, links_b = _links(a, terms), _links(b, terms)
    return not any({links_a[term], links_b[term]} in _OPPOSED for term in links_a.keys() & links_b.keys())


def _neighbours(marker: str, concepts: list[str], terms: set[str]) -> list[tuple[str, str]]:
    terms = terms - {PEOPLE}
    kept = ["", *(concept for concept in concepts if concept in terms or concept == marker), ""]
    return [(kept[place - 1], kept[place + 1]) for place, concept in enumerate(kept) if concept == marker]


def _links(concepts: list[str], terms: set[str]) -> dict[str, str]:
    kept = [concept for concept in concepts if concept not in _NO_PIVOT]
    return {term: before for before, term in pairwise(kept) if term in terms}
