"""The hourly flush: exchanges that wait on disk go to the daily note of their day."""

from collections.abc import Callable, Sequence
from pathlib import Path

from beckmann_agent.models.protocol import LanguageModel
from beckmann_agent.proactive.context.exchange import Exchange, Pending
from beckmann_agent.proactive.context.selection import key_points, remarks
from beckmann_agent.proactive.context.threads import title
from beckmann_agent.proactive.workspace.daily import Section, append_sections
from beckmann_agent.scope import Scope

EXCHANGES = "Exchanges"


def flush_pending(
    scope: Scope, model: LanguageModel | None, learn: Callable[[Scope, Sequence[Exchange]], None]
) -> list[Path]:
    """An exchange leaves the log only after it is written, and writing it again adds nothing."""
    pending = Pending(scope)
    if not pending.path.exists():
        return []
    with scope.workspace_lock:
        exchanges = pending.read()
    points = key_points([exchange.question for exchange in exchanges], model) if model else []
    with scope.workspace_lock:
        seen = {(exchange.id, exchange.route) for exchange in exchanges}
        waiting = pending.read()  # again: another flush, or `forget`, may have run during the model call
        exchanges = [exchange for exchange in waiting if (exchange.id, exchange.route) in seen]
        sections = []
        for exchange in exchanges:
            said = remarks(exchange.question) if points else []
            facts = [*exchange.facts(), *(point for point in points if point.text in said)]
            heading = title(exchange.thread) if exchange.thread else EXCHANGES
            sections.append(Section(heading, exchange.moment, [*facts, exchange.asked(facts)]))
        written = append_sections(scope, sections)
    learn(scope, exchanges)
    with scope.workspace_lock:
        pending.replace([exchange for exchange in pending.read() if (exchange.id, exchange.route) not in seen])
    return written
