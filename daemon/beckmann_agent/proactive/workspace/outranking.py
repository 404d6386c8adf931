"""Whether a newer note, anywhere that search reaches, gives another value for an entry's matter."""

from collections.abc import Callable
from pathlib import Path

from beckmann_agent.language.words import key
from beckmann_agent.memory.markdown.entries import Entry, statement
from beckmann_agent.proactive.workspace.evidence import evidence
from beckmann_agent.scope import Scope
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.search.recency import may_overtake

_COMPARED = 12


def is_outranked(
    entry: Entry, path: Path, scope: Scope, index: SearchIndex, differ: Callable[[str, str], bool]
) -> bool:
    """A block moves whole, so one stale bullet holds it back.

    In doubt it is: a promotion that is missed costs little, and other agents obey a stale line in hot memory.
    """
    return any(_part_is_outranked(part, path, scope, index, differ) for part in entry.children or (entry,))


def _part_is_outranked(
    entry: Entry, path: Path, scope: Scope, index: SearchIndex, differ: Callable[[str, str], bool]
) -> bool:
    text = statement(entry.text)
    hits = index.search(text, scope, limit=_COMPARED)
    own = next((hit for hit in hits if hit.file == str(path) and hit.line - 1 in entry.span), None)
    if own is None:  # the same words stand in another file too
        own = next((hit for hit in hits if key(statement(hit.text)) == key(text)), None)
    rivals = (hit for hit in hits if own and may_overtake(hit, own))
    return any(differ(text, said) for hit in rivals if (said := evidence(hit)))
