"""Conversations: questions with the same `thread`, measured against the model's window and flushed as it fills."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from beckmann_agent.language.messages import own_words
from beckmann_agent.language.statements import is_replaced
from beckmann_agent.language.words import key, term_set, terms
from beckmann_agent.models.protocol import LanguageModel
from beckmann_agent.proactive.context import thresholds
from beckmann_agent.proactive.context.exchange import Exchange
from beckmann_agent.proactive.context.selection import key_points, remarks
from beckmann_agent.proactive.workspace import daily
from beckmann_agent.proactive.workspace.daily import Note, Section, append_sections
from beckmann_agent.scope import Scope
from beckmann_agent.storage.markup import one_line, shorten
from beckmann_agent.storage.records import load_record, save_record

_MOST_FACTS = 200
_MOST_TURNS = 100  # compact by then even in a vast window, so that the cost of a turn stays bounded
_MOST_CONTEXT_TOKENS = 8000
_RECENT_IDS = 50
_REMARKS_PER_TURN = 2


@dataclass(frozen=True)
class Turn:
    id: str
    number: int
    question: str
    answer: str
    tokens: int
    project: str = ""
    analysis: str = ""


@dataclass
class Thread:
    name: str
    count: int = 0
    level: int = 0  # the highest threshold flushed since the last compaction
    turns: list[Turn] = field(default_factory=list)
    facts: list[Note] = field(default_factory=list)  # these outlive compaction
    held: list[Note] = field(default_factory=list)  # waiting for a threshold
    ids: list[str] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return sum(turn.tokens for turn in self.turns)


_LISTS = {"turns": Turn, "facts": Note, "held": Note}


@dataclass(frozen=True)
class Threads:
    _model: LanguageModel

    def add(self, scope: Scope, name: str, exchange: Exchange, tokens: int) -> None:
        """Notes are written before the thread is saved, so a crash between the two repeats work and loses none."""
        with scope.workspace_lock:
            thread = _load(scope, name)
            if exchange.id in thread.ids:
                return
            facts = exchange.facts()
            thread.count += 1
            thread.ids = [*thread.ids[-_RECENT_IDS:], exchange.id]
            question = shorten(exchange.question, 2000)
            thread.turns.append(
                Turn(
                    exchange.id,
                    thread.count,
                    question,
                    exchange.answer,
                    tokens,
                    exchange.project or "",
                    exchange.analysis,
                )
            )
            thread.facts = _bounded([*thread.facts, *facts])
            reached = min(thresholds.level(thread.tokens, self._model.window), thresholds.ACTIVE)
            stated = [*exchange.said(facts), *facts]
            notes, thread.held = thresholds.due([*thread.held, *stated, exchange.asked(stated)], reached)
            if reached > thread.level:
                notes.insert(0, Note(daily.CONTEXT, f"Turn {thread.count} passed {reached}% of the window."))
                thread.level = reached
            append_sections(scope, [Section(title(name), exchange.moment, notes)], quick=True)
            _save(scope, thread)

    def context(self, scope: Scope, name: str, question: str, now: datetime) -> str:
        """What a prompt needs of the conversation, in a quarter of the window: facts first, then the latest turns."""
        thread = _load(scope, name)
        if self._is_full(thread):
            thread = self._compact(scope, thread, now)
        budget = min(self._model.window // 4, _MOST_CONTEXT_TOKENS)
        facts = self._fitting(self._fact_lines(thread, question), budget // 2)
        budget -= sum(self._model.count_tokens(line) + 1 for line in facts)
        turns = (self._turn_line(turn, budget // 2) for turn in reversed(thread.turns))
        return "\n".join([*facts, *reversed(self._fitting(turns, budget))])

    def turns(self, scope: Scope, name: str) -> list[Turn]:
        return _load(scope, name).turns

    def facts(self, scope: Scope, name: str) -> list[str]:
        """What the user stated in it, oldest first, also in turns that are gone."""
        return [fact.text for fact in _load(scope, name).facts]

    def withdraw(self, scope: Scope, name: str, wrong: Exchange) -> None:
        """Callers hold the workspace lock."""
        thread, said = _load(scope, name), key(wrong.answer)
        if thread.count:
            thread.turns = [replace(turn, answer="") if turn.id == wrong.id else turn for turn in thread.turns]
            thread.held = [replace(note, answer="") if key(note.answer) in said else note for note in thread.held]
            _save(scope, thread)

    def _is_full(self, thread: Thread) -> bool:
        full = thresholds.level(thread.tokens, self._model.window) == thresholds.EMERGENCY
        return full or len(thread.turns) >= _MOST_TURNS

    def _compact(self, scope: Scope, seen: Thread, now: datetime) -> Thread:
        spoken = {text: turn.project for turn in seen.turns for text in remarks(own_words(turn.question))}
        points = [replace(point, project=spoken.get(point.text, "")) for point in key_points([*spoken], self._model)]
        with scope.workspace_lock:
            thread = _load(scope, seen.name)
            if not self._is_full(thread):  # another process got there first
                return thread
            last = thread.turns[-1]
            room = self._model.window // 4
            kept = [turn for turn in thread.turns[-2:] if turn.tokens <= room // 2 or turn is last]
            dropped = thread.turns[: -len(kept)]
            # A remark may be a decision in words that no rule knows.
            said = [Note(daily.SAID, text) for turn in dropped for text in remarks(turn.question)[:_REMARKS_PER_TURN]]
            thread.facts = _bounded([*thread.facts, *said, *points])
            notes = [_summary(thread), *points, *thread.held, _loss(dropped)]
            append_sections(scope, [Section(title(thread.name), now, notes)], quick=True)
            thread.turns = [replace(turn, tokens=min(turn.tokens, room)) for turn in kept]
            thread.held, thread.level = [], 0
            _save(scope, thread)
            return thread

    def _fact_lines(self, thread: Thread, question: str) -> Iterable[str]:
        """Those that share words with the question first, then decisions, then the newest."""
        asked = set(terms(question[:2000]))
        scores = [(len(asked & term_set(fact.text)), _rank(fact), place) for place, fact in enumerate(thread.facts)]
        for *_, place in sorted(scores, reverse=True):
            fact = thread.facts[place]
            later = thread.facts[0 if fact.label == daily.SAID else place + 1 :]  # a remark joins late, at compaction
            if not is_replaced(fact.text, [other.text for other in later if other.label != daily.SAID]):
                yield fact.plain()

    def _turn_line(self, turn: Turn, budget: int) -> str:
        """One line, because a prompt that is short of room drops lines, and half a turn misleads."""
        limit = max(80, budget * 3 // 2)
        answer = f" | Assistant: {shorten(turn.answer, limit)}" if turn.answer else ""
        return f"User: {shorten(turn.question, limit)}{answer}"

    def _fitting(self, lines: Iterable[str], budget: int) -> list[str]:
        kept: list[str] = []
        for line in lines:
            budget -= self._model.count_tokens(line) + 1
            if budget < 0 and kept:
                break
            kept.append(line)
        return kept


def title(name: str) -> str:
    return f"Thread {one_line(name)}"


def _rank(fact: Note) -> int:
    return {daily.DECISION: 2, daily.CORRECTION: 2, daily.SAID: 0}.get(fact.label, 1)


def _bounded(facts: list[Note]) -> list[Note]:
    """Each once, at its latest place. The oldest minor ones leave first; search still finds them in the notes."""
    unique = list({key(fact.text): fact for fact in reversed(facts)}.values())
    kept = set(sorted(unique, key=lambda fact: -_rank(fact))[:_MOST_FACTS])
    return [fact for fact in reversed(unique) if fact in kept]


def _summary(thread: Thread) -> Note:
    words = [word for turn in thread.turns for word in dict.fromkeys(key(turn.question).split()) if len(word) > 3]
    topics = ", ".join([word for word, _ in Counter(words).most_common(60) if terms(word)][:8])
    counts = thresholds.tally(Counter(fact.label for fact in thread.facts))
    filled = f"Turns {thread.turns[0].number} to {thread.count} filled the window ({thread.tokens:,} tokens)."
    return Note(daily.SUMMARY, f"{filled} Topics: {topics}. Noted so far: {counts}.")


def _loss(dropped: list[Turn]) -> Note:
    what = f"the wording of turns {dropped[0].number} to {dropped[-1].number}" if dropped else "most of the last turn"
    return Note(
        daily.COMPACTED, f"Dropped {what} from the prompt. Decisions, action items and open questions carry on."
    )


def _file(scope: Scope, name: str) -> Path:
    return scope.private / "threads" / f"{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:16]}.json"


def _load(scope: Scope, name: str) -> Thread:
    record = load_record(_file(scope, name))
    parsed = {part: [kind(**item) for item in record.get(part, ())] for part, kind in _LISTS.items()}
    return Thread(**{"name": name, **record, **parsed})


def _save(scope: Scope, thread: Thread) -> None:
    lists = {part: [vars(item) for item in getattr(thread, part)] for part in _LISTS}
    save_record(_file(scope, thread.name), vars(thread) | lists)
