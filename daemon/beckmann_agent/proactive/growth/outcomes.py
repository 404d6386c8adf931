"""Decisions, how they turned out, and the lesson in that."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from beckmann_agent.language.words import terms
from beckmann_agent.proactive.context.exchange import Exchange
from beckmann_agent.proactive.growth.areas import OUTCOMES, Area, Row
from beckmann_agent.proactive.workspace.daily import DECISION
from beckmann_agent.proactive.workspace.sentences import sentences
from beckmann_agent.scope import Scope
from beckmann_agent.storage.markup import shorten

DECIDED, OUTCOME = "Decided", "Outcome"
FOLLOW_UP_AFTER = timedelta(days=14)
_PASSING = re.compile(r"^\W*(?:ok\W+)?let['’]?s\b|\bfor now\b", re.IGNORECASE)
_LESSON = re.compile(
    r"\b(?:next time|lesson|learn(?:ed|t)|in (?:the )?future|from now on|should(?:n't| not)? have|always|never)\b", re.I
)


def note_decisions(scope: Scope, exchanges: Sequence[Exchange]) -> None:
    Area(scope, OUTCOMES).add(
        [
            Row(exchange.moment.date(), DECIDED, fact.text)
            for exchange in exchanges
            for fact in exchange.facts()
            if fact.label == DECISION and _is_significant(fact.text)
        ]
    )


def record_outcome(scope: Scope, decision: str, reply: str, today: date) -> str:
    """Note the reply, and return the lesson to propose."""
    Area(scope, OUTCOMES).add([Row(today, OUTCOME, f"“{shorten(decision, 120)}” {reply}")])
    return lesson_from(decision, reply)


def lesson_from(decision: str, reply: str) -> str:
    """In the user's own words: the sentences that draw a lesson, else the whole reply."""
    drawn = " ".join(filter(_LESSON.search, sentences(reply))) or reply
    return f"{shorten(drawn, 300)} (after “{shorten(decision, 120)}”)"


def _is_significant(decision: str) -> bool:
    """A passing "let's use a loop" is not worth a question in two weeks, unless it came with a reason."""
    return len(terms(decision)) >= 2 and (not _PASSING.search(decision) or "because" in decision)
