"""Whether something that was once noted has been corrected since."""

import re
from collections.abc import Sequence
from functools import lru_cache

from beckmann_agent.memory.lessons import parse_lesson
from beckmann_agent.models.protocol import EmbedderSource
from beckmann_agent.search.meaning.statements import contradicts
from beckmann_agent.search.words import terms

_REJECTED = re.compile(
    r"(?:, not|\binstead of|\brather than|\bno longer(?: us\w+)?|\b(?:switch|mov)\w+ (?:away )?from|\bstatt) "
    r"((?:(?! to | because | and | for )[^,.;:!?])+)",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"^(?:(?:no|actually|correction|sorry|on second thoughts?)\b[,:!. ]+)*"
    r"(?:(?P<who>(?:we|i)\b)(?:(?:'ve| have)? (?:decided|agreed) to|'ll| will)(?= ))?",
    re.IGNORECASE,
)
_REASON = re.compile(r",? because\b.*| instead(?=\W*$)| after all\b", re.IGNORECASE)


class Staleness:
    def __init__(self, embedder: EmbedderSource) -> None:
        self._embedder = embedder

    def corrected(self, statement: str, later: Sequence[str]) -> bool:
        words = _terms(statement)
        related = [other for other in later if other != statement and not words.isdisjoint(_terms(other))]
        return any(
            _rejects(other, statement) or contradicts(_claim(statement), _claim(other), self._embedder())
            for other in related
        )


def _rejects(later: str, statement: str) -> bool:
    """Saying "we use SQLite, not Postgres" ends an earlier choice of Postgres."""
    words = _terms(statement)
    for found in _REJECTED.finditer(later):
        rejected = _terms(found[1])
        also_rejected = any(rejected & _terms(other) for other in _REJECTED.findall(statement))
        if rejected and rejected <= words and not also_rejected and _terms(later) - words:
            return True
    return False


@lru_cache(maxsize=4096)
def _claim(text: str) -> str:
    """Without what only introduces it ("No,", "Remember that", "We decided to") or gives its reason."""
    lesson = parse_lesson(text)
    return _REASON.sub("", _LEAD_IN.sub(r"\g<who>", lesson.text if lesson else text))


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(_claim(text)))
