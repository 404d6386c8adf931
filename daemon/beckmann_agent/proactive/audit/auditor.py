"""The audit of memory, notes, the graph and the set-up, and clearing a finding."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.model import Graph
from beckmann_agent.memory.passages import passages
from beckmann_agent.proactive.audit import exposure
from beckmann_agent.proactive.audit.findings import Finding
from beckmann_agent.scope import Scope
from beckmann_agent.screening.flags import Flagged, SavedFlags
from beckmann_agent.screening.scan import Flag, scan
from beckmann_agent.screening.screen import Screen
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.search.records import Source
from beckmann_agent.settings import Settings
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.markup import code, without_blobs
from beckmann_agent.storage.shared.file import append_text
from beckmann_agent.storage.templates import fill
from beckmann_agent.storage.text import readable_text

_REMEDIES = {
    "injection": "It stays out of prompts; delete it unless you wrote it.",
    "hidden-characters": "It stays out of prompts; retype it.",
    "secret": "It stays out of prompts; remove it and replace the secret.",
}


@dataclass(frozen=True)
class Auditor:
    settings: Settings
    main: Scope
    screen: Screen
    documents: Callable[[], Iterable[Path]]  # the files that are only read
    index: SearchIndex

    def findings(self, graph: Graph | None) -> list[Finding]:
        """Those that the user has not cleared."""
        cleared = self.screen.cleared()
        files, found = self._own_files(), self.flags()
        with_secrets = [Path(each.file) for each in found if each.kind == "secret" and each.id not in cleared]
        found += _in_graph(graph) if graph else []
        found += exposure.loose_permissions(self.settings, files, with_secrets)
        found += exposure.keys_without_tls(self.settings)
        return [finding for finding in found if finding.id not in cleared]

    def flags(self) -> list[Finding]:
        """In the notes, cleared or not. A document is scanned as prompts would see it."""
        if documents := [*self.documents()]:
            self.index.read()
        scans: dict[Path, Callable[[Path], Iterable[Flagged]]] = dict.fromkeys(self._own_files(), _in_file)
        scans |= dict.fromkeys(documents, self._in_document)
        found = SavedFlags(self.settings.state_dir).update(scans)
        return [Finding(id_, kind, file, line, detail, _REMEDIES[kind]) for file, (id_, line, kind, detail) in found]

    def _own_files(self) -> list[Path]:
        folders = (folder for scope in self.main.reach for folder in scope.folders.items())
        return list(dict.fromkeys(path for folder, deep in folders for path in markdown_files(folder, deep=deep)))

    def _in_document(self, path: Path) -> Iterator[Flagged]:
        for line, text in self.index.entries(path):
            yield from (Flagged(flag.id, line, flag.sign.kind, flag.sign.detail) for flag in scan(text))

    def clear(self, finding_id: str, graph: Graph | None, now: datetime) -> Finding | None:
        """Returns the finding, or None if it had been cleared before."""
        wanted = finding_id.strip().lower()
        if wanted in self.screen.cleared():
            return None
        found = [finding for finding in self.findings(graph) if finding.id == wanted]
        if not found:
            raise BeckmannError(
                f"The audit has no finding {wanted[:40]!r}.", "Run `beckmann audit` for the current ids."
            )
        ids = dict.fromkeys([wanted, *(other for finding in found for other in _ids_as_entry(finding, found))])
        line = f"- {' '.join(ids)} ({found[0].kind}) {code(found[0].place)}, cleared {now.date()}"
        append_text(self.screen.cleared_file, line, header=fill("proactive/templates/cleared.md") + "\n")
        return found[0]


def _in_file(path: Path) -> Iterable[Flagged]:
    flags = scan(without_blobs(readable_text(path, quiet=True)))
    return (Flagged(flag.id, flag.line, flag.sign.kind, flag.sign.detail) for flag in flags)


def _ids_as_entry(finding: Finding, same: list[Finding]) -> list[str]:
    """Prompts see an entry without its tags and markup, which gives the same flag another id."""
    if not finding.line or not finding.file.lower().endswith(".md"):
        return []
    above = [passage for passage in passages(Source(Path(finding.file), "warm")) if passage.line <= finding.line]
    flags = scan(above[-1].text) if above else []
    details = {other.detail for other in same}
    ids = {flag.id for flag in flags}
    return list(ids) if len(ids) == 1 and all(flag.sign.detail in details for flag in flags) else []


def _in_graph(graph: Graph) -> list[Finding]:
    flagged = [(text, flag) for text in dict.fromkeys(_graph_texts(graph)) for flag in scan(text)]
    location = Path(graph.location)
    files = sorted(location.glob("*.json")) if location.is_dir() else [location]  # a graph may come in parts
    files = markdown_files(location) if graph.of_notes else files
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
