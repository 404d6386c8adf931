"""The texts of a graph and of a question that are embedded."""

import re
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import groupby

from beckmann_agent.graph.model import Graph, Node
from beckmann_agent.language.sentences import is_question, sentences
from beckmann_agent.language.words import MARKS, is_english, terms
from beckmann_agent.storage.templates import packaged

_LETTER = rf"(?:[^\W\d_]|[{MARKS}])"
_WORD = re.compile(rf"{_LETTER}{{2,40}}(?:['’][a-z]{{1,2}}\b)?")  # `tokens` would part don't, and all Chinese
_SUMMARY_CHARACTERS = 350  # more only blurs the vector; the rest of a description is matched word by word
_QUESTION_CHARACTERS = 600  # about what the embedder reads
_LANGUAGE_SAMPLE = 60
_MAX_NODE_WORDS = 120
_MAX_QUESTION_WORDS = 24


def summary(node: Node) -> str:
    return f"{node.label}: {node.description[:_SUMMARY_CHARACTERS] or node.type}"


def node_words(node: Node) -> list[str]:
    return _content_words(f"{node.label} {node.type} {node.description}")[:_MAX_NODE_WORDS] or [node.label]


def graph_sentences(graph: Graph) -> list[str]:
    """All that a whole question is compared with."""
    own = (text for node in graph.nodes.values() for text in (node.label, summary(node)))
    lent = (text for idea, phrasings in dead_ends().items() for text in (idea, *phrasings))
    return list(dict.fromkeys([*own, *lent, *subjects()]))


def surely_english(question: str) -> bool:
    """A few words of another language can pass for English keywords, so it must have a stop word too."""
    text = focus(question)
    return is_english(text) and not all(map(_word_terms, _WORD.findall(text.lower())))


def mostly_english(graph: Graph) -> bool:
    nodes = list(graph.nodes.values())
    sample = nodes[:: 1 + len(nodes) // _LANGUAGE_SAMPLE]
    return sum(is_english(node.description[:_SUMMARY_CHARACTERS] or node.label) for node in sample) >= 0.8 * len(sample)


@cache
def subjects() -> list[str]:
    return [line for block in _blocks("subjects.txt") for line in block]


@cache
def dead_ends() -> dict[str, list[str]]:
    """Each idea of the method, with everyday phrasings of the trouble that it describes."""
    return {idea: phrasings for idea, *phrasings in _blocks("dead_ends.txt")}


def _blocks(name: str) -> list[list[str]]:
    text = packaged(f"graph/finding/{name}")
    blocks = ([line for line in block.splitlines() if not line.startswith("#")] for block in text.split("\n\n"))
    return [block for block in blocks if block]


def focus(question: str) -> str:
    """Of a long text, as much as the embedder reads, with the sentences that ask something first."""
    if len(question) <= _QUESTION_CHARACTERS:
        return question
    return " ".join(sorted(sentences(question), key=is_question, reverse=True))[:_QUESTION_CHARACTERS]


def question_words(question: str) -> list[str]:
    """The words that carry the question, by the stop words of its own language."""
    kept = set(terms(question))
    return [word for word in _content_words(question) if kept.intersection(_word_terms(word))][:_MAX_QUESTION_WORDS]


def phrases_of(question: str, words: Collection[str]) -> list[list[str]]:
    """Each run of these words, as the question spells it. Punctuation ends a run."""
    runs = groupby(re.findall(r"[^\W\d_]+(?:['’][a-z]{1,2}\b)?|[^\w\s-]", question), lambda each: each.lower() in words)
    return [list(run) for wanted, run in runs if wanted]


def _content_words(text: str) -> list[str]:
    """Distinct words in lower case, without English stop words. Scripts without spaces give pairs of characters."""
    words: list[str] = []
    for word in dict.fromkeys(_WORD.findall(text.lower())):
        found = _word_terms(word)
        words += found if len(found) > 1 else [word] * len(found)
    return list(dict.fromkeys(words))


@lru_cache(maxsize=20_000)
def _word_terms(word: str) -> list[str]:
    return terms(f"the {word}")  # the article makes a lone word English, so that `war` and `die` are kept
