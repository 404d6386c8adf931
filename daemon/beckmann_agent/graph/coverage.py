"""Whether a graph covers a question: a logistic score over a few measures of its best matches.

The weights come from `scripts/bench retrieval --fit`, which fits them to the development questions on three graphs.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

_NAMED = 0.5
_MAX_CONCEPTS = 2


@dataclass(frozen=True)
class Evidence:
    closeness: float  # of the best node
    other_subject: float  # how strongly the question is about something else
    gap: float  # the most central word that the best nodes have nothing for
    dead_end: float  # 1 for a strategic question: the method nodes are its subject, whatever its setting
    naming: float  # how nearly the question is some node's id


@dataclass(frozen=True)
class Rule:
    closeness: float
    other_subject: float
    gap: float
    dead_end: float
    bias: float

    def score(self, evidence: Evidence) -> float:
        return (
            self.closeness * evidence.closeness
            + self.other_subject * evidence.other_subject
            + self.gap * evidence.gap
            + self.dead_end * evidence.dead_end
            + self.bias
        )

    def covers(self, evidence: Evidence) -> bool:
        """A node named after the question covers it, however little has been written there yet."""
        return evidence.naming >= _NAMED or self.score(evidence) > 0


BY_MEANING = Rule(13.08, -16.05, -9.42, 0.71, 2.18)
BY_WORDS = Rule(1.59, -2.60, -1.75, 2.23, 1.55)


def missing_concepts(question: str, central: Collection[str], absent: Collection[str]) -> list[str]:
    """The central words as the question spells them, each with the absent words that adjoin it."""
    phrases: list[list[str]] = [[]]
    for token in re.findall(r"[^\W\d_]+(?:['’][a-z]{1,2}\b)?|[^\w\s-]", question):
        if token.lower() in absent:
            phrases[-1].append(token)
        elif phrases[-1]:
            phrases.append([])
    found = (" ".join(phrase) for phrase in phrases if any(word.lower() in central for word in phrase))
    return list(dict.fromkeys(found))[:_MAX_CONCEPTS]
