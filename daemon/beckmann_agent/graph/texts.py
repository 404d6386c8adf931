"""The texts of a graph and of a question that are embedded."""

import re
from functools import cache, lru_cache
from importlib import resources

from beckmann_agent.graph.model import Graph, Node
from beckmann_agent.search.words import terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_WORD = re.compile(r"[^\W\d_]{2,40}(?:['’][a-z]{1,2}\b)?")
_SUMMARY_CHARACTERS = 600  # about what the embedder reads
_PASSAGE_CHARACTERS = 260
_MAX_PASSAGES = 6
_MAX_NODE_WORDS = 120
_MAX_QUESTION_WORDS = 24


def node_texts(node: Node) -> list[str]:
    """The name alone, the name with the description, and then a long description again in short passages."""
    passages = [""]
    for sentence in filter(None, _SENTENCE_END.split(node.description)):
        if passages[-1] and len(passages[-1]) + len(sentence) > _PASSAGE_CHARACTERS:
            passages.append("")
        passages[-1] += " " + sentence
    summary = f"{node.label}: {node.description[:_SUMMARY_CHARACTERS] or node.type}"
    parts = passages[:_MAX_PASSAGES] if len(passages) > 1 else []
    return [node.label, summary, *(f"{node.label}:{passage}" for passage in parts)]


def node_words(node: Node) -> list[str]:
    return content_words(f"{node.label} {node.type} {node.description}")[:_MAX_NODE_WORDS] or [node.label]


def graph_texts(graph: Graph) -> list[str]:
    """All that must be embedded before the first question."""
    texts = (text for node in graph.nodes.values() for text in (*node_texts(node), *node_words(node)))
    return list(dict.fromkeys([*texts, *subjects()]))


@cache
def subjects() -> list[str]:
    lines = resources.files(__package__).joinpath("subjects.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def focus(question: str) -> str:
    """Of a long text, as much as the embedder reads, with the sentences that ask something first."""
    if len(question) <= _SUMMARY_CHARACTERS:
        return question
    sentences = sorted(_SENTENCE_END.split(question), key=lambda sentence: not sentence.endswith(("?", "？")))
    return " ".join(sentences)[:_SUMMARY_CHARACTERS]


def question_words(question: str) -> list[str]:
    """The words that carry the question, by the stop words of its own language."""
    kept = set(terms(question))
    words = (word for word in content_words(question) if kept.intersection(_word_terms(word)))
    return list(words)[:_MAX_QUESTION_WORDS]


def content_words(text: str) -> list[str]:
    """Distinct words in lower case, without English stop words. Scripts without spaces give pairs of characters."""
    words: list[str] = []
    for word in dict.fromkeys(_WORD.findall(text.lower())):
        found = _word_terms(word)
        words += found if len(found) > 1 else [word] * len(found)
    return list(dict.fromkeys(words))


@lru_cache(maxsize=20_000)
def _word_terms(word: str) -> list[str]:
    return terms(f"the {word}")  # the article makes a lone word English, so that `war` and `die` are kept
