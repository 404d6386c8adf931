"""The proactive agent's one door. Each method names the parts that it calls, in order; the rules are in the parts."""

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.model import Graph
from beckmann_agent.models.protocol import EmbedderSource, LanguageModel
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.outbox.result import Result
from beckmann_agent.proactive import forgetting
from beckmann_agent.proactive.audit import auditor
from beckmann_agent.proactive.audit.findings import Finding, as_markdown
from beckmann_agent.proactive.checklist import Checklist
from beckmann_agent.proactive.context import thresholds
from beckmann_agent.proactive.context.exchange import Exchange, Pending, exchange_of
from beckmann_agent.proactive.context.flush import EXCHANGES, flush_pending
from beckmann_agent.proactive.context.threads import Threads
from beckmann_agent.proactive.context.transcripts import Transcripts
from beckmann_agent.proactive.context.withdrawal import withdraw_answer
from beckmann_agent.proactive.growth import curiosity, outcomes, patterns, wishlist
from beckmann_agent.proactive.healing import Repair, heal
from beckmann_agent.proactive.onboarding.drip import REPLY_NAME, Drip
from beckmann_agent.proactive.onboarding.interview import Interview
from beckmann_agent.proactive.suggestions.desk import SuggestionDesk
from beckmann_agent.proactive.workspace import distilling, starter
from beckmann_agent.proactive.workspace.alignment import Alignment
from beckmann_agent.proactive.workspace.daily import Section, append_sections
from beckmann_agent.proactive.workspace.drift import Drift
from beckmann_agent.proactive.workspace.places import Places
from beckmann_agent.proactive.workspace.staleness import Staleness
from beckmann_agent.screening.screen import Screen
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.search.records import Hit
from beckmann_agent.settings import Settings
from beckmann_agent.storage.markup import code

if TYPE_CHECKING:
    from beckmann_agent.memory.store import Memory


class Proactive:
    def __init__(
        self,
        settings: Settings,
        *,
        memory: "Memory",
        index: SearchIndex,
        screen: Screen,
        model: LanguageModel,
        embedder: EmbedderSource,
        outbox: Outbox,
    ) -> None:
        self._settings = settings
        self._screen = screen
        self._model = model
        self._embedder = embedder
        self._outbox = outbox
        self._places = places = Places(settings.workspace_dir)
        self._staleness = Staleness(embedder)
        self._alignment = Alignment(places, screen, self._staleness, lambda: [e.text for e in memory.hot_entries()])
        self._drift = Drift(places, settings.state_dir, outbox)
        self._threads = Threads(model, self._staleness)
        self._transcripts = Transcripts(places, settings.transcripts, settings.transcript_window)
        self._checklist = Checklist(places, screen, index, outbox, settings.inbox_dir)
        self._suggestions = SuggestionDesk(settings, places, self._drift, self._is_usable)
        self.interview = Interview(places, self._drift)
        self._drip = Drip(places, self.interview, settings.inbox_dir)

    def ensure_workspace(self, now: datetime) -> list[Path]:
        created = starter.create_missing(self._places)
        self._drift.adopt()
        self.interview.adopt()
        return created

    def alignment(self, now: datetime, persona: str | None = None) -> tuple[str, str]:
        """SOUL.md and USER.md, and the recent notes."""
        return self._alignment.identity(persona), self._alignment.recent(persona, now)

    def sift(self, hits: Sequence[Hit], question: str = "") -> list[Hit]:
        """Search hits fit to cite: without our own earlier answers, bookkeeping, or what was corrected since."""
        return self._alignment.sift(hits, question)

    def before_answer(self, thread: str | None, persona: str | None, now: datetime, question: str = "") -> str:
        """The thread's context for the prompt, after the emergency flush if one is due."""
        return self._threads.context(self._places.of(persona), thread, question, now) if thread else ""

    def after_answer(self, result: Result, now: datetime) -> None:
        """Record the exchange durably. It calls no model, and doing it twice changes nothing."""
        places, exchange = self._places.of(result.persona), exchange_of(result, now)
        answered = result.route != "offer"
        if answered:
            with places.lock:
                Pending(places).add(exchange)
        if answered and result.thread:
            tokens = self._model.count_tokens(result.question) + self._model.count_tokens(result.answer)
            self._threads.add(places, result.thread, exchange, tokens)
        elif decided := thresholds.due(exchange.facts(), 0)[0]:
            append_sections(places, [Section(EXCHANGES, now, decided)], quick=True)
        if not result.persona:
            _carefully("learn from a message", lambda: self.interview.overhear(exchange.question, now.date()))

    def withdraw(self, result: Result, now: datetime) -> None:
        """The user marked the answer wrong, so no prompt may see it again."""
        withdraw_answer(self._places.of(result.persona), self._threads, exchange_of(result, now))

    def drip(self, now: datetime) -> str:
        return self._drip.next(now.date())

    def choose_onboarding(self, mode: str, now: datetime) -> None:
        self.interview.choose(mode, now.date())
        if mode == "drip":
            self._drip.restart()

    def take_reply(self, name: str, text: str, now: datetime) -> bool:
        """Whether the reply was for onboarding or a suggestion. Raises UsageError if it was and cannot be used."""
        if name != REPLY_NAME:
            return self._suggestions.take_reply(name, text, now.date())
        self.ensure_workspace(now)
        self._drip.take_reply(text, now.date())
        return True

    def flush(self, now: datetime, *, use_model: bool = True) -> list[Path]:
        """Returns the daily notes that grew."""
        model = self._model if use_model else None
        written = [path for places in self._places.scopes() for path in flush_pending(places, model, self._learn)]
        return list(dict.fromkeys(written + self._transcripts.follow(now, finish=True)))

    def flush_transcript(self, path: Path, now: datetime) -> list[Path]:
        return self._transcripts.flush_once(path, self._model, now)

    def follow_transcripts(self, now: datetime) -> None:
        self._transcripts.follow(now)

    def check_in(self, now: datetime, *, errors: Sequence[str] = (), repairs: Sequence[Repair] = ()) -> None:
        today = now.date()
        state_dir = self._settings.state_dir
        _carefully("heal", lambda: heal(self._places, state_dir, self._outbox, errors, repairs, now))
        _carefully("read ONBOARDING.md", lambda: self.interview.take_edits(today))
        _carefully("compare the directives", lambda: self._drift.report(now))
        _carefully("read the suggestions", lambda: self._suggestions.apply_ticks(today))
        _carefully("check HEARTBEAT.md", lambda: self._checklist.check(today))
        _carefully("draft a suggestion", lambda: self._suggestions.suggest(today))

    def audit(self, graph: Graph | None) -> list[Finding]:
        return auditor.audit(self._settings, self._screen, graph)

    def clear(self, finding_id: str, graph: Graph | None, now: datetime) -> Finding | None:
        return auditor.clear(finding_id, self._settings, self._screen, graph, now.date())

    def review(self, now: datetime, graph: Graph | None, *, dry_run: bool = False) -> str:
        """This room's part of the weekly report."""
        sections = {"Audit": as_markdown(self.audit(graph))}
        distilled = []
        for places in self._places.scopes():
            if count := distilling.distil(places, self._screen.flagged, self._staleness, dry_run=dry_run):
                verb = "Would add" if dry_run else "Added"
                distilled.append(
                    f"- {verb} {count} line{'s' * (count != 1)} to {code(str(distilling.target(places)))}."
                )
        sections["Distilled from the daily notes"] = "\n".join(distilled)
        sections["Your checklist"] = "\n".join(self._checklist.unscheduled(now.date()))
        return "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items() if body) + "\n"

    def apply_ticks(self, now: datetime) -> None:
        self._suggestions.apply_ticks(now.date())

    def forget(self, text: str, personas: Sequence[str] | None = None) -> list[Path]:
        """Remove the text from threads, records and drafts: everywhere, or only those of the personas given."""
        found = forgetting.mentions(text)
        scopes = self._places.scopes() if personas is None else [self._places.of(slug) for slug in personas]
        with self._places.lock:
            changed = [path for places in scopes for path in forgetting.forget_in(places, found)]
            if self._places in scopes:
                changed += forgetting.forget_in_drafts(self._suggestions.folder, found)
                self._drift.forget(found)
        self._suggestions.ideas.forget()
        return changed

    def close(self) -> None:
        """Nothing is held open: every step is on disk when it returns."""

    def _learn(self, places: Places, exchanges: Sequence[Exchange]) -> None:
        _carefully("note decisions", lambda: outcomes.note_decisions(places, exchanges))
        _carefully("note patterns", lambda: patterns.note_patterns(places, exchanges, self._embedder))
        _carefully("note wishes", lambda: wishlist.note_wishes(places, exchanges))
        _carefully("note open questions", lambda: curiosity.note_open_questions(places, exchanges))
        if not places.persona:
            _carefully("note gaps", lambda: curiosity.note_gaps(places, exchanges, self._settings.memory_dir))

    def _is_usable(self, subject: str) -> bool:
        return not self._screen.flagged(subject) and not self._alignment.corrected(subject, None)


def _carefully(job: str, work: Callable[[], object]) -> None:
    """One unreadable or read-only file must not stop the other jobs."""
    try:
        work()
    except (OSError, BeckmannError) as error:
        logger.error("Could not {}: {}", job, error)
