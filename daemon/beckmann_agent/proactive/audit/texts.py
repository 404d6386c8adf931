"""Injected instructions, hidden characters and secrets in memory, notes and the graph."""

import json
from collections.abc import Iterator
from pathlib import Path

from beckmann_agent.graph.model import Graph
from beckmann_agent.proactive.audit.findings import Finding
from beckmann_agent.scope import Scope
from beckmann_agent.screening.scan import Flag, scan
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.text import readable_text

_REMEDIES = {
    "injection": "It stays out of prompts; delete it unless you wrote it.",
    "hidden-characters": "It stays out of prompts; retype it.",
    "secret": "It stays out of prompts; remove it and replace the secret.",
}


def audited_files(main: Scope) -> list[Path]:
    folders = (folder for scope in main.reach for folder in scope.folders.items())
    return list(dict.fromkeys(path for folder, deep in folders for path in markdown_files(folder, deep=deep)))


def in_file(path: Path) -> list[Finding]:
    return [_finding(flag, str(path), flag.line) for flag in scan(readable_text(path))]


def in_graph(graph: Graph) -> list[Finding]:
    flagged = [(text, flag) for text in dict.fromkeys(_graph_texts(graph)) for flag in scan(text)]
    location = Path(graph.location)
    files = sorted(location.glob("*.json")) if location.is_dir() else [location]  # a graph may come in parts
    sources = {str(path): readable_text(path) for path in files} if flagged and "://" not in graph.location else {}
    findings = []
    for text, flag in flagged:
        lines = ((file, _line_of(text.split("\n")[flag.line - 1], source)) for file, source in sources.items())
        findings.append(_finding(flag, *next((place for place in lines if place[1]), (graph.location, 0))))
    return findings


def _graph_texts(graph: Graph) -> Iterator[str]:
    for node in graph.nodes.values():
        yield from (node.id, node.type, node.description, node.status, node.notes)
    for edge in graph.edges:
        yield from (edge.predicate, edge.description, edge.status)


def _line_of(text: str, source: str) -> int:
    """The loader may have joined several records' text, so an end or a start of it is enough."""
    for part in (text, text[-40:], text[:40]):
        for ascii_only in (False, True):
            if (position := source.find(json.dumps(part, ensure_ascii=ascii_only)[1:-1])) >= 0:
                return source.count("\n", 0, position) + 1
    return 0


def _finding(flag: Flag, file: str, line: int) -> Finding:
    return Finding(flag.id, flag.sign.kind, file, line, flag.sign.detail, _REMEDIES[flag.sign.kind])
