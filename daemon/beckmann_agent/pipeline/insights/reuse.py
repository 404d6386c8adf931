"""Step 1: hand back a prior analysis, but only for the very same question."""

import re

from beckmann_agent.graph.model import release_name
from beckmann_agent.memory.analyses.shelf import Match
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.insights.filing import complete_filing
from beckmann_agent.pipeline.rooms import side_effect
from beckmann_agent.pipeline.run import Run
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.markup import inline, shorten

RELATED_FROM = 0.6
_QUOTED_QUESTION = re.compile(r"([^:\"“\]?？]+[?？])\W*\w")


def prior_analysis(run: Run) -> Result | None:
    matches = _matches(run)
    if matches and matches[0].stored.question_id == run.question.id:  # filed just before a crash
        run.say(matches[0].stored.answer)
        return complete_filing(run, matches[0].stored, matches[0].file)
    if match := _same(run, matches):
        return _reuse(run, match)
    line = _hot_line(run)
    return _reuse_line(run, line) if line else None


def has_prior(run: Run) -> bool:
    return bool(_same(run, _matches(run)) or _hot_line(run))


def related_note(run: Run) -> str:
    """Names a neighbouring analysis, which is worth reading but is not the answer."""
    for match in _matches(run):
        if match.similarity >= RELATED_FROM and not run.question.fresh:
            earlier = inline(shorten(match.stored.question, 160))
            return f"A related but different question has an analysis: “{earlier}” ({run.cite(match.file)})."
    return ""


def _matches(run: Run) -> list[Match]:
    question, rooms = run.question, run.rooms
    with side_effect("look for a prior analysis"):
        return rooms.shelf.nearest(
            question.id, question.text, question.project, question.persona, rooms.models.embedder()
        )
    return []


def _same(run: Run, matches: list[Match]) -> Match | None:
    if run.question.fresh or not matches:
        return None
    asked = redact(run.question.text)
    same = (match for match in matches if run.same_question(match.stored.question, asked))
    return next((match for match in same if not run.rooms.screen.flagged(match.stored.key_insight)), None)


def _reuse(run: Run, match: Match) -> Result:
    stored, rooms = match.stored, run.rooms
    home = match.file
    if not run.question.persona:
        with side_effect("count the use of an insight"):
            home = rooms.memory.use_insight(stored.id, rooms.now()) or home
    citation = messages.REUSING.format(insight=stored.id, file=run.cite(home))
    origin = f"Asked on {inline(stored.created[:10])} as “{inline(shorten(stored.question, 200))}”."
    parts = [citation, f"{origin} The analysis is in {run.cite(match.file)}.", *_cautions(run, match), stored.answer]
    return run.result(
        "memory",
        run.say("\n\n".join(parts)),
        category=stored.category,
        nodes=stored.nodes,
        path=stored.path,
        sources=list(dict.fromkeys([str(home), str(match.file)])),
        model=stored.model,
        analysis=stored.id,
    )


def _cautions(run: Run, match: Match) -> list[str]:
    stored, graph = match.stored, run.rooms.graphs.peek()
    cautions = []
    if graph and graph.content_hash != stored.graph_hash:
        then, now = (
            inline(release_name(stored.graph, stored.graph_version)),
            inline(release_name(graph.name, graph.version)),
        )
        change = f"{then}, whose content has changed since" if then == now else f"{then}; the graph is now {now}"
        cautions.append(f"It comes from an older graph version: {change}.")
    if stored.model == "none":
        cautions.append("It was made without a model, from the graph's own words.")
    return (
        [f"**Note:** {' '.join(cautions)} For a fresh analysis, tick *go deep* or ask with `--fresh`."]
        if cautions
        else []
    )


def _hot_line(run: Run) -> str | None:
    """A `#beckmann` line that another agent filed has no analysis file, so it counts only if it quotes its question."""
    question = run.question
    if question.fresh or question.project or question.persona:
        return None
    with side_effect("scan hot memory"):
        for entry in run.rooms.memory.hot_entries():
            if entry.origin == "other" and re.search(r"#beckmann(?![\w-])", entry.text):
                quoted = _QUOTED_QUESTION.search(entry.text.replace("#beckmann", "")[:2000])
                if quoted and run.same_question(quoted[1], question.text):
                    return entry.text
    return None


def _reuse_line(run: Run, line: str) -> Result:
    rooms = run.rooms
    with side_effect("count the use of an insight"):
        rooms.memory.note_uses([line], rooms.now())
    file = rooms.settings.memory_dir / "memory.md"
    citation = messages.REUSING.format(insight=f"“{inline(line)}”", file=run.cite(file))
    text = run.say(f"{citation}\n\n*No model wrote this. Another agent filed the line without its analysis.*")
    return run.result("memory", text, sources=[str(file)])
