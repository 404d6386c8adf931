"""A note's front matter, for search: what the note is called, and each property as a line of text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage import front_matter

_NAMING = ("title", "name", "aliases", "alias")
_ALIASES_SHOWN = 3
_FOR_PROGRAMS = (
    "date",
    "created",
    "updated",
    "modified",
    "cssclass",
    "cssclasses",
    "publish",
    "permalink",
    "id",
    "uid",
)


@dataclass(frozen=True)
class Properties:
    values: dict[str, list[str]]  # by key, in lower case
    lines: dict[str, int]  # from 1

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Properties":
        """A block that is not YAML, as a title with a colon makes it, is read line by line."""
        block = lines[: front_matter.first_body_line(lines)]
        keyed = [
            (re.match(r"""["']?([^\s:#"'-][^:="']*?)["']?\s*[:=](.*)""", line), n) for n, line in enumerate(block, 1)
        ]
        try:
            fields = front_matter.split("\n".join(block), as_written=True)[0]
        except BeckmannError:
            fields = {}
        fields = fields or {found[1]: found[2].strip(" \"'[]") for found, _ in keyed if found}
        values = {key.lower(): [*_flat(value)] for key, value in fields.items()}
        return cls(values, {found[1].lower(): number for found, number in keyed if found})

    def first(self, *keys: str) -> str:
        return next((value for key in keys for value in self.values.get(key, ())), "")

    @property
    def names(self) -> list[str]:
        return [value for key in _NAMING for value in self.values.get(key, ())]

    def with_aliases(self, title: str) -> str:
        """So that a reader of any one line knows that Greta is Margarethe."""
        aliases = [*self.values.get("aliases", ()), *self.values.get("alias", ())][:_ALIASES_SHOWN]
        return f"{title} ({', '.join(aliases)})" if aliases else title

    def as_lines(self) -> Iterator[tuple[int, str]]:
        for key, values in self.values.items():
            if values and key not in _FOR_PROGRAMS:
                shown = _as_tags(values) if key in ("tags", "tag") else values
                yield self.lines.get(key, 1), f"{key.replace('_', ' ')}: {', '.join(shown)}"


def _as_tags(values: Sequence[str]) -> list[str]:
    return [f"#{tag}" for value in values for tag in re.findall(r"[^\s,#]+", value)]


def _flat(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (f"{key} {each}" for key, inner in value.items() for each in _flat(inner))
    elif isinstance(value, list):
        yield from (each for inner in value for each in _flat(inner))
    elif text := " ".join(re.sub(r"\[\[|\]\]", "", str(value or "")).split()):
        yield text
