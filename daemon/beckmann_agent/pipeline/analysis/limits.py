"""The problem level, and the section on confidence and limits, from what the method found."""

from collections.abc import Iterator

from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.graph_sections import link
from beckmann_agent.pipeline.analysis.method import Findings
from beckmann_agent.pipeline.analysis.wording import cited, listed, named, phrase, plain
from beckmann_agent.storage.markup import code, inline, shorten


def problem_level(dossier: Dossier, findings: Findings) -> str:
    count = len(dossier.edges)
    key = "high_reversal" if findings.reversal else "high" if findings.complex else "low"
    links = f"{count or 'no'} link{'' if count == 1 else 's'}"
    return phrase(f"framing.{key}", kind=phrase(f"kind.{dossier.category}"), links=links)


def limits(dossier: Dossier, findings: Findings, unseen: str = "") -> Iterator[str]:
    graph = dossier.graph
    name, version = (inline(shorten(plain(text), 60)) for text in (graph.name, graph.version))
    yield phrase("limits.starter" if graph.starter else "limits.source", name=name, version=version)
    if not dossier.covered:
        yield phrase("limits.uncovered")
    yield phrase(f"limits.{findings.support}", weakest=_weakest(dossier))
    yield phrase("limits.reversal", link=link(findings.reversal)) if findings.reversal else phrase("limits.no_reversal")
    yield _red_flag(findings)
    if gaps := " ".join([*_gaps(dossier), unseen]).strip():
        yield phrase("limits.unseen", gaps=gaps)
    if findings.manipulation:
        yield phrase("limits.manipulation")


def _weakest(dossier: Dossier) -> str:
    for node in dossier.nodes.values():
        if node.id in dossier.linked and node.status.casefold() not in ("", "established"):
            return phrase("limits.weakest", node=code(node.id), status=named(node.status))
    return ""


def _red_flag(findings: Findings) -> str:
    if findings.suspicious:
        return phrase("limits.suspicious", node=code(findings.suspicious.id))
    if shortcut := findings.roles.get("shortcut"):
        return phrase("limits.shortcut", node=code(shortcut.id))
    return phrase("limits.no_flag")


def _gaps(dossier: Dossier) -> Iterator[str]:
    if dossier.missing_concepts:
        yield phrase("limits.missing", concepts=listed(map(named, dossier.missing_concepts[:3])))
    yield from (phrase("limits.apart", pair=cited(pair)) for pair in dossier.unlinked[:1])
    if dossier.lead:
        yield phrase("limits.blind", node=code(dossier.lead.id))
