"""Turn a line of any file into history."""

import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from beckmann_agent.language.lessons import without_lead_in
from beckmann_agent.language.words import term_set
from beckmann_agent.memory.changes.plans import Move
from beckmann_agent.memory.dating import day_in, heading_day, own_day
from beckmann_agent.memory.markdown.entries import Entry, bullet, struck_out
from beckmann_agent.memory.markdown.provenance import AFTER_LABEL, DISTILLED, project_of
from beckmann_agent.memory.tiers.tiers import Tiers

_NOTED = re.compile(rf"\d\d:\d\d (?:Said|Decision|Correction|Date|Key point){AFTER_LABEL}(?P<text>.+)", re.DOTALL)


def retirement(tiers: Tiers, path: Path, entry: Entry, why: str, now: datetime) -> list[Move]:
    """Its move to the archive, with its own day and project. The heartbeat's copies of it go too."""
    policy, scope, today = tiers.policy, tiers.scope, now.date()
    noted = _NOTED.fullmatch(entry.text) or DISTILLED.fullmatch(entry.text)
    said = Entry(bullet(without_lead_in(noted["text"]), "user", today)) if noted and not noted["who"] else entry
    day = own_day(entry, today) or heading_day(entry.context, path.stem, today) or day_in(path.stem)
    project = project_of(entry.text, entry.context, scope.project_names())
    source = policy.name_of(path) if path.is_relative_to(scope.root) else scope.cite(path)
    marks = [f"{today}, from {source}", f"project {project}" if project else "", f"said {day}" if day else ""]
    note = ", ".join(filter(None, marks))
    history = Entry(struck_out(said, f"{note}, {why}", today))
    moves = [replace(policy.retirement(path, entry, why, now), arriving=history)]
    for part in tiers.read(scope.distilled).parts if path.parent == scope.daily else ():
        copy = DISTILLED.fullmatch(part.text)
        if copy and scope.workspace / copy["note"] == path and term_set(said.text) <= term_set(copy["text"]):
            moves.append(Move(part, scope.distilled, None, part))
    return moves
