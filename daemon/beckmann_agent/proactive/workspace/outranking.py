"""Whether a newer note, anywhere that search reaches, gives another value for an entry's matter."""

from collections.abc import Callable
from pathlib import Path

from beckmann_agent.memory.markdown.entries import Entry, statement
from beckmann_agent.proactive.workspace.evidence import evidence
from beckmann_agent.scope import Scope
from beckmann_agent.search.index import SearchIndex

_COMPARED = 10


def is_outranked(
    entry: Entry, path: Path, scope: Scope, index: SearchIndex, differ: Callable[[str, str], bool]
) -> bool:
    text = statement(entry.text)
    later = (
        hit for hit in index.search(text, scope, limit=_COMPARED) if hit.file == str(path) and hit.line > entry.line
    )
    return any(differ(text, said) for hit in later if (said := evidence(hit)))
