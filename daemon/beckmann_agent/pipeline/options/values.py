"""The options of a question: their keys, and their values as people and Obsidian write them."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from urllib.parse import unquote

from beckmann_agent.errors import UsageError
from beckmann_agent.pipeline.question import NO_WORDS, YES_WORDS

NAMES = ("project", "persona", "thread")
OPTIONS = ("escalate", "fresh", *NAMES)
KEYS = ("question", *OPTIONS)
GUARDED = ("escalate", "persona")  # never dropped, wherever they stand
QUOTES = "\"'`“”„‟‘’‚«»‹›「」＂"
_LINK = re.compile(r"!?\[\[([^\[\]]+)\]\]|\[[^\[\]]*\]\(<?([^()<>]+)>?\)")
_AKIN = {
    "escalate": re.compile(r"(?:(?:no|dont|auto)[ _-]?)?(?:es[ck]all?[aei]\w*|(?:go[ _-]?)?deep)"),
    "persona": re.compile(r"persona[ _-]?(?:name|slug|id)"),
    "project": re.compile(r"project[ _-]?name"),
}


def folded(key: str) -> str:
    return key.strip().strip(QUOTES + "*_").lower()


def meant_key(key: str) -> str | None:
    """The key of ours that this one is, or is a near miss of."""
    near = get_close_matches(key[:40], KEYS, n=1, cutoff=0.84) if key != "personal" else []
    return next((ours for ours, pattern in _AKIN.items() if pattern.fullmatch(key)), next(iter(near), None))


def decision(value: object) -> bool | None:
    """Whether a value begins with a yes or with a no."""
    first = next(iter(re.findall(r"[^\W_]+", str(value)[:40].lower())), "")
    return True if first in YES_WORDS else False if first in (*NO_WORDS, "never", "nope", "don", "dont") else None


def refuse_repeats(keys: Sequence[str]) -> None:
    """YAML and JSON let the last one win, which could turn a no into a yes."""
    ours = [*map(folded, keys)]
    if repeated := next((key for key in KEYS if ours.count(key) > 1), None):
        raise UsageError(f"The key `{repeated}` is given more than once.", "Keep one.")


def given(written: Mapping[str, object]) -> dict[str, object]:
    """Ours that have a value. Editors add keys of their own, but `persna` must not quietly use the wrong memory."""
    filled = {folded(key): value for key, value in written.items() if value not in (None, "", [])}
    for key, value in filled.items():
        if key not in KEYS:
            _refuse_near_miss(key, value, filled)
        for inner, said in _within(value).items():
            is_ours = inner in (OPTIONS if key in ("options", "beckmann") else GUARDED)
            if is_ours and (inner not in filled or (inner == "escalate" and decision(said) != decision(filled[inner]))):
                remedy = "Give it once, on the top level, beside `question`."
                raise UsageError(f"`{inner}` stands inside `{key[:40]}`.", remedy)
    values = {key: _single(filled[key]) if key == "question" else _plain(filled[key]) for key in KEYS if key in filled}
    return {key: value for key, value in values.items() if value not in (None, "", "null", "~")}


def _refuse_near_miss(key: str, value: object, filled: Mapping[str, object]) -> None:
    """`escalation: tier 2` is another matter than ours, since it says neither yes nor no."""
    near, said = meant_key(key), decision(value)
    if near is None or (near == "escalate" and said is None):
        return
    if near not in filled:
        raise UsageError(f"The key `{key[:40]}` is not known.", f"Did you mean `{near}`?")
    if near == "escalate" and (said != key.startswith(("no", "dont"))) != decision(filled[near]):
        raise UsageError(f"`{key[:40]}` and `escalate` disagree.", "Keep only `escalate`.")


def _within(value: object) -> dict[str, object]:
    maps = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
    return {folded(str(key)): each[key] for each in maps for key in each}


def _single(value: object) -> object:
    return _single(value[0]) if isinstance(value, list) and len(value) == 1 else value


def _plain(value: object) -> object:
    if not isinstance(text := _single(value), str):
        return text
    text = text.strip().strip(QUOTES + "\u200b").strip()
    if link := _LINK.fullmatch(text):
        target = re.split(r"\\?[|#]", link[1] or unquote(link[2]))[0]
        return target.rpartition("/")[2].strip().removesuffix(".md") or text
    return text.removeprefix("#")  # a tag
