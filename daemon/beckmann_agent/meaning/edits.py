"""A near miss changes one spot of a question; a paraphrase rewords it. So a lone change is held to a stricter test."""

from beckmann_agent.language.lists import word_set
from beckmann_agent.language.words import changed_span
from beckmann_agent.meaning.reading import PEOPLE, WORDS, Reading

_INTERCHANGEABLE = [
    frozenset(words.split())
    for words in (
        "can could may might",
        "will would can could might",
        "in within over during through throughout next come coming",
        "when if while though although",
        "but yet though although",
        "do can could should",
        f"{PEOPLE} you",
    )
]


def is_one_edit(first: Reading, second: Reading) -> bool:
    _, old, new = changed_span(_skeleton(first), _skeleton(second))
    return not set(old) & set(new) and len(old) + len(new) <= 4


def one_telling_edit(first: Reading, second: Reading) -> bool:
    """Whether the questions differ at one spot only, and there by more than a synonym or grammar."""
    if not is_one_edit(first, second):
        return False
    _, old, new = changed_span(_skeleton(first), _skeleton(second))
    if _without(old, "natur", "of") == _without(new, "natur", "of") and "of" in old + new:
        return False  # "the nature of time"
    changed = {*old, *new}
    return bool(changed) and not any(changed <= group for group in _INTERCHANGEABLE)


def _without(concepts: tuple[str, ...], *dropped: str) -> list[str]:
    return [concept for concept in concepts if concept not in dropped]


def _skeleton(reading: Reading) -> tuple[str, ...]:
    idle = word_set(WORDS, "idle") | word_set(WORDS, "empty")
    return tuple(word.concept for word in reading.words if word.text not in idle and word.concept != "really")
