"""A second opinion on the first few hits, from a model that reads the query and each passage together."""

from collections.abc import Container
from dataclasses import replace

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.models.protocol import Reranker
from beckmann_agent.search.fusion import fuse
from beckmann_agent.search.records import Hit
from beckmann_agent.search.words import is_english

DEPTH = 10
_CHARACTERS_READ = 400
_SAY, _DAMPING = 2.0, 5
_CONVINCED = 0.0  # the logit of even odds


def reranked(query: str, hits: list[Hit], reranker: Reranker, fixed: Container[int]) -> list[Hit]:
    """The same hits and scores in a better order.

    The model knows English only. Hits in other languages keep their places, as do those whose place is in `fixed`.
    """
    places = [place for place, hit in enumerate(hits[:DEPTH]) if place not in fixed and is_english(hit.text)]
    if len(places) < 2:
        return hits
    try:
        found = reranker.score(query, [hits[place].text[:_CHARACTERS_READ] for place in places])
    except BeckmannError as error:
        logger.warning("Searching without the reranker: {}", error)
        return hits
    opinions = dict(zip(places, found, strict=True))
    order = fuse([places, sorted(places, key=lambda place: -opinions[place])], [1.0, _SAY], damping=_DAMPING)
    result = list(hits)
    for place, old in zip(places, order, strict=True):
        relevant = hits[old].relevant or opinions[old] > _CONVINCED
        result[place] = replace(hits[old], score=hits[place].score, relevant=relevant)
    return result
