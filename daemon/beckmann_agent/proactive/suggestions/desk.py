"""Making the day's draft, and acting on the user's tick or reply."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from beckmann_agent.errors import UsageError
from beckmann_agent.outbox.ticks import unread
from beckmann_agent.outbox.unread import tell, unread_marks
from beckmann_agent.proactive.growth.areas import OUTCOME, OUTCOMES, Area, Row
from beckmann_agent.proactive.onboarding.interview import as_value
from beckmann_agent.proactive.onboarding.profile import under_heading, with_field
from beckmann_agent.proactive.suggestions import drafts, ledger
from beckmann_agent.proactive.suggestions.ideas import Idea, Ideas
from beckmann_agent.proactive.suggestions.ledger import ACCEPTED, ANSWERED, OPEN, Suggestion
from beckmann_agent.proactive.workspace.drift import Drift
from beckmann_agent.proactive.workspace.prose import cleaned, prose_sentences, unescaped
from beckmann_agent.scope import Scope
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import write_atomic, write_new
from beckmann_agent.storage.markup import inline, shorten
from beckmann_agent.storage.shared.file import edit_text
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import readable_text

_LESSON = re.compile(
    r"\b(?:next time|lesson|learn(?:ed|t)|in (?:the )?future|from now on|should(?:n't| not)? have|always|never)\b", re.I
)


class SuggestionDesk:
    def __init__(self, settings: Settings, scope: Scope, drift: Drift, usable: Callable[[str], bool]) -> None:
        self._scope = scope
        self._drift = drift
        self._usable = usable
        self._deep_inbox = settings.inbox_dir / "deep"
        self._ledger = scope.private / "suggestions.json"
        self._seen: dict[str, Stamp | None] = {}
        self.ideas = Ideas(scope)
        self.folder = settings.outbox_dir / "suggestions"

    def suggest(self, today: date) -> None:
        past = ledger.load(self._ledger)
        if any(suggestion.made == str(today) for suggestion in past):
            return
        welcome = (idea for idea in self.ideas.for_day(today) if ledger.is_welcome(idea, past, today))
        if idea := next((idea for idea in welcome if self._usable(idea.subject)), None):
            self._draft(idea, today)

    def apply_ticks(self, today: date) -> None:
        """A tick can be changed later, but what an acceptance did is done only once."""
        current = {path.name: stamp(path) for path in sorted(self.folder.glob("*.md"))}
        for file_name in (name for name in current if current[name] != self._seen.get(name)):
            text = readable_text(self.folder / file_name)
            with self._scope.workspace_lock:
                known = (each for each in ledger.load(self._ledger) if file_name.startswith(each.name))
                if (suggestion := next(known, None)) and (status := drafts.decision(text)):
                    self._decide(suggestion, status, drafts.written_reply(text), today)
                if suggestion and suggestion.status == OPEN and (doubt := _doubt(suggestion, text)):
                    tell(self.folder.parent, self.folder / file_name, text, doubt)
        self._seen = current

    def take_reply(self, name: str, text: str, today: date) -> bool:
        with self._scope.workspace_lock:
            suggestion = next((each for each in ledger.load(self._ledger) if each.name == name), None)
            if suggestion is None:
                return False
            status = drafts.WORDS.get(text.strip().rstrip(".!").lower(), "")
            if _waits_for_reply(suggestion) and text.strip() and text.strip().lower() != "dismiss":
                self._answer(suggestion, text, today)
            elif status:
                self._decide(suggestion, status, "", today)
                if (path := self.folder / f"{name}.md").exists():
                    edit_text(path, lambda page: drafts.with_tick(page, status))
            else:
                cause = f"The reply to the suggestion {name} is not understood."
                raise UsageError(cause, "Write `accept` or `dismiss`.")
        return True

    def _draft(self, idea: Idea, today: date) -> None:
        name = f"{today}-{idea.kind}"
        with self._scope.workspace_lock:
            past = ledger.load(self._ledger)
            if not any(suggestion.made == str(today) for suggestion in past):
                write_atomic(self.folder / f"{name}.md", drafts.page(name, idea, today))
                ledger.save(self._ledger, [*past, Suggestion(name, idea.kind, idea.subject, str(idea.day), str(today))])

    def _decide(self, suggestion: Suggestion, status: str, reply: str, today: date) -> None:
        if status == ACCEPTED and _waits_for_reply(suggestion):
            if reply:
                self._answer(suggestion, reply, today)
            return
        if status == ACCEPTED and not suggestion.carried_out:
            self._carry_out(suggestion, today)
        self._store(replace(suggestion, status=status, carried_out=suggestion.carried_out or status == ACCEPTED))

    def _answer(self, suggestion: Suggestion, reply: str, today: date) -> None:
        reply = cleaned(reply).strip()
        if suggestion.kind == "curious":
            label, value = suggestion.subject.partition(",")[0], as_value(reply)
            edit_text(self._scope.user_file, lambda text: with_field(text, label, value))
            self._store(replace(suggestion, status=ANSWERED, carried_out=True))
            return
        decision = f"“{shorten(unescaped(suggestion.subject), 120)}”"
        Area(self._scope, OUTCOMES).add([Row(today, OUTCOME, f"{decision} {reply}")])
        drawn = " ".join(filter(_LESSON.search, prose_sentences(reply))) or reply  # always in the user's own words
        lesson = inline(f"{shorten(drawn, 300)} (after {decision})")
        suggestion = replace(suggestion, status=OPEN, lesson=lesson)
        # The page comes first: were its old tick left beside a stored lesson, it would accept that lesson unread.
        write_atomic(self.folder / f"{suggestion.name}.md", drafts.lesson_page(suggestion, reply))
        self._store(suggestion)

    def _carry_out(self, suggestion: Suggestion, today: date) -> None:
        day, subject = date.fromisoformat(suggestion.day), unescaped(suggestion.subject)
        if suggestion.lesson:
            line = f"- {suggestion.lesson}"
            self._drift.edit("AGENTS.md", lambda text: under_heading(text, "## Learned lessons", line))
        elif suggestion.kind == "deep":
            with suppress(FileExistsError):
                write_new(self._deep_inbox / f"{suggestion.name}-question.txt", subject + "\n")
        elif suggestion.kind == "date":
            self._schedule(f"{day}: {inline(subject)}")
        elif suggestion.kind == "repeat":
            self._schedule(f"Every {day:%A} from {today + timedelta(days=1)}, ask: {inline(subject)}")

    def _schedule(self, item: str) -> None:
        edit_text(self._scope.checklist, lambda text: under_heading(text, "## Your items", f"- [ ] {item}"))

    def _store(self, changed: Suggestion) -> None:
        past = ledger.load(self._ledger)
        ledger.save(self._ledger, [changed if each.name == changed.name else each for each in past])


def _doubt(suggestion: Suggestion, page: str) -> UsageError | None:
    status = drafts.decision(page)
    if status == ACCEPTED and _waits_for_reply(suggestion) and not drafts.written_reply(page):
        return UsageError("`accept` is ticked, but there is no reply.", "Write it under “Your reply”, above the boxes.")
    lines = {} if status else unread(page, drafts.LABELS, drafts.decides)
    return unread_marks(lines) if lines else None


def _waits_for_reply(suggestion: Suggestion) -> bool:
    return suggestion.kind in drafts.ASKS_FOR_A_REPLY and not suggestion.lesson and not suggestion.carried_out
