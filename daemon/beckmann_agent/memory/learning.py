"""Take in a statement: as a repeat, as a new entry, or as a correction of an earlier one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from beckmann_agent.errors import UsageError
from beckmann_agent.language.lessons import MAX_LENGTH, MAX_LINES
from beckmann_agent.memory import conflicts
from beckmann_agent.memory.changes import plans
from beckmann_agent.memory.changes.plans import Move, Plan
from beckmann_agent.memory.markdown.entries import Entry, Heading, bullet, statement
from beckmann_agent.memory.markdown.parser import Document
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.storage import markup
from beckmann_agent.storage.files import checked_name

COMPARED = 500
Comparison = Callable[[str, str, Embedder], bool]
Filed = tuple[Path, Entry]


@dataclass(frozen=True)
class Remembered:
    text: str
    file: Path
    repeat: bool = False
    superseded: list[str] = field(default_factory=list)  # the texts of the entries that it replaced
    conflict: Path | None = None  # where the user is asked about a line that it disagrees with


def home_for(project: str | None, domain: str | None) -> str:
    if project is not None:
        return f"projects/{checked_name(project, 'project')}.md"
    return "" if domain is None else f"domains/{checked_name(domain, 'domain')}.md"


def checked_text(text: str) -> str:
    if not markup.one_line(text):
        raise UsageError("There is nothing to remember.", "Give the text of the note.")
    if len(text) > MAX_LENGTH or len(text.strip().splitlines()) > MAX_LINES:
        raise UsageError(
            f"An entry holds at most {MAX_LENGTH} characters on {MAX_LINES} lines.",
            "Save a longer text as a Markdown file in the memory folder's `domains/`, where search finds it.",
        )
    return text.strip()


def remember(
    tiers: Tiers, text: str, now: datetime, embedder: Embedder, *, home: str, origin: str, correction: bool
) -> Remembered:
    from beckmann_agent.meaning.statements import contradicts, same_statement

    entry = Entry(bullet(text, origin, now.date()))
    with tiers.lock:
        tiers.reconcile(now)
        peers = _peers(tiers, home, entry)
        same = next((peer for peer in peers if _repeats(peer[1], entry, same_statement, embedder)), None)
        opposed = [p for p in peers if p is not same and contradicts(statement(p[1].text), entry.text, embedder)]
        replaced = [peer for peer in opposed if correction and origin == "user" and peer[1].origin != "other"]
        moves = [
            conflicts.retirement(tiers.policy, *peer, f"superseded by “{markup.shorten(text, 80)}”", now)
            for peer in replaced
        ]
        moves += [] if same else [new_move(tiers, entry, home)]
        plan = tiers.plan("add", [], now, moves) if moves and tiers.is_quiet(now) else Plan("add", moves=moves)
        file = same[0] if same else plan.moves[len(moves) - 1].destination
        assert file is not None
        tiers.apply_tiered(_described(tiers, plan, None if same else file, text, replaced, correction, now), now)
        kept = same[1] if same else entry
        tiers.note_uses([kept.text], now)
        disputed = [peer for peer in opposed if peer not in replaced] if correction or not same else []
        asked = [conflicts.ask(tiers, peer, (file, kept)) for peer in disputed[:3]]
    return Remembered(text, file, bool(same), [old.text for _, old in replaced], next(iter(asked), None))


def new_move(tiers: Tiers, entry: Entry, home: str) -> Move:
    """A new entry goes to its project or domain, or else to hot memory; never under a heading that confirms it."""
    policy = tiers.policy
    wanted = next((p for p in policy.warm_files() if policy.name_of(p).casefold() == home.casefold()), None)
    wanted = wanted or (policy.root / home if home else policy.hot)
    path = policy.usable(wanted)
    if path != wanted and not home:
        path = policy.usable(policy.root / "domains" / "general.md")
    return Move.new(replace(entry, trail=_section(tiers.read(path))), path, policy.title_of(path))


def fits_hot(tiers: Tiers, move: Move, now: datetime) -> bool:
    return len(plans.arrived(tiers.read(tiers.policy.hot), [move]).lines) <= tiers.limit(now)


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
        for path in policy.files()
        if path == policy.hot or policy.home(entry, path).casefold() == home.casefold()
        for part in tiers.read(path).parts
        if not part.superseded and (path != policy.hot or policy.home(part, path).casefold() == home.casefold())
    ]
    if len(peers) <= COMPARED:
        return peers
    from rapidfuzz import fuzz, process

    texts = [part.text.casefold() for _, part in peers]
    nearest = process.extract(entry.text.casefold(), texts, scorer=fuzz.token_set_ratio, limit=COMPARED)
    return [peers[number] for number in sorted(number for _, _, number in nearest)]


def _repeats(old: Entry, new: Entry, same_statement: Comparison, embedder: Embedder) -> bool:
    return statement(old.text) == statement(new.text) or same_statement(
        statement(old.text), statement(new.text), embedder
    )


def _described(
    tiers: Tiers, plan: Plan, file: Path | None, text: str, replaced: Sequence[Filed], correction: bool, now: datetime
) -> Plan:
    shown = markup.shorten(text, 80)
    added = [f"Added to {tiers.policy.name_of(file)}: “{shown}”."] if file else []
    changed = [f"Changed “{markup.shorten(old.text, 80)}” → “{shown}”." for _, old in replaced]
    logged = changed or ([f"Correction: “{shown}”."] if correction and file else [])
    edits = [*plan.edits, *tiers.policy.log_lines(logged, now)]
    return replace(plan, actions=[*added, *changed, *plan.actions], edits=edits)
