"""What flushed exchanges add to the lists in notes/areas/: open questions, gaps, decisions, wishes and patterns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, timedelta

from beckmann_agent.language.lessons import parse_lesson
from beckmann_agent.language.words import key, overlap, term_set, terms
from beckmann_agent.meaning.grouping import same_topic
from beckmann_agent.models.protocol import EmbedderSource
from beckmann_agent.proactive.context.exchange import Exchange
from beckmann_agent.proactive.growth import areas
from beckmann_agent.proactive.growth.areas import Area, Row
from beckmann_agent.proactive.workspace.daily import DECISION
from beckmann_agent.proactive.workspace.prose import LEFT_OUT
from beckmann_agent.scope import Scope
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.text import readable_text

QUESTIONS_PER_PROJECT = 5
_PERSON = re.compile(
    r"\b(?:(?:meeting|call|lunch|dinner|talk(?:ed|ing)?|spoke|agreed) (?:with|to)"
    r"|(?:e-?mail|reply|message|gift) (?:to|for|from)|[Aa]sk|[Tt]ell) (?!I\b)([A-Z][a-zà-ÿ]{2,})\b"
)
_PASSING = re.compile(r"^\W*(?:ok\W+)?let['’]?s\b|\bfor now\b", re.IGNORECASE)
_MOST_EXAMPLES = 10
_BY_REASON = {
    "no-coverage": "A graph that covers this",
    "graph-missing": "A graph file at the configured place",
    "graph-load-failure": "A graph that loads",
    "rate-limited": "A local copy of the graph",
}
_ORDER = r"(?:^|[.!?] )(?:(?:please|can you|could you|would you),? )*"
_BY_WORDING = {
    "Sending messages": rf"{_ORDER}(?:send|e-?mail|text|call|post|tweet|publish)\b(?! (?:stack|editor|format))",
    "A calendar or bookings": rf"{_ORDER}(?:book|reserve|schedule|buy|put .{{1,40}} in my calendar)\b",
    "Running commands": rf"{_ORDER}(?:run|execute|install|deploy|restart)\b(?! (?:me )?through)",
    "Live data from the web": rf"{_ORDER}(?:search the web|browse|google|download|fetch|open https?:)"
    r"|\b(?:latest|today's) news\b|\bweather (?:today|tomorrow|in|like)\b"
    r"|\b(?:current|today's) (?:price|exchange rate)\b",
}
TIMES = 3
_WINDOW = timedelta(days=60)
_MOST_TRACKED = 300
_MOST_COMPARED = 3


def note_open_questions(scope: Scope, exchanges: Sequence[Exchange]) -> None:
    rows = []
    for exchange in exchanges:
        day = exchange.moment.date()
        if exchange.reason == "later":
            rows.append(Row(day, areas.PUT_OFF, exchange.question))
        if exchange.route == "graph":
            rows.append(Row(day, areas.ANALYSED, exchange.question))
        if exchange.new_question:
            rows.append(Row(day, areas.OPENED, exchange.new_question))
    Area(scope, areas.OPEN_QUESTIONS).add([row for row in rows if LEFT_OUT not in row.text])


def note_gaps(scope: Scope, exchanges: Sequence[Exchange]) -> None:
    """People who are named and unknown, and projects that are often asked about and have no file."""
    known = key(readable_text(scope.user_file) + readable_text(scope.hot)).split()
    rows = [
        Row(exchange.moment.date(), areas.PERSON, f"You mentioned {name}. Who is {name} to you?")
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
            rows.append(Row(exchange.moment.date(), areas.PROJECT, question))
    Area(scope, areas.CURIOSITY).add(rows)
    save_record(file, {"asked": asked} if asked else {})


def note_decisions(scope: Scope, exchanges: Sequence[Exchange]) -> None:
    """A passing "let's use a loop" is not worth a question in two weeks, unless it came with a reason."""
    rows = []
    for exchange in exchanges:
        for decision in (fact.text for fact in exchange.facts() if fact.label == DECISION):
            if len(terms(decision)) >= 2 and (not _PASSING.search(decision) or "because" in decision):
                rows.append(Row(exchange.moment.date(), areas.DECIDED, decision))
    Area(scope, areas.OUTCOMES).add(rows)


def note_wishes(scope: Scope, exchanges: Sequence[Exchange]) -> None:
    """What the user wanted and could not have."""
    area = Area(scope, areas.WISHLIST)
    counts = Counter(row.label for row in area.rows())
    rows = []
    for exchange in exchanges:
        if (wish := _wish(exchange)) and counts[wish] < _MOST_EXAMPLES:
            counts[wish] += 1
            rows.append(Row(exchange.moment.date(), wish, exchange.question))
    area.add(rows)


def _wish(exchange: Exchange) -> str:
    if exchange.reason in _BY_REASON:
        return _BY_REASON[exchange.reason]
    wanted = (wish for wish, wording in _BY_WORDING.items() if re.search(wording, exchange.question, re.IGNORECASE))
    return next(wanted, "A language model" if exchange.unaided and "?" in exchange.question else "")


@dataclass
class _Request:
    text: str
    times: dict[str, str]  # the day of each exchange, by its id
    noted: bool = False


def note_patterns(scope: Scope, exchanges: Sequence[Exchange], embedder: EmbedderSource) -> None:
    """Requests that keep coming back."""
    asked = [exchange for exchange in exchanges[-_MOST_TRACKED:] if _is_request(exchange)]
    if not asked:
        return
    file = scope.private / "requests.json"
    tracked = [_Request(**fields) for fields in load_record(file).get("requests", ())]
    rows = []
    for exchange in asked:
        text, day = shorten(exchange.asked(exchange.facts()).text, 300), exchange.moment.date()
        related = [request for request in tracked if term_set(request.text) & term_set(text)]
        related.sort(key=lambda request: -overlap(term_set(request.text), term_set(text)))
        alike = (request for request in related[:_MOST_COMPARED] if same_topic(request.text, text, embedder()))
        request = next(alike, _Request(text, {}))
        tracked = [*(other for other in tracked if other is not request), request]
        if not request.noted:
            recent = {id_: when for id_, when in request.times.items() if day - date.fromisoformat(when) <= _WINDOW}
            request.times = recent | {exchange.id: str(day)}
            if len(request.times) >= TIMES:
                request.noted = True
                rows.append(Row(day, f"Asked {TIMES} times ({', '.join(request.times.values())})", request.text))
    Area(scope, areas.PATTERNS).add(rows)
    save_record(file, {"requests": [asdict(request) for request in tracked[-_MOST_TRACKED:]]})


def _is_request(exchange: Exchange) -> bool:
    """Not a deep question, a lesson, a bare statement, or a follow-up that means nothing outside its thread."""
    text = exchange.question
    if exchange.route != "standard" or exchange.reason not in (None, "no-trigger") or LEFT_OUT in text:
        return False
    enough = len(term_set(text[:300])) >= (4 if exchange.thread else 2)
    return enough and parse_lesson(text) is None and bool(exchange.asked(exchange.facts()).text)
