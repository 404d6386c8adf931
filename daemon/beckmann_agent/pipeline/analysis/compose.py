"""Steps 6 to 8: from a retrieved subgraph to an answer and its reflection."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from beckmann_agent.graph.finding.retrieval import Retrieval
from beckmann_agent.graph.model import Graph
from beckmann_agent.models.protocol import LanguageModel, OnText
from beckmann_agent.pipeline.analysis import small, strong
from beckmann_agent.pipeline.analysis.attempt import Attempt
from beckmann_agent.pipeline.analysis.checks import Verifier
from beckmann_agent.pipeline.analysis.conflicts import find_conflicts
from beckmann_agent.pipeline.analysis.dossier import Flagged, gather
from beckmann_agent.pipeline.analysis.page import Page
from beckmann_agent.pipeline.analysis.reflection import reflect
from beckmann_agent.pipeline.analysis.text import plain
from beckmann_agent.pipeline.analysis.wording import listed, phrase
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.storage.markup import shorten

NO_MODEL = "none"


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
    new_questions: list[str]  # Markdown
    conflicts: list[str]
    notices: list[str]


def analyse(
    question: str,
    category: str,
    graph: Graph,
    retrieval: Retrieval,
    model: LanguageModel,
    *,
    background: Background,
    flagged: Flagged,
    on_text: OnText | None = None,
) -> Analysis:
    """Never raises for a model's fault. `on_text` gets exactly `markdown`, in pieces that are already verified."""
    dossier = gather(question, category, graph, retrieval, flagged)
    page = Page(dossier, on_text)
    attempt = Attempt(model)
    if model.name != NO_MODEL and dossier.nodes:
        writer = strong.StrongWriter if model.strong else small.SmallWriter
        writer(page, Verifier(dossier, flagged), attempt, background).write()
    conflicts = find_conflicts(background.hot, dossier, page.prose, attempt.disputed)
    return conclude(page, model.name, conflicts, list(_notices(attempt, wrote=any(page.prose.values()))))


def expected_tokens(model: LanguageModel) -> tuple[int, int]:
    """About how many tokens the model reads and writes for one answer."""
    if model.name == NO_MODEL:
        return 0, 0
    return strong.USUAL_TOKENS if model.strong else small.USUAL_TOKENS


def conclude(page: Page, model_name: str, conflicts: Sequence[str], notices: Sequence[str] = ()) -> Analysis:
    dossier = page.dossier
    wrote = any(page.prose.values())
    notices = [
        *([] if wrote else [phrase("notice.no_model")]),
        *notices,
        *([phrase("notice.withheld")] if dossier.withheld else []),
    ]
    page.finish(conflicts, notices)
    lines = reflect(dossier, page.prose)
    return Analysis(
        markdown=page.markdown,
        nodes=list(dossier.nodes),
        path=[list(edge.triple) for edge in dossier.edges],
        model=model_name if wrote else NO_MODEL,
        key_insight=lines.key_insight,
        new_level=lines.new_level,
        reflection=lines.reflection,
        lesson=lines.lesson,
        new_questions=page.questions(),
        conflicts=list(conflicts),
        notices=notices,
    )


def _notices(attempt: Attempt, *, wrote: bool) -> Iterator[str]:
    if attempt.failure:
        failed = phrase("notice.failed", cause=shorten(plain(attempt.failure), 200).rstrip("."))
        yield f"{failed} {phrase('notice.unfinished')}" if wrote else failed
    if attempt.english_only and wrote:
        yield phrase("notice.english")
    if attempt.no_room:
        yield phrase("notice.window")
    if attempt.prompt_cut:
        yield phrase("notice.cut")
    if attempt.rejected:
        yield phrase(
            "notice.replaced", parts=listed(phrase(f"part.{name}") for name in dict.fromkeys(attempt.rejected))
        )
