"""The Python API, and the verbs of the commands and the MCP server."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from beckmann_agent.clock import Clock, system_clock
from beckmann_agent.errors import BeckmannError
from beckmann_agent.language.needle import Needle
from beckmann_agent.memory import inventory
from beckmann_agent.memory.changes.plans import Changes
from beckmann_agent.memory.learning import Remembered, statement_in
from beckmann_agent.memory.store import Memory
from beckmann_agent.models.protocol import OnText
from beckmann_agent.outbox.folder import bare_name
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.delivery.jobs import for_question, for_reply
from beckmann_agent.pipeline.lanes import finish
from beckmann_agent.pipeline.question import Question, clean_text, consent_from, flag, new_id
from beckmann_agent.scope import Forgotten
from beckmann_agent.search.records import Hit
from beckmann_agent.settings import Settings, load_settings
from beckmann_agent.wiring import Parts

if TYPE_CHECKING:
    from beckmann_agent.pipeline.analysis.client import Brief
    from beckmann_agent.pipeline.delivery.courier import Work
    from beckmann_agent.pipeline.heartbeat import Heartbeat
    from beckmann_agent.pipeline.triage.classify import Triage
    from beckmann_agent.sources.census import Census

T = TypeVar("T")


class Agent:
    """Use `with Agent.open() as agent:`."""

    def __init__(self, settings: Settings, clock: Clock = system_clock, *, parts: Parts | None = None) -> None:
        self.settings = settings
        self.parts = parts or Parts(settings, clock)  # for tests and benchmarks; no part of the API
        self._prepared = False

    @classmethod
    def open(cls, settings: Settings | None = None, *, clock: Clock = system_clock) -> Self:
        """Without `settings`, reads them as the command does."""
        return cls(settings or load_settings(), clock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.parts.close()

    def now(self) -> datetime:
        return self.parts.now()

    def ask(
        self,
        question: str,
        *,
        escalate: bool | str | None = None,
        fresh: bool = False,
        project: str | None = None,
        persona: str | None = None,
        thread: str | None = None,
        on_text: OnText | None = None,
    ) -> Result:
        """Answer, or offer the graph. The result is also written to the outbox, under `Result.name`."""
        consent, fresh = consent_from(escalate), flag(fresh or False, "fresh")
        asked = Question(new_id(), clean_text(question), consent, fresh, project, persona, thread)
        return self.submit(asked, on_text=on_text)

    def reply(self, name: str, text: str, *, on_text: OnText | None = None) -> Result:
        """Say yes, no or maybe later to an offer; or go deep, redo, wrong or a follow-up to an answer."""
        outbox = self.parts.outbox
        job = for_reply(outbox.document(name), clean_text(text), new_id(), outbox)
        self._prepare()
        result = job and finish(self.parts.courier.deliver(job, on_text=on_text))
        if result is None and not outbox.is_taken(bare_name(name)) and not outbox.is_taken(name):
            raise _cancelled(name)
        return self._followed_up(result or outbox.load(name))

    def triage(self, question: str) -> "Triage":
        return self.parts.triage(clean_text(question))

    def same_question(self, first: str, second: str) -> bool:
        """Whether an analysis of the first may answer the second."""
        return self.parts.same_question(clean_text(first), clean_text(second))

    def search(
        self,
        query: str,
        limit: int = 10,
        persona: str | None = None,
        *,
        rerank: bool = False,
        project: str | None = None,
        history: bool = False,
    ) -> list[Hit]:
        """`project` leaves out other projects' notes. `history` lets in those that a correction retired."""
        return self.parts.search(query, limit, persona, rerank=rerank, project=project, history=history)

    def remember(self, text: str, persona: str | None = None, *, project: str | None = None) -> Remembered:
        """A repeat counts as a use, not as a second entry."""
        lesson, now = statement_in(clean_text(text)), self.now()
        if persona is None:
            self.parts.memory.ensure_layout(now)
        else:
            self.parts.personas.enrol(persona, now)
        return self._shown(self._memory(persona).remember(lesson, now, project))

    def heartbeat(self, *, dry_run: bool = False) -> "Heartbeat":
        """Run the weekly review now."""
        with self.parts.faults.recorded("run the heartbeat"):
            if not dry_run:
                self._prepare()
            review = self.parts.weekly_review(self.now(), dry_run=dry_run)
        if dry_run:
            return review
        with self.parts.faults.tolerated("count the notes"):
            self.parts.census()
        return self._shown(review)

    # The rest serves the commands and the MCP server, and may change. Without a persona, upkeep covers all of them.

    def forget(self, text: str, persona: str | None = None, *, dry_run: bool = False) -> Forgotten:
        scope, needle = self.parts.scope(persona), Needle(text)
        return scope.copies(needle) if dry_run else scope.forget(needle)

    def tidy(self, persona: str | None = None, *, dry_run: bool = False, force: bool = False) -> Changes:
        with self.parts.faults.recorded("tidy the memory"):
            changes = self._memory(persona).tidy(self.now(), dry_run=dry_run, force=force)
        return changes if dry_run else self._shown(changes)

    def undo(self, change: int | None = None, persona: str | None = None) -> Changes:
        return self._shown(self._memory(persona).undo(self.now(), change))

    def history(
        self, limit: int, persona: str | None = None, since: datetime | None = None
    ) -> list[inventory.PastChange]:
        return inventory.history(self._memory(persona).reach, limit, since)

    def entries(self, persona: str | None = None) -> list[inventory.Listed]:
        return inventory.listed(self._memory(persona).tiers, self.now())

    def census(self) -> "Census":
        return self.parts.census()

    def statistics(self, persona: str | None = None) -> inventory.Statistics:
        return inventory.statistics(self._memory(persona).tiers)

    def export(self, kind: str, persona: str | None = None) -> tuple[bytes, list[str]]:
        """The content, and a warning for each file that it lacks."""
        tiers = self._memory(persona).tiers
        return inventory.exported(tiers, kind, self.now()), [] if kind == "zip" else tiers.unreadable()

    def hot_memory(self) -> list[str]:
        return [entry.text for entry in self.parts.memory.hot_entries()]

    def flagged(self, text: str) -> bool:
        return self.parts.screen.flagged(text)

    def flush(self, transcript: Path | None = None, window: int = 0) -> list[Path]:
        with self.parts.faults.recorded("run the flush"):
            proactive, now = self.parts.proactive, self.now()
            return proactive.flush_transcript(transcript, now, window) if transcript else proactive.flush(now)

    def offer(self, question: Question, *, only_if_needed: bool = False) -> str | None:
        """The offer's message, for a client that can ask on the spot. Writes nothing."""
        run, offers = self.parts.begin(question), self.parts.pipeline.offers
        return offers.message(run) if not only_if_needed or offers.is_needed(run) else None

    def subgraph(self, question: Question) -> "tuple[Brief, str]":
        return self.parts.client_written.subgraph(self.parts.begin(question))

    def file_analysis(
        self, question: Question, ticket: str, prose: Mapping[str, str | Sequence[str]], model: str
    ) -> Result:
        work = partial(self.parts.client_written.file_prose, ticket=ticket, prose=prose, model=model)
        return self.submit(question, work=work)

    def submit(self, question: Question, *, on_text: OnText | None = None, work: "Work | None" = None) -> Result:
        self._prepare()
        outbox = self.parts.outbox
        name = "-".join(re.findall(r"[^\W_]+", question.text[:200].lower())[:6])[:40].strip("-") or "question"
        job = for_question(question, f"{name}-{question.id[-4:]}" if outbox.has(name, "answer") else name, outbox)
        result = finish(self.parts.courier.deliver(job, on_text=on_text, work=work))
        if result is None:
            raise _cancelled(name)
        return self._followed_up(result)

    def _memory(self, persona: str | None) -> Memory:
        return self.parts.memories.of(self.parts.scope(persona))

    def _prepare(self) -> None:
        if not self._prepared:
            self.parts.make_folders()
            self._prepared = True

    def _followed_up(self, result: Result) -> Result:
        """What the daemon would do next, in case none is running."""
        if result.route == "graph" or result.reason == "no-coverage":
            candidates = self.parts.candidates
            with self.parts.faults.tolerated("draft the extension candidates"):
                candidates.refresh(self.now())
                if not self.parts.models.profile.slow:  # or the caller would be kept waiting
                    candidates.draft_pending(self.now())
        return self._shown(result)

    def _shown(self, outcome: T) -> T:
        self.parts.show_home()
        return outcome


def _cancelled(name: str) -> BeckmannError:
    return BeckmannError(f"The question {name!r} was cancelled.")
