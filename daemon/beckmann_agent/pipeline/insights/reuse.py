"""Step 1: hand back a prior analysis, for the very same question or where the user chooses it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from beckmann_agent.faults import Faults
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import release_name
from beckmann_agent.memory.analyses.insights import is_reusable
from beckmann_agent.memory.analyses.shelf import Match
from beckmann_agent.memory.store import Memories
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.insights.filing import Filing, details_of
from beckmann_agent.pipeline.run import Run
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.markup import inline, shorten

NEAR_FROM = 0.6
_QUOTED_QUESTION = re.compile(r"([^:\"“\]?？]+[?？])\W*\w")


@dataclass(frozen=True)
class Reuse:
    filing: Filing
    memories: Memories
    graphs: GraphSource
    flagged: Callable[[str], bool]
    faults: Faults

    def prior_analysis(self, run: Run) -> Result | None:
        matches = self._matches(run)
        if matches and matches[0].stored.question_id == run.question.id:  # filed just before a crash
            run.say(matches[0].stored.answer)
            return self.filing.complete(run, matches[0].stored)
        if run.followed:
            return None
        chosen = (match for match in matches if run.consent == "reuse" and match.stored.id == run.question.near)
        if match := next(chosen, None) or self._same(run, matches):
            return self._reuse(run, match)
        return self._reuse_line(run, line) if (line := self._hot_line(run)) else None

    def has_prior(self, run: Run) -> bool:
        return bool(self._same(run, self._matches(run)) or self._hot_line(run))

    def near(self, run: Run) -> Match | None:
        """An analysis that may be of the same question. Only the user can tell."""
        return next((each for each in self._whole(run, self._matches(run)) if each.similarity >= NEAR_FROM), None)

    def _matches(self, run: Run) -> list[Match]:
        with self.faults.tolerated("look for a prior analysis", run.notices):
            tiers = self.memories.of(run.scope).tiers
            return [match for match in self.filing.nearest(run) if is_reusable(tiers, match.stored)]
        return []

    def _same(self, run: Run, matches: list[Match]) -> Match | None:
        asked = redact(run.question.text)
        return next(
            (each for each in self._whole(run, matches) if run.same_question(each.stored.question, asked)), None
        )

    def _whole(self, run: Run, matches: list[Match]) -> list[Match]:
        """Those that can be handed back. The answer to a follow-up means nothing apart from its case."""
        usable = (each for each in matches if not (each.stored.case or self.flagged(each.stored.key_insight)))
        if matches and (graph := self.graphs.peek()) and graph.of_notes:  # an edit must show in the next answer
            usable = (each for each in usable if each.stored.graph_hash == graph.content_hash)
        return [] if run.question.fresh else [*usable]

    def _reuse(self, run: Run, match: Match) -> Result:
        stored, memory = match.stored, self.memories.of(run.scope)
        run.bookkeeping["count the use of an insight"] = lambda: memory.use_insight(stored.id, run.now())
        home = memory.insight_file(stored.id) or match.file
        citation = messages.REUSING.format(insight=stored.id, file=run.cite(home))
        origin = f"Asked on {inline(stored.created[:10])} as “{inline(shorten(stored.question, 200))}”."
        parts = [citation, f"{origin} The analysis is in {run.cite(match.file)}.", self._caution(match), stored.answer]
        return run.result(
            "memory",
            run.say("\n\n".join(filter(None, parts))),
            category=stored.category,
            sources=list(dict.fromkeys([str(home), str(match.file)])),
            analysis=stored.id,
            **details_of(stored),
        )

    def _caution(self, match: Match) -> str:
        stored, graph = match.stored, self.graphs.peek()
        cautions = ""
        if graph and graph.content_hash != stored.graph_hash:
            then, now = release_name(stored.graph, stored.graph_version), release_name(graph.name, graph.version)
            change = f"{then}, whose content has changed since" if then == now else f"{then}; the graph is now {now}"
            cautions += f"It comes from an older graph version: {inline(change)}. "
        if stored.model == "none":
            cautions += "It was made without a model, from the graph's own words. "
        return cautions and f"**Note:** {cautions}For a fresh analysis, tick *go deep* or ask with `--fresh`."

    def _hot_line(self, run: Run) -> str | None:
        """A `#beckmann` line of another agent's has no analysis file, so it counts only if it quotes its question."""
        if run.question.fresh or run.question.project:
            return None
        with self.faults.tolerated("read hot memory", run.notices):
            for entry in self.memories.of(run.scope).hot_entries():
                if entry.origin == "other" and re.search(r"#beckmann(?![\w-])", entry.text):
                    quoted = _QUOTED_QUESTION.search(entry.text.replace("#beckmann", "")[:2000])
                    if quoted and run.same_question(quoted[1], run.question.text):
                        return entry.text
        return None

    def _reuse_line(self, run: Run, line: str) -> Result:
        memory = self.memories.of(run.scope)
        run.bookkeeping["count the use of an insight"] = lambda: memory.note_uses([line], run.now())
        citation = messages.REUSING.format(insight=f"“{inline(line)}”", file=run.cite(run.scope.hot))
        text = run.say(f"{citation}\n\n*No model wrote this. Another agent filed the line without its analysis.*")
        return run.result("memory", text, sources=[str(run.scope.hot)])
