"""What it would help to know, and open questions that might be worth going deep on."""

import re
from collections.abc import Sequence

from beckmann_agent.language.words import key
from beckmann_agent.proactive.context.exchange import Exchange
from beckmann_agent.proactive.growth.areas import CURIOSITY, OPEN_QUESTIONS, Area, Row
from beckmann_agent.proactive.workspace.sentences import LEFT_OUT
from beckmann_agent.scope import Scope
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.text import readable_text

PUT_OFF, OPENED, ANALYSED = "Put off", "Opened by an analysis", "Analysed"
PERSON, PROJECT = "Person", "Project"
QUESTIONS_PER_PROJECT = 5
_PERSON = re.compile(
    r"\b(?:(?:meeting|call|lunch|dinner|talk(?:ed|ing)?|spoke|agreed) (?:with|to)"
    r"|(?:e-?mail|reply|message|gift) (?:to|for|from)|[Aa]sk|[Tt]ell) (?!I\b)([A-Z][a-zà-ÿ]{2,})\b"
)


def note_open_questions(scope: Scope, exchanges: Sequence[Exchange]) -> None:
    rows = []
    for exchange in exchanges:
        day = exchange.moment.date()
        if exchange.reason == "later":
            rows.append(Row(day, PUT_OFF, exchange.question))
        if exchange.route == "graph":
            rows.append(Row(day, ANALYSED, exchange.question))
        if exchange.new_question:
            rows.append(Row(day, OPENED, exchange.new_question))
    Area(scope, OPEN_QUESTIONS).add([row for row in rows if LEFT_OUT not in row.text])


def note_gaps(scope: Scope, exchanges: Sequence[Exchange]) -> None:
    """People who are named and unknown, and projects that are often asked about and have no file."""
    known = key(readable_text(scope.user_file) + readable_text(scope.hot)).split()
    rows = [
        Row(exchange.moment.date(), PERSON, f"You mentioned {name}. Who is {name} to you?")
        for exchange in exchanges
        for name in _PERSON.findall(exchange.question)
        if name.casefold() not in known
    ]
    file = scope.private / "projects.json"
    asked: dict[str, list[str]] = load_record(file).get("asked", {})
    for exchange in exchanges:
        ids = asked.setdefault(exchange.project, []) if exchange.project else None
        if ids is None or len(ids) >= QUESTIONS_PER_PROJECT or exchange.id in ids:
            continue
        ids.append(exchange.id)
        if len(ids) == QUESTIONS_PER_PROJECT and not (scope.projects / f"{exchange.project}.md").exists():
            question = f"What is the project {exchange.project} for, and what must it never do?"
            rows.append(Row(exchange.moment.date(), PROJECT, question))
    Area(scope, CURIOSITY).add(rows)
    save_record(file, {"asked": asked} if asked else {})
