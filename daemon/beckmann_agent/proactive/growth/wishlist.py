"""What the user wanted and could not have."""

import re
from collections import Counter
from collections.abc import Sequence

from beckmann_agent.proactive.context.exchange import Exchange
from beckmann_agent.proactive.growth.areas import WISHLIST, Area, Row
from beckmann_agent.scope import Scope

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


def note_wishes(scope: Scope, exchanges: Sequence[Exchange]) -> None:
    wishes = [
        Row(exchange.moment.date(), wish, exchange.question) for exchange in exchanges if (wish := _wish(exchange))
    ]
    if not wishes:
        return
    area = Area(scope, WISHLIST)
    counts = Counter(row.label for row in area.rows())
    rows = []
    for row in wishes:
        counts[row.label] += 1
        if counts[row.label] <= _MOST_EXAMPLES:
            rows.append(row)
    area.add(rows)


def _wish(exchange: Exchange) -> str:
    if exchange.reason in _BY_REASON:
        return _BY_REASON[exchange.reason]
    wanted = (wish for wish, wording in _BY_WORDING.items() if re.search(wording, exchange.question, re.IGNORECASE))
    return next(wanted, "A language model" if exchange.unaided and "?" in exchange.question else "")
