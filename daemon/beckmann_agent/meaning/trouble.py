"""Whether a statement reports a problem, which wants an answer, or tells how things are. Their grammar is the same."""

from beckmann_agent.language.lists import examples
from beckmann_agent.language.words import is_english
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.protocol import Embedder, EmbedderSource, EnglishSource, ModelUnavailableError, Vectors

_RIDGE = 0.5
_TROUBLE = 0.1  # on a scale from -1, a fact, to 1
_TROUBLE_BY_WORDS = 0.25  # which leave an unknown text near 0


def reports_trouble(text: str, embedder: EmbedderSource, english: EnglishSource) -> bool:
    try:
        best = (english() if is_english(text) else None) or embedder()
        return trouble(text, best) > (_TROUBLE if best.semantic else _TROUBLE_BY_WORDS)
    except ModelUnavailableError:
        return trouble(text, LexicalEmbedder()) > _TROUBLE_BY_WORDS


def trouble(text: str, embedder: Embedder) -> float:
    return float(embedder.embed([text])[0] @ _direction(embedder))


def _direction(embedder: Embedder) -> Vectors:
    """Ridge regression on the examples, whose vectors the embedder remembers."""
    import numpy as np

    problems, facts = examples("trouble", "problems"), examples("trouble", "facts")
    rows, signs = embedder.embed([*problems, *facts]), [1.0] * len(problems) + [-1.0] * len(facts)
    direction: Vectors = rows.T @ np.linalg.solve(rows @ rows.T + _RIDGE * np.eye(len(rows)), signs)
    return direction
