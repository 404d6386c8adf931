"""Requests that keep coming back."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, timedelta

from beckmann_agent.language.lessons import parse_lesson
from beckmann_agent.language.words import overlap, term_set
from beckmann_agent.meaning.grouping import same_topic
from beckmann_agent.models.protocol import EmbedderSource
from beckmann_agent.proactive.context.exchange import Exchange
from beckmann_agent.proactive.growth.areas import PATTERNS, Area, Row
from beckmann_agent.proactive.workspace.sentences import LEFT_OUT
from beckmann_agent.scope import Scope
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.records import load_record, save_record

TIMES = 3
_WINDOW = timedelta(days=60)
_MOST_TRACKED = 300
_MOST_COMPARED = 3


@dataclass
class _Request:
    text: str
    times: dict[str, str]  # the day of each exchange, by its id
    noted: bool = False


def note_patterns(scope: Scope, exchanges: Sequence[Exchange], embedder: EmbedderSource) -> None:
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
        request = next(
            (r for r in related[:_MOST_COMPARED] if same_topic(r.text, text, embedder())), _Request(text, {})
        )
        tracked = [*(other for other in tracked if other is not request), request]
        if not request.noted:
            recent = {id_: when for id_, when in request.times.items() if day - date.fromisoformat(when) <= _WINDOW}
            request.times = recent | {exchange.id: str(day)}
            if len(request.times) >= TIMES:
                request.noted = True
                rows.append(Row(day, f"Asked {TIMES} times ({', '.join(request.times.values())})", request.text))
    Area(scope, PATTERNS).add(rows)
    save_record(file, {"requests": [asdict(request) for request in tracked[-_MOST_TRACKED:]]})


def _is_request(exchange: Exchange) -> bool:
    """Not a deep question, a lesson, a bare statement, or a follow-up that means nothing outside its thread."""
    text = exchange.question
    if exchange.route != "standard" or exchange.reason not in (None, "no-trigger") or LEFT_OUT in text:
        return False
    enough = len(term_set(text[:300])) >= (4 if exchange.thread else 2)
    return enough and parse_lesson(text) is None and bool(exchange.asked(exchange.facts()).text)
