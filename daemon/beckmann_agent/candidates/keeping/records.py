"""The `[BKM-…-EXT]` records of corrections.md, which other agents read and write too."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import cast, get_args

from beckmann_agent.candidates.model import Candidate, Decision, Kind
from beckmann_agent.graph.model import release_name
from beckmann_agent.language.words import key
from beckmann_agent.storage.markup import inline, one_line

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


def logged_name(candidate: Candidate) -> str:
    return inline(candidate.draft.title)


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


def field(fields: Mapping[str, str], name: str) -> str:
    """A value under any spelling of its label; empty if it is still the template's `[placeholder]`."""
    value = one_line(next((value for label, value in fields.items() if key(label) == key(name)), ""))
    return "" if re.fullmatch(r"\[[^\]]*\]|n/?a|none|tbd|[-—–]", value, re.IGNORECASE) else value.strip('`"“”* ')


def reported_kind(fields: Mapping[str, str]) -> Kind:
    written = key(field(fields, "Extension-Type")).removeprefix("new ")
    kinds = (kind for kind in get_args(Kind) if written.startswith(key(kind).removeprefix("new ")))
    return cast(Kind, next(kinds, "new_entity"))


def reported_decision(fields: Mapping[str, str]) -> Decision:
    status = field(fields, "Status").casefold()
    return "rejected" if status.startswith(("rejected", "declined", "dismissed", "withdrawn")) else "open"


def reported_time(record_id: str, now: datetime) -> datetime:
    """The day in the id, if it is one and has come."""
    try:
        return min(now, datetime.strptime(record_id[4:12], "%Y%m%d").replace(hour=12, tzinfo=now.tzinfo))
    except ValueError:
        return now


def _changing_fields(candidate: Candidate) -> dict[str, str]:
    statuses = {"open": _OPEN, "accepted": f"{_OPEN} (accepted)", "rejected": "rejected"}
    status = statuses[candidate.decision]
    if candidate.closed_by:
        status = f"closed, covered by {inline(candidate.closed_by.title)}"
    return {
        NAME_FIELD: logged_name(candidate),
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
