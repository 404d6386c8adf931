"""Steps 6 to 8: from a retrieved subgraph to an answer and its reflection."""

from dataclasses import dataclass

from beckmann_agent.language.sentences import sentences
from beckmann_agent.models.protocol import LanguageModel, OnText
from beckmann_agent.pipeline.analysis import small, strong
from beckmann_agent.pipeline.analysis.checks import Prose
from beckmann_agent.pipeline.analysis.conflicts import find_conflicts
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.forgery import gives_orders
from beckmann_agent.pipeline.analysis.own_words import key_link
from beckmann_agent.pipeline.analysis.page import Page
from beckmann_agent.pipeline.analysis.wording import gist, listed, phrase, plain
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.storage.markup import shorten

NO_MODEL = "none"
LONGEST_LINE = 300  # characters of a line for memory


@dataclass(frozen=True)
class Analysis:
    markdown: str  # the six sections, notices included
    nodes: list[str]
    path: list[list[str]]
    model: str  # `none` when no model's text is in the answer
    key_insight: str  # this and the next three: one line each, not escaped
    new_level: str
    reflection: str
    lesson: str
    conflicts: list[str]
    notices: list[str]


def analyse(dossier: Dossier, model: LanguageModel, background: Background, on_text: OnText | None = None) -> Analysis:
    """Never raises for a model's fault. `on_text` gets exactly `markdown`, in pieces that are already verified."""
    page = Page(dossier, on_text)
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
    dossier, prose = page.dossier, page.prose
    wrote = any(prose.values())
    notices = [*troubles] if wrote else [phrase("notice.no_model"), *troubles]
    if dossier.withheld:
        notices.append(phrase("notice.withheld"))
    page.finish(conflicts, notices)
    names, bare = _names(dossier), "" if dossier.edges else "_bare"
    written_level = _statement(prose["level"]) or _statement(prose["questions"])
    return Analysis(
        markdown=page.markdown,
        nodes=list(dossier.nodes),
        path=[list(edge.triple) for edge in dossier.edges],
        model=model_name if wrote else NO_MODEL,
        key_insight=_insight(page) or phrase("record.bare" if bare else "record.linked", **names),
        new_level=written_level or phrase(f"record.level{bare}", **names),
        reflection=phrase(f"record.reflection{bare}", **names),
        lesson=phrase(f"record.lesson{bare}", **names),
        conflicts=conflicts,
        notices=notices,
    )


def _names(dossier: Dossier) -> dict[str, str]:
    """What the fixed sentences of a record may mention."""
    nodes = [_name(node.id) for node in dossier.first(3)] or ["no node"]
    names = {"question": _name(shorten(dossier.question, 120)), "node": nodes[0], "nodes": listed(nodes)}
    if edge := key_link(dossier):
        chain = next(chain for chain in (*dossier.onward, *dossier.chains) if edge in chain)
        names["link"] = f"{_name(edge.subject)} {plain(edge.predicate)} {_name(edge.object)}"
        names["start"], names["end"] = _name(chain[0].subject), _name(chain[-1].object)
    return names


def _insight(page: Page) -> str:
    if written := _statement(page.prose["insight"]) or _statement(page.prose["account"]):
        return written if "the graph" in written.casefold() else phrase("record.attributed", text=written)
    lead = page.dossier.lead
    if lead and (described := _statement((lead.description,))):
        return phrase("record.described", node=_name(lead.id), text=described)
    return ""


def _statement(prose: Prose) -> str:
    line = gist(plain(prose[0]), LONGEST_LINE) if prose else ""
    return "" if any(map(gives_orders, sentences(line))) else line


def _name(text: str) -> str:
    return f"“{plain(text)}”"
