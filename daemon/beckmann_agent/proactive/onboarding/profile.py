"""Answers put into USER.md and SOUL.md without overwriting anything that a person wrote."""

import re

from beckmann_agent.language.words import key
from beckmann_agent.proactive.workspace.alignment import LEARNED, PLACEHOLDER
from beckmann_agent.storage import front_matter

_HEADING = "## From onboarding"


def with_field(text: str, label: str, value: str) -> str:
    """Fill the label's placeholder, or replace what was only overheard; otherwise add a line."""
    fields = re.compile(rf"^[-*] \*\*{re.escape(label)}(?::\*\*|\*\*:)(?P<value>.*)$", re.MULTILINE | re.IGNORECASE)
    line = f"- **{label}:** {value}"
    present = list(fields.finditer(text, front_matter.body_start(text)))
    if any(key(LEARNED.sub("", found["value"])) == key(LEARNED.sub("", value)) for found in present):
        return text
    for found in present:
        if PLACEHOLDER.search(found[0]) or LEARNED.search(found[0]):
            return text[: found.start()] + line + text[found.end() :]
    return text if present and LEARNED.search(value) else under_heading(text, _HEADING, line)


def under_heading(text: str, heading: str, line: str) -> str:
    """Add a line at the end of a section, which is made if need be. A line that is there already is not added."""
    if line in text.split("\n"):
        return text
    section = re.search(rf"^{re.escape(heading)}[ \t]*$.*?(?=\s*^#{{1,2}} |\s*\Z)", text, re.M | re.S | re.I)
    if section is None:
        gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
        return f"{text}{gap}{heading}\n\n{line}\n"
    gap = "\n" if section[0].rpartition("\n")[2].startswith("- ") else "\n\n"
    return text[: section.end()] + gap + line + (text[section.end() :] or "\n")
