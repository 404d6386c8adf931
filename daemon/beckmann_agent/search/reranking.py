"""A second opinion on the first few hits, from a model that reads the query and each passage together."""

from collections.abc import Container
from dataclasses import replace

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.language.words import is_english
from beckmann_agent.models.protocol import Reranker
from beckmann_agent.search.ranking import fuse
from beckmann_agent.search.records import Hit

DEPTH = 20
_CONTEXT_READ, _TEXT_READ = 60, 520  # characters
_SAY, _DAMPING = 1.5, 5
# Logits. The model was trained on web pages, and rates a terse note low even when it is the answer.
_SURELY_NOT, _SURELY = -8.5, -4.0


def reranked(query: str, hits: list[Hit], reranker: Reranker, fixed: Container[int]) -> list[Hit]:
    """The same hits and scores in a better order, with `relevant` corrected where the model is sure.

    The model knows English only. Hits in other languages keep their places, as do those whose place is in `fixed`.
    """
    places = [place for place, hit in enumerate(hits[:DEPTH]) if place not in fixed and is_english(hit.text)]
    if not places:
        return hits
    try:
        found = reranker.score(query, [_as_read(hits[place]) for place in places])
    except BeckmannError as error:
        logger.warning("Searching without the reranker: {}", error)
        return hits
    opinions = dict(zip(places, found, strict=True))
    order = fuse([places, sorted(places, key=lambda place: -opinions[place])], [1.0, _SAY], _DAMPING)
    result = list(hits)
    for place, old in zip(places, order, strict=True):
        relevant = opinions[old] > (_SURELY_NOT if hits[old].relevant else _SURELY)
        result[place] = replace(hits[old], score=hits[place].score, relevant=relevant)
    return result


def _as_read(hit: Hit) -> str:
    return f"{hit.context[-_CONTEXT_READ:]}\n{(hit.part or hit.text)[:_TEXT_READ]}".strip()
