"""The whole audit, and clearing a finding."""

from datetime import date
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.model import Graph
from beckmann_agent.memory.passages import passages
from beckmann_agent.proactive.audit import exposure, texts
from beckmann_agent.proactive.audit.findings import Finding
from beckmann_agent.scope import Scope
from beckmann_agent.screening.scan import scan
from beckmann_agent.screening.screen import Screen
from beckmann_agent.search.records import Source
from beckmann_agent.settings import Settings
from beckmann_agent.storage.markup import code
from beckmann_agent.storage.shared.file import append_text
from beckmann_agent.storage.templates import fill


def audit(settings: Settings, screen: Screen, graph: Graph | None) -> list[Finding]:
    """The findings that the user has not cleared."""
    cleared = screen.cleared()
    files = texts.audited_files(Scope.of(settings))
    found = [finding for path in files for finding in texts.in_file(path) if finding.id not in cleared]
    with_secrets = [Path(finding.file) for finding in found if finding.kind == "secret"]
    found += texts.in_graph(graph) if graph else []
    found += [*exposure.loose_permissions(settings, files, with_secrets), *exposure.keys_without_tls(settings)]
    return [finding for finding in found if finding.id not in cleared]


def clear(finding_id: str, settings: Settings, screen: Screen, graph: Graph | None, today: date) -> Finding | None:
    """Returns the finding, or None if it had been cleared before."""
    finding_id = finding_id.strip().lower()
    if finding_id in screen.cleared():
        return None
    found = [finding for finding in audit(settings, screen, graph) if finding.id == finding_id]
    if not found:
        raise BeckmannError(
            f"The audit has no finding {finding_id[:40]!r}.", "Run `beckmann audit` for the current ids."
        )
    ids = dict.fromkeys([finding_id, *(other for finding in found for other in _ids_as_entry(finding, found))])
    line = f"- {' '.join(ids)} ({found[0].kind}) {code(found[0].place)}, cleared {today}"
    append_text(screen.cleared_file, line, header=fill("proactive/templates/cleared.md") + "\n")
    return found[0]


def _ids_as_entry(finding: Finding, same: list[Finding]) -> list[str]:
    """Prompts see an entry without its tags and markup, which gives the same flag another id."""
    if not finding.line or not finding.file.lower().endswith(".md"):
        return []
    above = [passage for passage in passages(Source(Path(finding.file), "warm")) if passage.line <= finding.line]
    flags = scan(above[-1].text) if above else []
    details = {other.detail for other in same}
    ids = {flag.id for flag in flags}
    return list(ids) if len(ids) == 1 and all(flag.sign.detail in details for flag in flags) else []
