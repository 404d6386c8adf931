"""The pages in outbox/suggestions/, and reading the user's decision back from one."""

import re
from datetime import date
from itertools import takewhile

from beckmann_agent.outbox.ticks import box, read_box, ticked
from beckmann_agent.proactive.suggestions.ideas import Idea
from beckmann_agent.proactive.suggestions.ledger import ACCEPTED, DISMISSED, MUTED, Suggestion
from beckmann_agent.proactive.workspace.prose import unescaped
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.markup import code, inline, quote
from beckmann_agent.storage.templates import fill

ASKS_FOR_A_REPLY = ("follow-up", "curious")
_CHOICES = {"no more": MUTED, "dismiss": DISMISSED, "accept": ACCEPTED}  # when ticks disagree, the quieter wins
WORDS = {"yes": ACCEPTED, "accept": ACCEPTED, "ok": ACCEPTED, "no": DISMISSED, "dismiss": DISMISSED}
LABELS = re.compile(r"(?:accept:.*|accept|dismiss|no more like this)(?!\w)", re.IGNORECASE)


def page(name: str, idea: Idea, today: date) -> str:
    ahead = (idea.day - today).days
    body = fill(
        f"proactive/templates/suggestions/{idea.kind}.md",
        name=name,
        subject=quote(unescaped(idea.subject)),
        day=f"{idea.day:%A} {idea.day}",
        weekday=f"{idea.day:%A}",
        when=("today", "tomorrow")[ahead] if ahead in (0, 1) else f"in {ahead} days",
        detail=inline(idea.detail),
        evidence=code(f"{idea.file}:{idea.line}"),
    )
    return front_matter.render({"kind": idea.kind, "created": str(today)}) + "\n" + body


def lesson_page(suggestion: Suggestion, reply: str) -> str:
    values = {"subject": unescaped(suggestion.subject), "reply": reply, "lesson": unescaped(suggestion.lesson)}
    body = fill("proactive/templates/suggestions/lesson.md", **{name: quote(text) for name, text in values.items()})
    return front_matter.render({"kind": "lesson", "created": suggestion.made}) + "\n" + body


def decision(text: str) -> str:
    """Empty while nothing is ticked."""
    return _decision(ticked(text))


def decides(label: str) -> bool:
    return bool(_decision([label]))


def _decision(labels: list[str]) -> str:
    labels = [label.lower() for label in labels]
    return next((status for start, status in _CHOICES.items() if any(label.startswith(start) for label in labels)), "")


def written_reply(text: str) -> str:
    lines = text.partition("\n## Your reply\n")[2].split("\n")
    return "\n".join(takewhile(lambda line: not _our_label(line), lines)).strip()


def with_tick(text: str, status: str) -> str:
    """The page with that box ticked and no other."""
    label = next(start for start, meant in _CHOICES.items() if meant == status)
    emptied = "\n".join(box(ours) if (ours := _our_label(line)) else line for line in text.split("\n"))
    return emptied.replace(f"\n- [ ] {label}", f"\n- [x] {label}", 1)


def _our_label(line: str) -> str:
    found = read_box(line)
    return found.label if found and LABELS.match(found.label) else ""
