"""The port on a plain folder of personas. It needs no settings, database or daemon."""

from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.clock import aware
from beckmann_agent.memory.changes.plans import Edit, Move, Plan, as_edits
from beckmann_agent.memory.markdown.parser import load
from beckmann_agent.memory.tiers import rules
from beckmann_agent.personas import layout, weights
from beckmann_agent.personas.layout import Stored, block_of, checked_id, pattern_of, with_block_replaced
from beckmann_agent.personas.policy import PersonaPolicy
from beckmann_agent.personas.promotion import MemoryTier, Pattern
from beckmann_agent.scope import Scope
from beckmann_agent.storage.locks import folder_lock
from beckmann_agent.storage.shared.file import append_text, edit_text


class FileSystemAdapter:
    def __init__(self, personas_dir: Path | str, user_md_path: Path | str, *, hot_limit: int = 100) -> None:
        folder = Path(personas_dir).absolute()
        self._main = Scope(memory_dir=folder, workspace_dir=folder.parent, personas_dir=folder)
        self._user_md_path = Path(user_md_path).absolute()
        self._hot_limit = hot_limit

    def get_pattern(self, persona_slug: str, pattern_id: str) -> Pattern | None:
        """From any tier."""
        stored = _latest(self._policy(persona_slug), pattern_id)
        return stored and stored[2]

    def save_pattern(self, pattern: Pattern) -> None:
        """Write the block to the file of its tier. A hot one may push others out, for the cap."""
        policy = self._policy(pattern.persona_slug)
        checked_id(pattern.id)
        layout.create_missing(policy.scope)
        with folder_lock(policy.root):
            _carry_out(_saving(policy, pattern))
            if pattern.tier == MemoryTier.HOT:
                _carry_out(_holding_cap(policy, pattern))

    def get_current_weight(self, persona_slug: str) -> float:
        return weights.current_weight(self._user_md_path, self._main.for_persona(persona_slug).root.name)

    def append_promotion_history(
        self, persona_slug: str, timestamp: datetime, pattern_id: str, action: str, justification: str
    ) -> None:
        scope = self._main.for_persona(persona_slug)
        line = layout.history_line(timestamp, action, f"pattern:{checked_id(pattern_id)}", justification)
        layout.create_missing(scope)
        append_text(scope.weight_history, line, header=layout.HISTORY_HEADER)

    def _policy(self, slug: str) -> PersonaPolicy:
        return PersonaPolicy(self._main.for_persona(slug), self._hot_limit)


def _carry_out(plan: Plan) -> None:
    for edit in as_edits(plan):
        edit_text(edit.path, edit.change)


def _latest(policy: PersonaPolicy, pattern_id: str) -> Stored | None:
    """A crash between the two writes of a move leaves the block in both files."""
    copies = [
        (path, entry, pattern_of(entry, policy.root.name, MemoryTier(policy.tier_of(path).upper())))
        for path in policy.files()
        for entry in load(path).entries
        if entry.kind == "pattern" and entry.pattern_id == pattern_id
    ]
    return max(copies, key=lambda copy: copy[2].updated_at, default=None)


def _saving(policy: PersonaPolicy, pattern: Pattern) -> Plan:
    source, entry, before = _latest(policy, pattern.id) or (None, None, None)
    block, destination = block_of(pattern, entry), layout.file_for(policy.scope, pattern.tier)
    if source and entry and before and (before.tier == pattern.tier or source == destination):
        return Plan("save", edits=[Edit(source, partial(with_block_replaced, source, entry, block))])
    return Plan("save", moves=[Move(entry or block, source, destination, block, policy.title_of(destination))])


def _holding_cap(policy: PersonaPolicy, saved: Pattern) -> Plan:
    hot, now = load(policy.hot), aware(saved.updated_at)
    arrived = [entry.key for entry in hot.entries if entry.pattern_id == saved.id]
    shifts = policy.for_cap(rules.evictions(hot, {}, now, policy.limit, arrived))
    return Plan("tidy", moves=policy.moves(shifts, now), edits=policy.log(shifts, now))
