"""For a client that brings its own model: hand it the verified subgraph, then verify the prose that it sends back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.models.protocol import VerifierSource
from beckmann_agent.pipeline.analysis.checks import REQUIRED, fields_for
from beckmann_agent.pipeline.analysis.compose import NO_MODEL, Analysis, conclude
from beckmann_agent.pipeline.analysis.conflicts import find_conflicts
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.forgery import forges_structure
from beckmann_agent.pipeline.analysis.material import findings
from beckmann_agent.pipeline.analysis.page import Page
from beckmann_agent.pipeline.analysis.wording import plain, prompt_text
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.storage.markup import shorten


@dataclass(frozen=True)
class Brief:
    """`dataclasses.asdict` makes it JSON."""

    question: str
    category: str
    graph: str
    graph_version: str
    nodes: list[Node]
    chains: list[list[Edge]]
    findings: list[str]
    protocol: str
    fields: dict[str, str]  # what to write, by name
    required: list[str]
    coverage: str


def brief(question: str, dossier: Dossier) -> Brief:
    fields = fields_for(dossier)
    return Brief(
        question=question,
        category=dossier.category,
        graph=dossier.graph.name,
        graph_version=dossier.graph.version,
        nodes=list(dossier.nodes.values()),
        chains=dossier.chains,
        findings=findings(dossier),
        protocol=prompt_text("strong_system"),
        fields={name: field.wanted for name, field in fields.items()},
        required=[name for name in fields if name in REQUIRED],
        coverage=dossier.coverage,
    )


def from_prose(
    dossier: Dossier,
    prose: Mapping[str, str | Sequence[str] | None],
    model_name: str,
    background: Background,
    verifier: VerifierSource,
) -> Analysis:
    """The error lists every fault. A list field may be a list, or text with one item a line.

    A sentence that does not follow from the graph is dropped, with a notice: a client cannot run that check itself.
    """
    page, dropped = Page(dossier, verifier), False
    page.verifier.trusts_paraphrase = verifier() is None
    given = {name: _as_text(value) for name, value in prose.items() if value}
    faults = [f"{name} is not a field here; use {', '.join(page.fields)}" for name in given if name not in page.fields]
    for name, field in page.fields.items():
        if name in given:
            verdict = page.verifier.verify(field, given[name])
            faults += [f"{name} {fault}" for fault in verdict.faults]
            dropped |= bool(verdict.unfounded)
            page.settle(name, verdict.prose)
        elif name in REQUIRED:
            faults.append(f"{name} is missing")
    if forges_structure(model_name) or dossier.flagged(model_name):
        faults.append("the model's name is not a name")
    if faults:
        listing = "".join(f"\n- {fault}." for fault in faults)
        raise BeckmannError(f"The prose was not accepted:{listing}\n", "Correct these fields and send them all again.")
    name = shorten(plain(model_name), 80)
    conflicts = find_conflicts(background.hot, dossier, page.prose)
    notices = [dossier.phrase("notice.replaced")] * dropped
    return conclude(page, "the client's model" if name in ("", NO_MODEL) else name, conflicts, *notices)


def _as_text(value: str | Sequence[str]) -> str:
    return value if isinstance(value, str) else "\n".join(f"- {str(item).removeprefix('- ')}" for item in value)
