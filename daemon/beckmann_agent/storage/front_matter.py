"""YAML front matter, read within bounds and written so that values stay values."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from beckmann_agent.errors import BeckmannError

MAX_DEPTH = 8
MAX_ITEMS = 4000  # the parser is pure Python, and would take seconds over a long list
_OPENING = re.compile(r"\s*---[ \t]*\n")
_BLOCK = re.compile(_OPENING.pattern + r"(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_YAML_KEY = re.compile(r"""\s*["']?\w[\w .-]*["']?\s*[:=]""")
_PLAIN = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][a-z0-9_-]*", re.IGNORECASE)
_UNPRINTABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class FrontMatterError(BeckmannError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Write `key: value` lines between two `---` lines, and quote values with a colon.")


def find(text: str) -> re.Match[str] | None:
    """The whole block at the start of a text with `\\n` line ends; group 1 is its YAML."""
    return _BLOCK.match(text)


def body_start(text: str) -> int:
    """Where the text after the block starts, whether or not its YAML is valid."""
    return found.end() if (found := find(text)) else 0


def first_body_line(lines: Sequence[str]) -> int:
    """The first line after the front matter. A malformed or unclosed block counts too, so that it is left alone."""
    if not lines or lines[0].rstrip() not in ("---", "+++"):
        return 0
    keyed = len(lines) > 1 and bool(_YAML_KEY.match(lines[1]))
    first_gap = 0
    for number, line in enumerate(lines[1:], 1):
        if line.rstrip() in (lines[0].rstrip(), "..."):
            return number + 1
        if not line.strip():
            first_gap = first_gap or number
        if first_gap and (not keyed or line.startswith(("# ", "## ", "- "))):
            break
    if not keyed:
        return 0
    return next((number for number, line in enumerate(lines[1:], 1) if not _YAML_KEY.match(line)), len(lines))


def split(text: str, *, as_written: bool = False) -> tuple[dict[str, Any], str]:
    """The keys and the body. `as_written` keeps `no` or `007` a string."""
    if found := find(text):
        return _load(found[1], text.count("\n", 0, found.start(1)) + 1, as_written), text[found.end() :]
    if _OPENING.match(text):
        raise FrontMatterError("The front matter has no closing `---` line.")
    return {}, text


def render(fields: Mapping[str, object]) -> str:
    """A front matter block with one line per key. Values are anything that JSON can hold."""
    return "---\n" + "".join(f"{key}: {scalar(value)}\n" for key, value in fields.items()) + "---\n"


def scalar(value: object) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def _load(block: str, first_line: int, as_written: bool) -> dict[str, Any]:
    import yaml

    # libyaml, where there is one, is ten times as fast. It recurses, so the depth is checked before loading.
    literal, typed = (getattr(yaml, f"C{name}", getattr(yaml, name)) for name in ("BaseLoader", "SafeLoader"))
    try:
        depth = 0
        for number, event in enumerate(yaml.parse(block, literal)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent):
                raise FrontMatterError("The front matter uses a YAML alias, which is not allowed.")
            if depth > MAX_DEPTH:
                raise FrontMatterError(f"The front matter is nested more than {MAX_DEPTH} levels deep.")
            if number > MAX_ITEMS:
                raise FrontMatterError(f"The front matter has more than {MAX_ITEMS:,} keys and values.")
        fields = yaml.load(block, literal if as_written else typed)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" on line {first_line + mark.line}" if mark else ""
        problem = getattr(error, "problem", None) or "it cannot be read"
        raise FrontMatterError(f"The front matter is not valid YAML{place}: {problem}.") from None
    if fields is not None and not isinstance(fields, dict):
        raise FrontMatterError("The front matter is not a list of `key: value` lines.")
    return {str(key): value for key, value in (fields or {}).items()}
