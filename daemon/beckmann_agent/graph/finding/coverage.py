"""Whether a graph covers a question: a logistic score over a few measures of its best matches.

The weights come from `scripts/bench retrieval --fit`, which fits them to the development questions on three graphs.
"""

import math
from dataclasses import dataclass

_NAMED = 0.5
# One weight for each of `Evidence.measures`.
BY_ENGLISH = (24.49, -15.43, -9.72, 0.46, 0.96, -0.30, 0.61)
BY_MEANING = (23.12, -15.58, -12.62, 0.95, 1.34, -0.47, 2.39)
BY_WORDS = (9.23, -2.33, -1.20, 2.30, 2.89, -0.34, -2.57)


@dataclass(frozen=True)
class Evidence:
    closeness: float  # of the best nodes: a chance match usually stands alone
    other_subject: float  # how strongly the question is about something else
    gap: float  # the most central word that the best nodes have nothing for
    dead_end: float  # 1 for a strategic question: the method nodes are its subject, whatever its setting
    naming: float  # how nearly the question is some node's id
    words: int  # a long question matches any one node less closely
    nodes: int  # a large graph has more chance matches

    def measures(self) -> tuple[float, ...]:
        """Counts are held to the range that the weights were fitted on, or a little beyond."""
        length, size = math.log(min(12, max(1, self.words))), math.log(min(1000, max(120, self.nodes)))
        return self.closeness, self.other_subject, self.gap, self.dead_end, length, size, 1.0

    def covers(self, weights: tuple[float, ...]) -> bool:
        """A node named after the question covers it, however little has been written there yet."""
        score = sum(weight * measure for weight, measure in zip(weights, self.measures(), strict=True))
        return self.words > 0 and (self.naming >= _NAMED or score > 0)
