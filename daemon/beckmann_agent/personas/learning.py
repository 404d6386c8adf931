"""Take in a statement for a persona: as a new warm pattern, one more occurrence, or a correction."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.meaning.statements import contradicts, same_statement
from beckmann_agent.memory import conflicts
from beckmann_agent.memory.learning import Remembered
from beckmann_agent.memory.markdown.entries import Entry, key_of, statement
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.personas import standing
from beckmann_agent.personas.draft import Draft
from beckmann_agent.personas.log import CORRECTION, REMEMBER, Log, Record
from beckmann_agent.personas.pattern import Pattern
from beckmann_agent.storage import markup


def remember(draft: Draft, text: str, *, correction: bool, is_crisis: bool) -> Remembered:
    tiers, now, kind = draft.tiers, draft.now, CORRECTION if correction else REMEMBER
    known = next((pattern for pattern in draft.patterns() if _repeats(pattern.description, text)), None)
    lines = _plain_lines(draft)
    if known is None and (line := next((line for line in lines if _repeats(line[1].text, text)), None)):
        tiers.note_uses([line[1].text], now)
        Log(draft.folder).add(Record(now, kind, line[1].key))
        return Remembered(text, line[0], repeat=True)

    pattern = _occurred(draft, known or Pattern(new_id(draft, "note", text), draft.folder.slug, text, updated_at=now))
    replaced = standing.rivals(draft, pattern) if correction else []
    why = f"superseded by: {text}"
    retirements = [conflicts.retirement(tiers.policy, *draft.take_out(old.id), why, now) for old in replaced]
    standing.displace_rivals(draft, pattern)
    try:
        standing.promote_if_earned(draft, pattern, is_crisis)
    except BeckmannError as error:  # a broken USER.md must not cost the statement
        logger.warning("Remembered, but not promoted: {}", error)

    plan = draft.plan("add", others=retirements)
    file, shown = draft.file_of(pattern.id), markup.shorten(text, 80)
    actions = [f"{'Counted again in' if known else 'Added to'} {tiers.policy.name_of(file)}: “{shown}”."]
    actions += [f"Changed “{markup.shorten(old.description, 80)}” → “{shown}”." for old in replaced]
    tiers.apply_tiered(replace(plan, actions=[*actions, *plan.actions]), now)
    Log(draft.folder).add(Record(now, kind, pattern.id))

    disputed = [line for line in lines if contradicts(statement(line[1].text), text, LexicalEmbedder())]
    asked = [conflicts.ask(tiers, line, (file, draft.block(pattern))) for line in disputed[:3] if not known]
    return Remembered(text, file, known is not None, [old.description for old in replaced], next(iter(asked), None))


def new_id(draft: Draft, prefix: str, text: str) -> str:
    """It holds none of the text's words, because the history keeps it after the text is forgotten."""
    name = f"{prefix}-{key_of(text)[:8]}"
    while draft.get_pattern(draft.folder.slug, name):  # its description has been edited since
        name = f"{prefix}-{key_of(name)[:8]}"
    return name


def _occurred(draft: Draft, pattern: Pattern) -> Pattern:
    pattern = replace(pattern, occurrences=[*pattern.occurrences, draft.now], updated_at=draft.now)
    with suppress(BeckmannError):
        pattern.persona_weight = draft.get_current_weight(pattern.persona_slug)
    draft.save_pattern(pattern)
    return pattern


def _plain_lines(draft: Draft) -> list[tuple[Path, Entry]]:
    """What people and other agents have written outside pattern blocks."""
    parts = ((path, part) for path in draft.tiers.policy.files() for part in draft.tiers.read(path).parts)
    return [(path, part) for path, part in parts if part.kind != "pattern" and not part.superseded]


def _repeats(old: str, new: str) -> bool:
    return statement(old) == statement(new) or same_statement(statement(old), statement(new), LexicalEmbedder())
