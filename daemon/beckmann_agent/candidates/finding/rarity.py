"""How much a word narrows a topic down: "gecko" does, "water" hardly."""

import math

from beckmann_agent.language.frequency import frequency

_COMMONEST = 17.0  # the logarithm of a count
_SPAN = 10.0


def rarity(word: str) -> float:
    """From 0.1 for the commonest English words to 1 for rare ones, names and other languages."""
    count = max(1, *map(frequency, {word, word.removesuffix("s")}))
    return max(0.1, min(1.0, (_COMMONEST - math.log(count)) / _SPAN))
