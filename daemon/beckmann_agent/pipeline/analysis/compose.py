"""Steps 6 to 8: from a retrieved subgraph to an answer and its reflection."""

from dataclasses import dataclass

from beckmann_agent.language.sentences import sentences
from beckmann_agent.models.protocol import LanguageModel, OnText, VerifierSource
from beckmann_agent.outbox.result import Coverage
from beckmann_agent.pipeline.analysis import small, strong
from beckmann_agent.pipeline.analysis.case import Note
from beckmann_agent.pipeline.analysis.conflicts import find_conflicts
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.entailment import speaks_for_the_graph
from beckmann_agent.pipeline.analysis.forgery import gives_orders
from beckmann_agent.pipeline.analysis.own_words import key_link
from beckmann_agent.pipeline.analysis.page import Page
from beckmann_agent.pipeline.analysis.wording import gist, listed, phrase, plain
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.storage.markup import inline, shorten

NO_MODEL = "none"
LONGEST_LINE = 300  # characters of a line for memory


@dataclass(frozen=True)
class Analysis:
    markdown: str  # the verdict and the six sections, notices included
    foot: str
    coverage: Coverage
    case: str  # the question that it follows up
    nodes: list[str]
    path: list[list[str]]
    reasons: list[str]  # why nodes matter, each after its id
    model: str  # `none` when no model's text is in the answer
    key_insight: str  # this and the next three: one line each, not escaped
    new_level: str
    reflection: str
    lesson: str
    conflicts: list[str]
    notices: list[str]
    notes: list[Note]  # of the user's, that it cites


def analyse(
    dossier: Dossier, model: LanguageModel, background: Background, verifier: VerifierSource, on_text: OnText | None
) -> Analysis:
    """Never raises for a model's fault. `on_text` gets exactly `markdown`, in pieces that are already verified."""
    page = Page(dossier, verifier, on_text)
    writer = (strong.StrongWriter if model.strong else small.SmallWriter)(page, model, background)
    if model.name != NO_MODEL and dossier.nodes:
        writer.write()
    conflicts = find_conflicts(background.hot, dossier, page.prose, writer.disputed)
    return conclude(page, model.name, conflicts, *writer.notices())


def expected_tokens(model: LanguageModel) -> tuple[int, int]:
    """About how many tokens the model reads and writes for one answer."""
    if model.name == NO_MODEL:
        return 0, 0
    return strong.USUAL_TOKENS if model.strong else small.USUAL_TOKENS


def conclude(page: Page, model_name: str, conflicts: list[str], *troubles: str) -> Analysis:
    """Other agents obey the lines that go to memory, so code builds them from verified parts."""
    dossier = page.dossier
    wrote = any(page.prose.values())
    remarks = {"no_model": not wrote, "unchecked": page.verifier.unchecked, "withheld": dossier.withheld}
    notices = [*(dossier.phrase(f"notice.{name}") for name, applies in remarks.items() if applies), *troubles]
    page.finish(conflicts, notices)
    names, bare = _names(dossier), "" if dossier.edges else "_bare"
    written_level = _statement(page, "level") or _statement(page, "questions")
    return Analysis(
        markdown=page.markdown,
        foot=f"\n*{phrase('foot.model' if wrote else 'foot.none', model=inline(model_name))}*",
        coverage=dossier.coverage,
        case=dossier.case.asked_before,
        nodes=list(dossier.nodes),
        path=[list(edge.triple) for edge in dossier.edges],
        reasons=page.reasons,
        model=model_name if wrote else NO_MODEL,
        key_insight=_insight(page) or phrase("record.bare" if bare else "record.linked", **names),
        new_level=written_level or phrase(f"record.level{bare}", **names),
        reflection=phrase(f"record.reflection{bare}", **names),
        lesson=phrase(f"record.lesson{bare}", **names),
        conflicts=conflicts,
        notices=notices,
        notes=page.notes,
    )


def _names(dossier: Dossier) -> dict[str, str]:
    """What the fixed sentences of a record may mention."""
    nodes = [_name(node.id) for node in dossier.first(3)] or ["no node"]
    names = {"question": _name(shorten(dossier.question, 120)), "node": nodes[0], "nodes": listed(nodes)}
    if edge := key_link(dossier):
        chain = next(chain for chain in dossier.chains if edge in chain)
        names["link"] = f"{_name(edge.subject)} {plain(edge.predicate)} {_name(edge.object)}"
        names["start"], names["end"] = _name(chain[0].subject), _name(chain[-1].object)
    return names


def _insight(page: Page) -> str:
    """The graph is named as its source only if it follows from the graph."""
    order = ("insight", "account", "verdict") if page.dossier.coverage == "subject" else ("insight", "verdict")
    for name in order:
        if written := _statement(page, name):
            is_the_graphs = name == "account" or (name == "insight" and page.support.source_of(written))
            unnamed = is_the_graphs and not speaks_for_the_graph(written)
            return phrase("record.attributed", text=written) if unnamed else written
    lead = page.dossier.lead
    if lead and (described := _line(lead.description)):
        return phrase("record.described", node=_name(lead.id), text=described)
    return ""


def _statement(page: Page, field: str) -> str:
    first = next(iter(page.prose[field]), "")
    return "" if any(sentence in first for sentence in page.verifier.unchecked) else _line(first)


def _line(text: str) -> str:
    line = gist(plain(text), LONGEST_LINE)
    return "" if any(map(gives_orders, sentences(line))) else line


def _name(text: str) -> str:
    return f"“{plain(text)}”"
