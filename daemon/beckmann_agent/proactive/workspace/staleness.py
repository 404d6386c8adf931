"""Whether something that was once noted has been corrected since."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from beckmann_agent.language.lessons import parse_lesson
from beckmann_agent.meaning.statements import contradicts
from beckmann_agent.models.protocol import EmbedderSource
from beckmann_agent.proactive.workspace.sentences import term_set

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
_CHOICE = re.compile(r"\b(?:use|using|chose|picked|go(?:ing)? with|switch\w* to) (.+?) (?:for|as) (.+)", re.IGNORECASE)


@dataclass(frozen=True)
class _Claim:
    text: str
    words: frozenset[str]
    rejected: tuple[frozenset[str], ...]  # Postgres, in "we use SQLite, not Postgres"
    purpose: frozenset[str]  # cache, in "we use Redis for the cache"
    choice: frozenset[str]


class Staleness:
    def __init__(self, embedder: EmbedderSource) -> None:
        self._embedder = embedder

    def corrected(self, statement: str, later: Sequence[str]) -> bool:
        claim = _claim(statement)
        for other in map(_claim, later):
            shared = len(claim.words & other.words)
            if not shared or other.text == claim.text:
                continue
            alike = shared * 2 >= min(len(claim.words), len(other.words))
            if _replaces(other, claim) or (alike and contradicts(claim.text, other.text, self._embedder())):
                return True
        return False


def _replaces(later: _Claim, earlier: _Claim) -> bool:
    """It turns the earlier choice down by name, or makes another choice for the same purpose."""
    for rejected in later.rejected:
        if rejected and rejected <= earlier.words and rejected not in earlier.rejected and later.words - earlier.words:
            return True
    return bool(later.purpose) and later.purpose == earlier.purpose and later.choice.isdisjoint(earlier.choice)


@lru_cache(maxsize=2048)
def _claim(statement: str) -> _Claim:
    """Without what only introduces it ("No,", "Remember that", "We decided to") or gives its reason."""
    lesson = parse_lesson(statement)
    text = _REASON.sub("", _LEAD_IN.sub(r"\g<who>", lesson.text if lesson else statement))
    chosen = None if re.search(r"\b(?:also|too|not|never)\b|n't", text, re.IGNORECASE) else _CHOICE.search(text)
    choice, purpose = map(term_set, chosen.groups() if chosen else ("", ""))
    return _Claim(text, term_set(text), tuple(map(term_set, _REJECTED.findall(text))), purpose, choice)
