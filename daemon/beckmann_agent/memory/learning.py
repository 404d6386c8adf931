"""Take in a statement: as a repeat, as a new entry, or as a correction of an earlier one."""

import heapq
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from typing import Protocol

from beckmann_agent.errors import UsageError
from beckmann_agent.language.dates import anchored
from beckmann_agent.language.lessons import MAX_LENGTH, MAX_LINES, Lesson, lesson_by_opening
from beckmann_agent.language.statements import repeats
from beckmann_agent.memory import conflicts
from beckmann_agent.memory.changes.plans import Move, Plan, located
from beckmann_agent.memory.markdown.entries import Entry, Heading, bullet, statement
from beckmann_agent.memory.markdown.parser import Document
from beckmann_agent.memory.retiring import retirement
from beckmann_agent.memory.rivals import Rival, by_words
from beckmann_agent.memory.tiers.policy import Filed
from beckmann_agent.memory.tiers.tiers import MANY_FILES, Tiers
from beckmann_agent.scope import DOMAINS, PROJECTS
from beckmann_agent.storage import markup
from beckmann_agent.storage.files import checked_name
from beckmann_agent.storage.stamps import stamp

COMPARED = 500
MOST_PAGES = 3


@dataclass(frozen=True)
class Remembered:
    text: str
    file: Path
    repeat: bool = False
    superseded: list[str] = field(default_factory=list)  # the texts of the entries that it replaced
    conflict: Path | None = None  # where the user is asked about a line that it disagrees with


class RivalFinder(Protocol):
    def of(self, tiers: Tiers, text: str, home: str, peers: Iterable[Filed], today: date) -> list[Rival]: ...


def home_for(project: str | None, domain: str | None) -> str:
    if project is not None:
        return f"{PROJECTS}/{checked_name(project, 'project')}.md"
    return "" if domain is None else f"{DOMAINS}/{checked_name(domain, 'domain')}.md"


def statement_in(text: str) -> Lesson:
    """For a text that is to be kept whatever it says. "No, I use pnpm" is a correction there too."""
    if not markup.one_line(text):
        raise UsageError("There is nothing to remember.", "Give the text of the note.")
    if len(text) > MAX_LENGTH or len(text.strip().splitlines()) > MAX_LINES:
        raise UsageError(
            f"An entry holds at most {MAX_LENGTH} characters on {MAX_LINES} lines.",
            "Save a longer text as a Markdown file in the memory folder's `domains/`, where search finds it.",
        )
    lesson = lesson_by_opening(text.strip())
    return Lesson(lesson.text, correction=True) if lesson and lesson.correction else Lesson(text.strip())


def bears_on_an_entry(tiers: Tiers, rivals: RivalFinder, text: str, home: str, now: datetime) -> bool:
    """Whether it repeats one, or clearly corrects one."""
    peers, today = _peers(tiers, home, Entry(bullet(text, "user", now.date()))), now.date()
    if any(_is_repeated(peer, text, today) for _, peer in peers) or by_words(tiers, text, peers, today):
        return True
    return any(rival.sure for rival in rivals.of(tiers, text, home, peers, today))


def remember(tiers: Tiers, rivals: RivalFinder, lesson: Lesson, home: str, now: datetime) -> Remembered:
    text, policy, today = lesson.text, tiers.policy, now.date()
    entry = Entry(bullet(text, "user", today, lesson.via))
    judged = rivals.of(tiers, text, home, _peers(tiers, home, entry), today) if lesson.correction else []
    in_workspace = any(rival.retires and rival.path not in policy.files() for rival in judged)
    with tiers.scope.workspace_lock if in_workspace else nullcontext(), tiers.lock:
        tiers.reconcile(now, brief=True)
        peers = sorted(_peers(tiers, home, entry), key=lambda peer: peer[1].kind != "pattern")
        same = next((peer for peer in peers if _is_repeated(peer[1], entry.text, today)), None)
        others = [peer for peer in peers if peer is not same]
        opposed = _standing(tiers, [*judged, *by_words(tiers, text, others, today, correction=lesson.correction)])
        replaced = [rival for rival in opposed if rival.retires]
        why = f"superseded by “{markup.shorten(text, 80)}”"
        retired = [move for old in replaced for move in retirement(tiers, old.path, old.entry, why, now)]
        own_way = None if home else policy.take_in(tiers, text, same and same[1], retired, now)
        plan, (file, kept) = own_way or _as_bullet(tiers, entry, home, same, retired, now)
        gone = list(dict.fromkeys(old.said for old in replaced))
        tiers.apply(_described(tiers, plan, None if same else file, lesson, gone, now), now)
        if kept.kind != "pattern":  # a pattern block holds its own occurrences, and its policy settles its conflicts
            tiers.note_uses([kept.text], now)
        policy.told(kept, lesson.correction, now)
        disputed = [old for old in opposed if not old.retires and (old.entry.kind != "pattern" or old.judged)]
        disputed = disputed[:MOST_PAGES] if lesson.correction or not same else []
        asked = [conflicts.ask(tiers, (old.path, old.entry), (file, kept)) for old in disputed]
    return Remembered(text, file, bool(same), gone, next(iter(asked), None))


def _is_repeated(entry: Entry, text: str, today: date) -> bool:
    """The same words on another day are news if they say "tomorrow"."""
    old, new = statement(entry.text), statement(text)
    written = entry.written(today) if entry.origin == "user" else None
    return repeats(old, new) and (not written or repeats(anchored(old, written), anchored(new, today)))


def _standing(tiers: Tiers, found: Sequence[Rival]) -> list[Rival]:
    """Each line once, as it stands now: its file may have changed while the models read."""
    standing: dict[tuple[Path, int], Rival] = {}
    for rival in found:
        for entry in located(tiers.read(rival.path), [rival.entry]):
            standing.setdefault((rival.path, entry.line), replace(rival, entry=entry))
    return list(standing.values())


def new_move(tiers: Tiers, entry: Entry, home: str) -> Move:
    """A new entry goes to its project or domain, or else to hot memory; never under a heading that confirms it."""
    policy = tiers.policy
    wanted = next((p for p in policy.warm_files() if policy.name_of(p).casefold() == home.casefold()), None)
    wanted = wanted or (policy.root / home if home else policy.hot)
    path = policy.usable(wanted)
    if path != wanted and not home:
        path = policy.usable(policy.overflow)
    entry = replace(entry, trail=_section(tiers.read(path)))
    return Move(entry, None, path, entry, policy.title_of(path))


def _as_bullet(
    tiers: Tiers, entry: Entry, home: str, same: Filed | None, retired: Sequence[Move], now: datetime
) -> tuple[Plan, Filed]:
    moves = [*retired, *([] if same else [new_move(tiers, entry, home)])]
    saved = tiers.last_outside_save()
    quiet = saved is None or abs(now.timestamp() - saved) >= tiers.settings.memory_quiet
    plan = tiers.plan("add", [], now, moves) if moves and quiet else Plan("add", moves=moves)
    return plan, same or (plan.moves[len(retired)].destination or tiers.policy.hot, entry)


def _section(document: Document) -> tuple[Heading, ...]:
    tops = [section.trail for section in document.sections if len(section.trail) == 1]
    for title in ("Remembered", "Active Patterns", "Patterns"):
        for trail in tops:
            if trail[0].title.startswith(title):
                return trail
    return (Heading.named("Remembered"),) if tops else ()


def _peers(tiers: Tiers, home: str, entry: Entry) -> list[Filed]:
    """The live entries of the same scope in every tier; of very many, those with the most words in common."""
    policy = tiers.policy
    peers = [
        (path, part)
        for path in (policy.hot, *_files_of(tiers, home, entry))
        for part in tiers.read(path).parts
        if not part.superseded and (path != policy.hot or policy.home(part, path).casefold() == home.casefold())
    ]
    if len(peers) <= COMPARED:
        return peers
    from rapidfuzz import fuzz, process

    texts = [part.text.casefold() for _, part in peers]
    nearest = process.extract(entry.text.casefold(), texts, scorer=fuzz.token_set_ratio, limit=COMPARED)
    return [peers[number] for number in sorted(number for _, _, number in nearest)]


def _files_of(tiers: Tiers, home: str, entry: Entry) -> list[Path]:
    """Beside the hot one. All of the archive counts as global, so of very many these are the latest saved."""
    policy = tiers.policy
    files = [path for path in policy.files()[1:] if policy.home(entry, path).casefold() == home.casefold()]
    if len(files) <= MANY_FILES:
        return files
    return heapq.nlargest(MANY_FILES, files, key=lambda path: found.modified if (found := stamp(path)) else 0)


def _described(tiers: Tiers, plan: Plan, file: Path | None, lesson: Lesson, gone: Sequence[str], now: datetime) -> Plan:
    shown = markup.shorten(lesson.text, 80)
    added = [f"Added to {tiers.policy.name_of(file)}: “{shown}”."] if file else []
    changed = [f"Changed “{markup.shorten(old, 80)}” → “{shown}”." for old in gone]
    logged = changed or ([f"Correction: “{shown}”."] if lesson.correction and file else [])
    edits = [*plan.edits, *tiers.corrections.logging(logged, now)]
    return replace(plan, actions=[*added, *changed, *plan.actions], edits=edits)
