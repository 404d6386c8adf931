"""The `[BKM-…-EXT]` records of corrections.md, which other agents read and write too."""

import re

from beckmann_agent.candidates.model import Candidate
from beckmann_agent.graph.model import release_name
from beckmann_agent.storage.markup import inline

NAME_FIELD = "Suggested-Entity-ID"
_OPEN = "candidate for next graph update"


def render(candidate: Candidate) -> str:
    fields = {
        "Question type": inline(candidate.category),
        "Tags": "#beckmann, #beckmann-graph-extension-candidate",
        "Extension-Type": candidate.kind,
        **_changing_fields(candidate),
    }
    return "\n".join([f"[{candidate.id}]", *(f"{key}: {value}" for key, value in fields.items())])


def logged(candidate: Candidate) -> Candidate:
    """With its present name among those by which its record is known."""
    return candidate.but(logged_as=tuple(dict.fromkeys([*candidate.logged_as, inline(candidate.draft.title)])))


def updated(text: str, candidate: Candidate) -> str:
    """corrections.md with our record of the candidate brought up to date. Lines that others added to it stay."""
    fields = _changing_fields(candidate)

    def line(found: re.Match[str]) -> str:
        return f"{found[1]}: {fields[found[1]]}" if found[1] in fields else found[0]

    def block(found: re.Match[str]) -> str:
        return re.sub(r"(?m)^([\w-]+): .*$", line, found[0]) if _is_ours(found[0], candidate) else found[0]

    return _block(candidate.id).sub(block, text)


def removed(text: str, candidate: Candidate) -> str:
    return _block(candidate.id).sub(lambda found: "" if _is_ours(found[0], candidate) else found[0], text)


def _changing_fields(candidate: Candidate) -> dict[str, str]:
    status = {"open": _OPEN, "accepted": f"{_OPEN} (accepted)", "rejected": "rejected"}[candidate.decision]
    if candidate.closed_by:
        status = f"closed, covered by {inline(candidate.closed_by.title)}"
    return {
        NAME_FIELD: inline(candidate.draft.title),
        "Suggested-Entity-Type": inline(candidate.draft.entity_type or "relation"),
        "Suggested-Description": inline(candidate.draft.description),
        "Source": inline(release_name(candidate.graph.name, candidate.graph.version)),
        "Status": f"merged into {candidate.merged_into}" if candidate.merged_into else status,
    }


def _block(record_id: str) -> re.Pattern[str]:
    return re.compile(rf"(?m)^\[{re.escape(record_id)}\][ \t]*\n(?:[\w -]+: .*(?:\n|\Z))+")


def _is_ours(block: str, candidate: Candidate) -> bool:
    """Another agent may have used the same number."""
    return any(f"{NAME_FIELD}: {name}" in map(str.rstrip, block.splitlines()) for name in candidate.logged_as)
