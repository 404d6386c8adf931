"""The proactive agent's one door. It sets up the workspace and calls the parts in order; the rules are in them."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.faults import Faults
from beckmann_agent.graph.model import Graph
from beckmann_agent.language.needle import Needle
from beckmann_agent.memory.store import Memories
from beckmann_agent.models.protocol import EmbedderSource, LanguageModel
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.outbox.result import Result
from beckmann_agent.proactive import forgetting
from beckmann_agent.proactive.audit.auditor import Auditor
from beckmann_agent.proactive.audit.findings import as_markdown
from beckmann_agent.proactive.checklist import Checklist
from beckmann_agent.proactive.context.exchange import Exchange, Pending, exchange_of
from beckmann_agent.proactive.context.flush import flush_pending
from beckmann_agent.proactive.context.threads import Threads
from beckmann_agent.proactive.context.transcripts import Transcripts
from beckmann_agent.proactive.growth import loops
from beckmann_agent.proactive.healing import Repair, heal
from beckmann_agent.proactive.onboarding.drip import REPLY_NAME, Drip
from beckmann_agent.proactive.onboarding.interview import Interview
from beckmann_agent.proactive.suggestions.desk import SuggestionDesk
from beckmann_agent.proactive.workspace.alignment import Alignment
from beckmann_agent.proactive.workspace.daily import EXCHANGES, Section, append_sections
from beckmann_agent.proactive.workspace.distilling import Distiller
from beckmann_agent.proactive.workspace.drift import Drift
from beckmann_agent.scope import Copy, Scope, holding
from beckmann_agent.screening.screen import Screen
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import make_dirs, write_new
from beckmann_agent.storage.markup import code, counted
from beckmann_agent.storage.templates import fill

_STARTER_FILES = ("SOUL.md", "USER.md", "AGENTS.md", "MEMORY.md", "HEARTBEAT.md", "TOOLS.md", "ONBOARDING.md")


@dataclass
class Proactive:
    settings: Settings
    main: Scope
    memories: Memories
    differ: Callable[[str, str], bool]  # whether a later statement gives another value for the same matter
    index: SearchIndex
    documents: Callable[[], Sequence[Path]]
    screen: Screen
    model: LanguageModel
    embedder: EmbedderSource
    outbox: Outbox
    faults: Faults

    def __post_init__(self) -> None:
        settings, main = self.settings, self.main
        self.alignment = Alignment(self.screen, self.memories)
        self._distiller = Distiller(self.memories, self.screen.flagged, self.differ)
        self.auditor = Auditor(settings, main, self.screen, self.documents, self.index)
        self._drift = Drift(main, settings.state_dir, self.outbox)
        self.threads = Threads(self.model)
        self.transcripts = Transcripts(main, settings.transcripts, settings.transcript_window, self.faults)
        self._checklist = Checklist(main, self.screen, self.index, self.outbox, settings.inbox_dir)
        self.suggestions = SuggestionDesk(settings, main, self._drift, self._is_usable)
        self.interview = Interview(main, self._drift)
        self.onboarding = Drip(main, self.interview, settings.inbox_dir)

    def ensure_workspace(self, now: datetime) -> list[Path]:
        """Returns what it made. The workspace may be another agent's, so whatever exists is left as it is."""
        created = make_dirs(self.main.daily) + make_dirs(self.main.areas)
        make_dirs(self.main.private)
        places = {"HEARTBEAT.md": self.main.checklist, "TOOLS.md": self.main.tool_notes}
        for name in _STARTER_FILES:
            if not os.path.lexists(path := places.get(name, self.main.workspace / name)):
                with suppress(FileExistsError):
                    write_new(path, fill(f"proactive/templates/starter/{name}"))
                    created.append(path)
        self._drift.adopt()
        self.interview.adopt()
        return created

    def conversation(self, scope: Scope, thread: str, question: str, now: datetime) -> str:
        """The thread's context for the prompt, after the emergency flush if one is due."""
        return self.threads.context(scope, thread, question, now)

    def after_answer(self, scope: Scope, result: Result, now: datetime) -> None:
        """Record the exchange durably. It calls no model, and doing it twice changes nothing."""
        exchange = exchange_of(result, now)
        with scope.workspace_lock:
            Pending(scope).append([exchange])
        if result.thread:
            tokens = self.model.count_tokens(result.question) + self.model.count_tokens(result.answer)
            self.threads.add(scope, result.thread, exchange, tokens)
        elif stated := [*exchange.said(facts := exchange.facts()), *facts]:  # the next question may need it
            revived = [note for note in stated if self.alignment.overtaken(note, scope)]
            append_sections(scope, [Section(EXCHANGES, now, stated, revived)], quick=True)
        if not scope.persona:
            self.interview.overhear(exchange.own_words, now.date())

    def withdraw(self, scope: Scope, result: Result, now: datetime) -> None:
        """The user marked the answer wrong, so no prompt may see it again. A daily note's answers reach none anyway."""
        wrong, pending = exchange_of(result, now), Pending(scope)
        with scope.workspace_lock:
            pending.replace([replace(e, answer="", new_question="") if e.id == wrong.id else e for e in pending.read()])
            if wrong.thread:
                self.threads.withdraw(scope, wrong.thread, wrong)

    def drip(self, now: datetime) -> str:
        return self.onboarding.next(now.date())

    def take_reply(self, name: str, text: str, now: datetime) -> bool:
        """Whether the reply was for onboarding or a suggestion. Raises UsageError if it was and cannot be used."""
        if name != REPLY_NAME:
            return self.suggestions.take_reply(name, text, now.date())
        self.ensure_workspace(now)
        self.onboarding.take_reply(text, now.date())
        return True

    def flush(self, now: datetime, *, use_model: bool = True) -> list[Path]:
        """Returns the daily notes that grew."""
        model = self.model if use_model else None
        written = [path for scope in self.main.reach for path in flush_pending(scope, model, self._learn)]
        return list(dict.fromkeys(written + self.transcripts.follow(now, finish=True)))

    def flush_transcript(self, path: Path, now: datetime, window: int = 0) -> list[Path]:
        return self.transcripts.flush_once(path, self.model, now, window)

    def check_in(self, now: datetime, *, errors: Sequence[str] = (), repairs: Sequence[Repair] = ()) -> None:
        today = now.date()
        jobs = {
            "heal": partial(heal, self.main, self.settings.state_dir, self.outbox, errors, repairs, now),
            "read ONBOARDING.md": partial(self.interview.take_edits, today),
            "compare the directives": partial(self._drift.report, now),
            "read the suggestions": partial(self.suggestions.apply_ticks, today),
            "check HEARTBEAT.md": partial(self._checklist.check, today),
            "draft a suggestion": partial(self.suggestions.suggest, today),
        }
        self._each(jobs)

    def review(self, now: datetime, graph: Graph | None, *, dry_run: bool = False) -> str:
        """This room's part of the weekly report."""
        sections = {"Audit": as_markdown(self.auditor.findings(graph))}
        distilled = []
        for scope in self.main.reach:
            if lines := self._distiller.distil(scope, now, dry_run=dry_run):
                verb = "Would add" if dry_run else "Added"
                distilled.append(f"- {verb} {counted(len(lines), 'line')} to {code(str(scope.distilled))}.")
                distilled += [f"  {line}" for line in lines]
        sections["Distilled from the daily notes"] = "\n".join(distilled)
        sections["Your checklist"] = "\n".join(self._checklist.unscheduled(now.date()))
        return "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items() if body) + "\n"

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        records = [path for each in scope.reach for path in each.private.rglob("*")]
        return holding(needle, records if scope.persona else [*records, self._drift.snapshots])

    def forget(self, scope: Scope, needle: Needle) -> None:
        """From threads, waiting exchanges, records and drafts."""
        with scope.workspace_lock:
            for each in scope.reach:
                forgetting.forget_in(each, needle)
            if not scope.persona:
                forgetting.forget_in_drafts(self.suggestions.folder, needle)
                self._drift.forget(needle)
        self.suggestions.ideas.forget()

    def _learn(self, scope: Scope, exchanges: Sequence[Exchange]) -> None:
        jobs = {
            "note decisions": partial(loops.note_decisions, scope, exchanges),
            "note patterns": partial(loops.note_patterns, scope, exchanges, self.embedder),
            "note wishes": partial(loops.note_wishes, scope, exchanges),
            "note open questions": partial(loops.note_open_questions, scope, exchanges),
        }
        self._each(jobs if scope.persona else jobs | {"note gaps": partial(loops.note_gaps, scope, exchanges)})

    def _each(self, jobs: Mapping[str, Callable[[], object]]) -> None:
        """One unreadable or read-only file must not stop the other jobs."""
        for what, job in jobs.items():
            with self.faults.tolerated(what):
                job()

    def _is_usable(self, subject: str) -> bool:
        return not self.screen.flagged(subject) and not self.alignment.corrected(subject, self.main)
