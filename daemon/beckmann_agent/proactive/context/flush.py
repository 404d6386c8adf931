"""The hourly flush: exchanges that wait on disk go to the daily note of their day."""

from collections.abc import Callable, Sequence
from pathlib import Path

from beckmann_agent.models.protocol import LanguageModel
from beckmann_agent.proactive.context.exchange import Exchange, Pending
from beckmann_agent.proactive.context.selection import key_points, remarks
from beckmann_agent.proactive.context.threads import title
from beckmann_agent.proactive.workspace.daily import EXCHANGES, Section, append_sections
from beckmann_agent.scope import Scope


def flush_pending(
    scope: Scope, model: LanguageModel | None, learn: Callable[[Scope, Sequence[Exchange]], None]
) -> list[Path]:
    """An exchange leaves the log only after it is written, and writing it again adds nothing."""
    pending = Pending(scope)
    if not pending.path.exists():
        return []
    with scope.workspace_lock:
        exchanges = pending.read()
    points = key_points([part for exchange in exchanges for part in _unkept(exchange)], model) if model else []
    with scope.workspace_lock:
        seen = {(exchange.id, exchange.route) for exchange in exchanges}
        waiting = pending.read()  # again: another flush, or `forget`, may have run during the model call
        exchanges = [exchange for exchange in waiting if (exchange.id, exchange.route) in seen]
        sections = []
        for exchange in exchanges:
            said = _unkept(exchange) if points else []
            facts = exchange.facts()
            facts = [*exchange.said(facts), *facts, *exchange.in_project([p for p in points if p.text in said])]
            heading = title(exchange.thread) if exchange.thread else EXCHANGES
            sections.append(Section(heading, exchange.moment, [*facts, exchange.asked(facts)]))
        written = append_sections(scope, sections)
    learn(scope, exchanges)
    with scope.workspace_lock:
        pending.replace([exchange for exchange in pending.read() if (exchange.id, exchange.route) not in seen])
    return written


def _unkept(exchange: Exchange) -> list[str]:
    """The remarks that grammar did not know for statements, of which a model may."""
    kept = " ".join(note.text for note in exchange.said([]))
    return [remark for remark in remarks(exchange.own_words) if remark not in kept]
