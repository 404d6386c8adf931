"""The tier rules, as pure functions of an entry, its uses and a given time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time

from beckmann_agent.clock import aware
from beckmann_agent.memory.markdown import placement
from beckmann_agent.memory.markdown.entries import Entry, Retired, key_of
from beckmann_agent.memory.markdown.parser import Document
from beckmann_agent.memory.markdown.provenance import project_of

DAY = 86400.0
WEEK = 7 * DAY
PROMOTING_USES = 3
HOLD = 30 * DAY  # how long the rules leave alone what an undo has put back
CLOCK_SKEW = 300
POINTER_LINES = 2
SECTION_NOTE = 4  # lines; more than this says little about the section that it stands in
USUAL_FRAME = 30  # lines of title, headings and comments that may stay whatever the cap leaves for entries


@dataclass(frozen=True)
class Standing:
    """An entry's record of use. Times are Unix seconds, and 0 is never."""

    first_seen: float
    inherited: bool = False  # it was there before we were, so its age is unknown
    counter: int = -1  # the highest `(used Nx)` seen; -1 before the entry has been seen in a file
    uses: int = 0
    last_use: float = 0
    use_before: float = 0
    earned: float = 0  # when it last had three uses within a week, since it was last moved
    moved: float = 0
    held: float = 0  # until when; from `Holds`


def busiest_week(moments: Iterable[float], now: datetime, within_days: int = 7) -> int:
    """The most moments in any seven days whose last moment lies `within_days` of now."""
    past = [moment for moment in moments if moment <= now.timestamp() + CLOCK_SKEW]
    ends = [moment for moment in past if moment >= now.timestamp() - within_days * DAY]
    return max((sum(end - WEEK <= moment <= end for moment in past) for end in ends), default=0)


def used(standing: Standing, now: datetime) -> Standing:
    moment = now.timestamp()
    latest = (standing.use_before, standing.last_use, moment)
    earned = moment if busiest_week(latest, now) >= PROMOTING_USES else standing.earned
    before = standing.last_use if standing.last_use >= standing.moved else 0
    return replace(standing, uses=standing.uses + 1, last_use=moment, use_before=before, earned=earned)


def moved(standing: Standing, now: datetime) -> Standing:
    """Uses before a move earn nothing after it, so that an entry cannot flap between tiers."""
    last_use = min(standing.last_use, now.timestamp() - 0.001)
    return replace(standing, moved=now.timestamp(), last_use=last_use, use_before=0, earned=0)


def sighted(standing: Standing | None, counter: int, now: datetime, inherited: bool) -> Standing:
    if standing is None:
        return Standing(now.timestamp(), inherited, counter)
    if standing.counter >= counter:
        return standing
    for _ in range(0 if standing.counter < 0 else min(counter - standing.counter, PROMOTING_USES)):
        standing = replace(used(standing, now), uses=standing.uses)  # the counter itself keeps the total
    return replace(standing, counter=counter)


def standing_of(entry: Entry, known: Mapping[str, Standing], now: datetime) -> Standing:
    """A block stands as its parts do together, and a pattern block brings its own occurrences."""
    whole = _recorded(entry, known, now)
    if entry.kind != "pattern":
        return whole
    moments = _occurrences(entry)
    first = min([whole.first_seen, *map(datetime.timestamp, moments_in(entry.fields.get("Updated", ""))), *moments])
    return replace(whole, first_seen=first, uses=whole.uses + len(moments), last_use=max([whole.last_use, *moments]))


def weekly_uses(entry: Entry, known: Mapping[str, Standing], now: datetime, decay_days: int) -> int:
    """Uses in its busiest week since it was last moved, unless they lie so far back that it would decay again."""
    standing = _recorded(entry, known, now)
    if standing.held > now.timestamp():
        return 0
    moments = (at for at in (*_occurrences(entry), standing.use_before, standing.last_use) if at > standing.moved)
    earned = standing.earned and idle_days(standing, now) < decay_days
    return max(busiest_week(moments, now, decay_days), PROMOTING_USES if earned else 0)


def promotes(entry: Entry, known: Mapping[str, Standing], now: datetime, decay_days: int) -> bool:
    return weekly_uses(entry, known, now, decay_days) >= PROMOTING_USES


def was_taken_back(entry: Entry, home: str, retired: Iterable[Retired]) -> bool:
    """Struck out by hand, or a copy of a retired line of its project, unless the user has said it again since."""
    project = project_of("", f"From {home}") or project_of(entry.text, entry.context)
    return entry.text.startswith("~~") or any(
        key_of(past.text) in entry.keys
        and past.project == project
        and not (entry.origin == "user" and past.retired and (entry.written(past.retired) or date.min) >= past.retired)
        for past in retired
    )


def idle_days(standing: Standing, now: datetime) -> int:
    return int((now.timestamp() - max(standing.last_use, standing.first_seen)) // DAY)


def decays(entry: Entry, standing: Standing, now: datetime, days: int) -> bool:
    settled = now.timestamp() - standing.moved >= WEEK and standing.held <= now.timestamp()
    return settled and not entry.confirmed and idle_days(standing, now) >= days


def value(entry: Entry, standing: Standing, now: datetime) -> tuple[float, ...]:
    """Lower leaves hot memory first: unverified, unconfirmed, least used, oldest; this week's last."""
    moment = now.timestamp()
    day = entry.written(now.date())
    born = datetime.combine(day, time.max, now.tzinfo).timestamp() if day else standing.first_seen
    if day is None and standing.inherited and not any(heading.recent for heading in entry.trail):
        born = 0
    this_week = moment - max(born, standing.moved) < WEEK
    wanted = not entry.tentative and entry.is_hot
    uses = standing.uses + entry.counter
    return entry.confirmed, standing.held > moment, wanted, this_week, uses, max(born, standing.last_use), entry.line


def evictions(
    document: Document, known: Mapping[str, Standing], now: datetime, limit: int, arriving: Iterable[str]
) -> list[Entry]:
    """The fewest of the least valuable entries whose leaving brings the file, with its pointer, within the limit."""
    if len(document.lines) <= limit:
        return []
    fresh = {key: moved(known.get(key) or Standing(now.timestamp()), now) for key in arriving}
    known = {**known, **{key: replace(standing, held=now.timestamp() + HOLD) for key, standing in fresh.items()}}

    def rank(entry: Entry) -> tuple[float, ...]:
        confirmed, *rest = value(entry, standing_of(entry, known, now), now)
        unfinished = not document.ends_line and entry.span.stop == len(document.lines)
        return len(entry.span) + POINTER_LINES <= limit, confirmed, unfinished, *rest

    queue = sorted(document.entries, key=rank)

    def fits(count: int) -> bool:
        return len(placement.with_pointer(document, placement.remove(document, queue[:count]), ["a file"])) <= limit

    if len(placement.remove(document, queue)) + POINTER_LINES > min(limit, max(USUAL_FRAME, limit // 2)):
        queue = _with_asides(document, queue)
    if not fits(len(queue)):  # the front matter alone is too long
        return []
    fewest = bisect_left(range(len(queue)), True, lo=max(0, len(queue) - limit), key=fits)
    return sorted(queue[:fewest], key=lambda entry: entry.line)


def _with_asides(document: Document, queue: Sequence[Entry]) -> list[Entry]:
    """The queue for leaving, with each aside beside the entry that it is about. Those about nothing go first."""
    turns = {entry.span.start: turn for turn, entry in enumerate(queue)}
    last_turns = {document.section_at(start).start: turn for start, turn in turns.items()}
    joining: dict[int, list[Entry]] = defaultdict(list)
    notes: dict[int, list[Entry]] = defaultdict(list)
    for aside in _asides(document):
        section = document.section_at(aside.span.start)
        if aside.raw.startswith("["):
            label = aside.raw.partition("]:")[0].casefold() + "]"
            citing = (turn for turn, entry in enumerate(queue) if label in entry.raw.casefold())
            joining[max(citing, default=-1)].append(aside)
        elif section.start + 1 < aside.span.start and aside.span.stop < section.end and aside.span.stop in turns:
            joining[turns[aside.span.stop]].append(aside)
        else:
            notes[section.start].append(aside)
    for start, found in notes.items():
        brief = sum(len(aside.span) for aside in found) <= SECTION_NOTE
        joining[last_turns.get(start, -1) if brief else -1] += found
    return [*joining[-1], *(each for turn, entry in enumerate(queue) for each in (*joining[turn], entry))]


def _asides(document: Document) -> Iterator[Entry]:
    """Comments, link definitions, "Last updated" lines and empty headings: no entries, but they count for the cap."""
    taken = {number for span in (*(entry.span for entry in document.entries), *document.leads) for number in span}
    for block, below in zip(document.blocks, [*document.blocks[1:], None], strict=True):
        if block == document.title or block.kind in ("rule", "quote") or taken & {*range(block.start, block.end)}:
            continue
        trail = document.section_at(block.start).trail
        if block.kind == "heading":
            if below and not 0 < below.level <= block.level:
                continue  # it goes with the last thing under it
            trail = trail[:-1]
        yield Entry("\n".join(document.lines[block.start : block.end]), block.start + 1, "aside", trail)


def _recorded(entry: Entry, known: Mapping[str, Standing], now: datetime) -> Standing:
    first, *others = parts = [known[key] for key in entry.keys if key in known] or [Standing(now.timestamp())]
    if not others:
        return first
    latest = {name: max(getattr(part, name) for part in parts) for name in ("last_use", "earned", "moved", "held")}
    return replace(first, uses=sum(part.uses for part in parts), **latest)


def _occurrences(entry: Entry) -> list[float]:
    fields = entry.fields if entry.kind == "pattern" else {}
    listed = next((value for name, value in fields.items() if name.startswith("Occurrences")), "")
    return [moment.timestamp() for moment in moments_in(listed)]


def moments_in(text: str) -> list[datetime]:
    """Of a pattern block's field. What cannot be read is left out."""
    moments = []
    for part in text.split(","):
        with suppress(ValueError, OverflowError):
            moments.append(aware(datetime.fromisoformat(part.strip())))
    return moments
