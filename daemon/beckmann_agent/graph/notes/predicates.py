"""Whether the words before a link name a relation, or only start a sentence."""

import re

from beckmann_agent.language.lists import stop_words

_MOST_WORDS = 3  # without articles
# What can follow the note's name as its subject: `causes`, `is a`, `caused by`, `part of`, `related to`.
_SAID_OF_THE_NOTE = re.compile(r"(?:is|has|was|\w{2,}[^\Wsu]s)(?: .*)?|.* (?:by|of)|\w+ed (?:to|on|in|from)")


def is_joined(words: str) -> bool:
    """Nobody writes `leads_to` in a sentence."""
    return "_" in words and " " not in words


def as_predicate(words: str, *, opening: bool) -> str:
    """Empty for other words. A few in lower case will do at an item's `opening`; `Call` or a later `not` will not."""
    if is_joined(words):
        return words
    lowered = words[0].lower() + words[1:]
    plain = [word for word in lowered.split() if word not in stop_words("names")]
    if not lowered.islower() or len(plain) > _MOST_WORDS or lowered.split()[:1] != plain[:1]:
        return ""
    if _SAID_OF_THE_NOTE.fullmatch(lowered):
        return lowered.removesuffix(" the")
    return words if opening and words == " ".join(plain) else ""
