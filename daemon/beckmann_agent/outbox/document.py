"""A result as one Markdown file: short front matter, the answer, ticks, and the rest of the record in a comment."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, fields
from hashlib import sha256
from pathlib import Path
from typing import Any, get_args

from beckmann_agent.errors import BeckmannError
from beckmann_agent.outbox.result import Result, Route
from beckmann_agent.outbox.ticks import box, ticked
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.markup import inline, shorten

FORMAT = 1
LONGEST_SHOWN_QUESTION = 2000
_SHOWN = ("id", "question", "route", "category", "project", "persona", "thread")
_RULE = "\n\n---\n\n"
_RECORD = re.compile(r"^<!-- beckmann (\{.*\}) -->[ \t]*$", re.MULTILINE)
_FEET: dict[Route, tuple[str, tuple[str, ...]]] = {
    "offer": ("Tick one and save.", ("yes", "no", "maybe later")),
    "standard": ("Tick and save: *go deep* uses the graph, *redo* tries again.", ("go deep", "redo", "wrong")),
    "graph": ("Tick and save: *redo* analyses afresh, *wrong* withdraws this analysis.", ("redo", "wrong")),
    "memory": (
        "Tick and save: *go deep* or *redo* analyses afresh with the graph, *wrong* withdraws this analysis.",
        ("go deep", "redo", "wrong"),
    ),
}
_REUSE = "use that analysis"
OFFER_LABELS, ANSWER_LABELS = (*_FEET["offer"][1], _REUSE), _FEET["standard"][1]
_FOOT_STARTS = (r"(?m)^(?:Tick (?:one )?and save|To follow up, write to)", r"(?m)^(?:[-*_] ?){3,}$")


@dataclass(frozen=True)
class Document:
    result: Result
    base: str  # the name without its number, from which later answers are named
    fresh: bool = False  # an offer's question asked to skip reuse
    ticks: tuple[str, ...] = ()
    annotated: bool = False  # someone wrote more in the file than a tick
    earlier: str = ""  # the exchange that its question follows up
    follows: str | None = None  # that exchange's analysis
    foot: str = ""  # the file with all above its boxes blanked, so that the lines keep their numbers


def render(
    result: Result,
    *,
    base: str,
    fresh: bool = False,
    earlier: str = "",
    follows: str | None = None,
    aside: str = "",
    ticks: bool = True,
) -> str:
    record = {key: value for key, value in result.as_dict().items() if value not in (None, [])}
    shown = {key: record.pop(key) for key in _SHOWN if key in record}
    if len(result.question) > LONGEST_SHOWN_QUESTION:
        shown["question"], record["question"] = shorten(result.question, 200), result.question
    hint, choices = _FEET[result.route] if ticks else ("", ())
    if result.route != "offer":
        hint += f" To follow up, write to {inline(f'inbox/{result.name}.reply')}."
    elif result.analysis:
        choices += (_REUSE,)
    foot = "\n\n".join(filter(None, (hint.strip(), "\n".join(map(box, choices)), aside.strip())))
    body = f"\n{record.pop('answer').strip()}{_RULE}{foot}\n\n"
    record |= {"format": FORMAT, "base": base, "fresh": fresh, "digest": _digest(body)}
    record |= {key: value for key, value in (("earlier", earlier), ("follows", follows)) if value}
    return f"{front_matter.render(shown)}{body}<!-- beckmann {_comment_safe(record)} -->\n"


def render_error(error_id: str, subject: str, error: BeckmannError, outcome: str) -> str:
    head = front_matter.render({"id": error_id, "file": subject})
    remedy = error.remedy or "Try again; `beckmann doctor` checks the set-up."
    return (
        f"{head}\n# {inline(subject)} could not be used\n\n**Cause:** {inline(error.cause)}\n\n"
        f"**Remedy:** {inline(remedy)}\n\n{inline(outcome)}\n"
    )


def parse(text: str, name: str) -> Document:
    """Read a result file, also after an editor has reformatted it or dropped the comment."""
    shown, body = front_matter.split(text, as_written=True)
    if not all(isinstance(shown.get(key), str) for key in _SHOWN[:4]) or shown["route"] not in get_args(Route):
        raise BeckmannError(f"The front matter of {name!r} is gone or damaged.", "Ask the question again.")
    record: dict[str, Any] = {}
    before = outside = body
    if found := next(reversed(list(_RECORD.finditer(body))), None):
        with suppress(ValueError, RecursionError):
            record = json.loads(found[1])
        before = body[: found.start()]
        outside = before + body[found.end() :]
    values = {"confidence": "low"} | {key: str(shown[key]) for key in _SHOWN if shown.get(key)} | record
    values |= {"answer": (before.rpartition(_RULE)[0] or before).strip(), "name": name}
    known: dict[str, Any] = {field.name: values[field.name] for field in fields(Result) if field.name in values}
    start = _foot_start(outside)
    above, foot = outside[:start], outside[start:]
    return Document(
        Result(**known),
        base=Path(str(record.get("base", ""))).name or name,
        fresh=bool(record.get("fresh")),
        ticks=(*ticked(above, exact=True), *ticked(foot)),  # a model can write `[✓] go deep`
        annotated=record.get("digest") != _digest(outside),
        earlier=str(record.get("earlier", "")),
        follows=Path(str(record.get("follows", ""))).name or None,
        foot="\n" * text.count("\n", 0, len(text) - len(body) + start) + foot,
    )


def _foot_start(body: str) -> int:
    """At our hint, or else at the rule above it."""
    return next((found[-1].start() for start in _FOOT_STARTS if (found := [*re.finditer(start, body)])), 0)


def _comment_safe(record: dict[str, Any]) -> str:
    text = json.dumps(record, ensure_ascii=False)
    return re.sub(r"[<>`\x7f-\x9f\u2028\u2029]|-(?=-)", lambda found: f"\\u{ord(found[0]):04x}", text)


def _digest(body: str) -> str:
    """Of the words alone, so that ticks, line ends and bullet marks do not count as writing."""
    words = re.findall(r"\w+", re.sub(r"\[\s*+\S?\s*+\]", "", body))
    return sha256(" ".join(words).encode()).hexdigest()[:12]
