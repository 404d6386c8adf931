"""ONBOARDING.md, read and edited as text. Other agents word and rewrite it freely, so only known lines are touched."""

import re
from dataclasses import dataclass
from datetime import date

NOT_STARTED, IN_PROGRESS, COMPLETE, SKIPPED = "not_started", "in_progress", "complete", "skipped"
_CORE = re.compile(r"^## +Core Questions.*?(?=^## |\Z)", re.MULTILINE | re.DOTALL | re.IGNORECASE)
_QUESTION = re.compile(
    r"^(?:\d+\. |- )?\*\*(?P<text>[^\n]+?)\*\*[^\n]*\n+(?P<answer>(?:[ \t]*>[^\n]*(?:\n|\Z))+)", re.MULTILINE
)
_UNANSWERED = re.compile(r"[_*]*(?:\[.*\]|\((?:not|un|pending|await).*\)|[—…-]*|\.\.\.)[_*]*", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    number: int  # from 1
    text: str
    answer: str


def questions(text: str) -> list[Question]:
    found = []
    for number, match in enumerate(_matches(text), 1):
        answer = " ".join(re.sub(r"^[ \t]*>", "", match["answer"], flags=re.MULTILINE).split())
        found.append(Question(number, match["text"], "" if _UNANSWERED.fullmatch(answer) else answer))
    return found


def status(text: str, field: str) -> str:
    """The first word of a status bullet. The help text lower down may name states too, so only the first counts."""
    found = _status_line(field).search(text)
    return "".join(re.findall(r"\w+", found["value"])[:1]).lower() if found else ""


def with_status(text: str, **values: str) -> str:
    for name, value in values.items():
        if found := _status_line(name.replace("_", " ")).search(text):
            text = f"{text[: found.start('value')]} {value}{text[found.end('value') :]}"
    return text


def with_answer(text: str, number: int, answer: str, source: str) -> str:
    matches = _matches(text)
    if number > len(matches):
        return text
    start, end = matches[number - 1].span("answer")
    text = f"{text[:start]}> {answer}\n{text[end:]}"
    row = re.compile(rf"^(\| *{number} *\|[^|\n]*\|) *[❌✅] *\|[^|\n]*\|", re.MULTILINE)
    return row.sub(lambda found: f"{found[1]} ✅ | {source} |", text, count=1)


def with_progress(text: str, today: date) -> str:
    listed = questions(text)
    done = sum(bool(question.answer) for question in listed)
    text = with_status(text, progress=f"{done}/{len(listed)} core questions", last_updated=str(today))
    return with_status(text, state=COMPLETE) if listed and done == len(listed) else text


def _matches(text: str) -> list[re.Match[str]]:
    core = _CORE.search(text)
    return list(_QUESTION.finditer(text, *core.span())) if core else []


def _status_line(field: str) -> re.Pattern[str]:
    name = "(?:state|status)" if field == "state" else field
    return re.compile(rf"^(?:[-*] )?(?:\*\*)?{name}(?::\*\*|\*\*:|:)(?P<value>.*)$", re.MULTILINE | re.IGNORECASE)
