"""A persona's priority: its crisis, and its weight in USER.md, where a change touches one number or adds one item."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beckmann_agent.clock import aware
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.scope import Scope
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.records import read_record
from beckmann_agent.storage.shared.file import edit_text, read_bytes
from beckmann_agent.storage.text import plain_text

if TYPE_CHECKING:
    from yaml import Node

CRISIS_FILE = "crisis.json"
_SHAPE = "Write `personas:` as a block list whose items have `slug` and a `current_weight` from 0 to 1."


@dataclass(frozen=True)
class Listed:
    name: str
    weight: float | None  # None if what is written is no weight


def crisis_end(scope: Scope, now: datetime) -> datetime | None:
    """None without a crisis, or after it has expired."""
    until = read_record(scope.root / CRISIS_FILE, lambda fields: aware(datetime.fromisoformat(fields["until"])))
    return until if until and now < until else None


def listed_in(path: Path) -> dict[str, Listed]:
    """By exact slug."""
    try:
        return _listed(plain_text(read_bytes(path) or b""))
    except BeckmannError as error:
        raise BeckmannError(f"The personas in {path} cannot be read. {error.cause}", error.remedy) from None


def current_weight(path: Path, slug: str) -> float:
    """A persona that is not listed weighs nothing, as upstream."""
    weight = listed_in(path).get(slug, Listed(slug, 0.0)).weight
    if weight is None:
        raise BeckmannError(
            f"The weight of {slug!r} in {path} is not a number from 0 to 1.",
            f"Set it with `beckmann persona weight {slug} 0.5`.",
        )
    return weight


def checked_weight(weight: float) -> float:
    if not 0 <= weight <= 1:
        raise UsageError(f"A weight is a number from 0 to 1, and {weight:g} is not.", "Try 0.9 or 0.2.")
    return abs(round(weight, 4))


def write_weight(path: Path, slug: str, weight: float) -> None:
    listed_in(path)  # its error names the file
    edit_text(path, lambda text: _with_weight(text, slug, weight))


def _with_weight(text: str, slug: str, weight: float) -> str:
    front = front_matter.find(text)
    if front is None:
        return f"---\npersonas:\n{_item(slug, weight, '  - ')}---\n" + (text and f"\n{text}")
    before = _listed(text)
    changed = text[: front.start(1)] + _edited(front[1], slug, weight) + text[front.end(1) :]
    with suppress(BeckmannError):
        after = _listed(changed)
        others_kept = all(after.get(other) == before[other] for other in before if other != slug)
        if others_kept and slug in after and after[slug].weight == weight:
            return changed
    raise BeckmannError(f"The weight of {slug!r} cannot be written into USER.md as that is laid out.", _SHAPE)


def _listed(text: str) -> dict[str, Listed]:
    front = front_matter.find(text)
    return _read_front(front[0]) if front and "personas" in front[1] else {}


@lru_cache(maxsize=8)
def _read_front(front: str) -> dict[str, Listed]:
    items = front_matter.split(front, as_written=True)[0].get("personas") or []
    if not isinstance(items, list) and items not in ("null", "~"):
        raise BeckmannError("`personas` is not a list.", _SHAPE)
    found: dict[str, Listed] = {}
    for item in items:
        if isinstance(item, dict) and isinstance(slug := item.get("slug"), str):
            found.setdefault(slug, Listed(str(item.get("name") or slug), _weight_of(item)))
    return found


def _weight_of(item: dict[str, Any]) -> float | None:
    with suppress(ValueError, TypeError):
        if 0 <= (weight := float(item.get("current_weight") or item.get("base_weight") or 0)) <= 1:
            return weight
    return None


def _edited(block: str, slug: str, weight: float) -> str:
    """The parser says where things stand, and the text is cut there, so that comments and quotes stay."""
    import yaml

    try:
        personas = _child(yaml.compose(block, yaml.BaseLoader), "personas")
    except yaml.YAMLError:
        raise BeckmannError("The front matter of USER.md is not valid YAML.", "Mend it, and try again.") from None
    if personas is None:
        return f"{block}personas:\n{_item(slug, weight, '  - ')}"
    if not isinstance(personas.value, list) or not personas.value:
        head, rest = block[: personas.start_mark.index].rstrip(), block[personas.end_mark.index :]
        comment, _, rest = rest.partition("\n")
        return f"{head}{comment}\n{_item(slug, weight, '  - ')}{rest}"
    slugs = [(str(name.value), item) for item in personas.value if (name := _child(item, "slug"))]
    if own := next((item for name, item in slugs if name == slug), None):
        if number := _child(own, "current_weight"):
            return f"{block[: number.start_mark.index].rstrip()} {weight:.4f}{block[number.end_mark.index :]}"
        at = _line_after(block, own)
        return f"{block[:at]}{' ' * own.start_mark.column}current_weight: {weight:.4f}\n{block[at:]}"
    # Upstream matches slugs by prefix and takes the first, so `tech` has to stand before `tech-lead`.
    longer = next((item for name, item in slugs if name.startswith(slug)), None)
    at = block.rfind("\n", 0, longer.start_mark.index) + 1 if longer else _line_after(block, personas)
    return block[:at] + _item(slug, weight, " " * personas.start_mark.column + "- ") + block[at:]


def _child(node: "Node | None", key: str) -> "Node | None":
    pairs = node.value if node is not None and node.tag.endswith(":map") else ()
    return next((value for name, value in pairs if name.value == key), None)


def _line_after(block: str, node: "Node") -> int:
    """A block collection's own end lies beyond the comments that follow it, so its last value is asked."""
    while isinstance(node.value, list) and node.value and not getattr(node, "flow_style", False):
        node = node.value[-1][1] if isinstance(node.value[-1], tuple) else node.value[-1]
    return block.index("\n", node.end_mark.index - 1) + 1


def _item(slug: str, weight: float, marker: str) -> str:
    quoted, name = (json.dumps(text, ensure_ascii=False) for text in (slug, slug.replace("-", " ").title()))
    fields = [f"slug: {quoted}", f"name: {name}", f"base_weight: {weight:.4f}", f"current_weight: {weight:.4f}"]
    return marker + f"\n{' ' * len(marker)}".join(fields) + "\n"
