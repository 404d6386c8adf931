"""A persona's files as the upstream skill lays them out: patterns as blocks of ten lines, and their history."""

import math
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from beckmann_agent.clock import aware
from beckmann_agent.errors import UsageError
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.parser import parse_version
from beckmann_agent.memory.tiers.rules import moments_in
from beckmann_agent.personas.promotion import KEPT_OCCURRENCES, MemoryTier, Pattern
from beckmann_agent.scope import Scope
from beckmann_agent.storage import markup
from beckmann_agent.storage.files import make_dirs, write_new

HISTORY_HEADER = "# Weight History\n\n"
BLOCK_LINES = 11  # with the blank line before it
_OCCURRENCES = "Occurrences (last 10)"
_UNDATED = datetime.fromtimestamp(0, UTC)

Stored = tuple[Path, Entry, Pattern]


def file_for(scope: Scope, tier: MemoryTier) -> Path:
    """Where a pattern goes when it enters the tier."""
    return {MemoryTier.HOT: scope.hot, MemoryTier.WARM: scope.index}.get(tier, scope.archive / "general.md")


def title_for(scope: Scope, tier: str) -> str:
    return f"{tier.upper()} Memory — {scope.persona}"


def create_missing(scope: Scope) -> None:
    make_dirs(scope.archive)
    starts = {file_for(scope, tier): f"# {title_for(scope, tier)}\n" for tier in (MemoryTier.HOT, MemoryTier.WARM)}
    for path, text in (starts | {scope.weight_history: HISTORY_HEADER}).items():
        if not os.path.lexists(path):
            with suppress(FileExistsError):
                write_new(path, text)


def history_line(now: datetime, *fields: str) -> str:
    """The last field is free text. A space after DECAYED HOT lines it up with PROMOTED."""
    *fixed, reason = fields
    fixed = [markup.one_line(field) + " " * field.startswith("DECAYED HOT") for field in fixed]
    return " | ".join([f"- {aware(now).isoformat(timespec='seconds')}", *fixed, markup.inline(reason)]) + "\n"


def pattern_of(entry: Entry, slug: str, file_tier: MemoryTier = MemoryTier.HOT) -> Pattern:
    """A field that cannot be read gets its default. A block is never warmer than the file that holds it."""
    fields = entry.fields
    named = MemoryTier.__members__.get(fields.get("Tier", "HOT"), MemoryTier.WARM)
    occurrences = moments_in(fields.get(_OCCURRENCES, ""))
    return Pattern(
        entry.pattern_id,
        slug,
        markup.one_line(entry.text),
        max(named, file_tier, key=list(MemoryTier).index),
        int(_number(fields.get("Specificity", ""))),
        _number(fields.get("Persona weight", "")),
        occurrences,
        next(iter(moments_in(fields.get("Updated", ""))), max(occurrences, default=_UNDATED)),
    )


def block_of(pattern: Pattern, earlier: Entry | None = None) -> Entry:
    """Of an earlier block only the values that differ are rewritten, so that others' additions to it stay."""
    name = checked_id(pattern.id)
    closing = f"<!-- /pattern:{name} -->"
    raw = earlier.raw if earlier else f"<!-- pattern:{name} -->\n## {name}\n\n{closing}"
    before = _values(pattern_of(earlier, pattern.persona_slug)) if earlier else {}
    for label, value in _values(pattern).items():
        if before.get(label) != value:
            line = f"- **{label}**: {value}"
            found = re.search(rf"(?m)^- \*\*{re.escape(label)}\*\*:.*$", raw)
            at = raw.rindex(closing)
            raw = raw[: found.start()] + line + raw[found.end() :] if found else f"{raw[:at]}{line}\n{raw[at:]}"
    return Entry(raw, kind="pattern", trail=earlier.trail if earlier else ())


def with_block_replaced(path: Path, old: Entry, new: Entry, text: str) -> str:
    """Found by its id, in case someone has saved the file since it was read."""
    document = parse_version(path, text)
    present = next(iter(document.find(old.raw)), None)
    present = present or next((entry for entry in document.entries if entry.pattern_id == old.pattern_id), None)
    if present is None:
        return text
    lines = [*document.lines[: present.span.start], new.raw, *document.lines[present.span.stop :]]
    return "\n".join(lines) + "\n"


def checked_id(pattern_id: str) -> str:
    if not pattern_id or pattern_id != markup.one_line(pattern_id) or re.search(r"[<>|]", pattern_id):
        raise UsageError(
            f"{pattern_id[:60]!r} cannot be a pattern's id.", "Use one line without <, > or |, like deploy-checklist."
        )
    return pattern_id


def _values(pattern: Pattern) -> dict[str, str]:
    occurrences = sorted(map(aware, pattern.occurrences))[-KEPT_OCCURRENCES:]
    return {
        # Upstream looks for the block's comments anywhere in the file, escaped or not; a second space hides them.
        "Description": re.sub(r"<!-- (?=/?pattern:)", "<!--  ", markup.inline(pattern.description)),
        "Tier": MemoryTier(pattern.tier).value,
        "Specificity": str(int(pattern.specificity)),
        "Persona weight": f"{pattern.persona_weight:.4f}",
        _OCCURRENCES: ", ".join(moment.isoformat() for moment in occurrences),
        "Updated": aware(pattern.updated_at).isoformat(),
    }


def _number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    return 0.0
