"""A small model's two habits that no citation check sees: padding, and drifting from the graph to what it recalls."""

from itertools import takewhile

from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.words import term_set, terms

_PADDING = term_set(" ".join(stop_words("padding")))
_FEWEST_NEW_WORDS = 3
_LEAST_FROM_SOURCE = 0.4


def adds_to(text: str, question: str) -> bool:
    return len(set(terms(text)) - set(terms(question)) - _PADDING) >= _FEWEST_NEW_WORDS


def grounded_part(text: str, source: str) -> str:
    """The text up to its first sentence that is mostly not in the source's words."""
    known = set(terms(source))

    def grounded(sentence: str) -> bool:
        words = set(terms(sentence)) - _PADDING
        return len(words & known) >= _LEAST_FROM_SOURCE * len(words)

    return " ".join(takewhile(grounded, sentences(text)))
