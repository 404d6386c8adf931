"""Check boxes: how a user decides things in any editor."""

import re

_BOX = re.compile(r"\s*+(?:[-*+]|\d++[.)])?\s*+\[\s*+([xX✓✔✅☑√*vVyY]\ufe0f?|)\s*+\](.*)")
_DONE_STAMP = re.compile(r"✅ ?\d{4}-\d\d-\d\d$")  # added by Obsidian's Tasks plugin
_FENCE = re.compile(r"^\s*(`{3,}|~{3,})")


def box(label: str) -> str:
    return f"- [ ] {label}"


def ticked(text: str) -> list[str]:
    """The labels of the ticked boxes, in order. Boxes in code blocks and quotes do not count."""
    labels = []
    fence = ""
    for line in text.splitlines():
        marker = _FENCE.match(line)
        if fence:
            fence = "" if marker and marker[1].startswith(fence) and marker[1] == line.strip() else fence
        elif marker:
            fence = marker[1]
        elif (found := _BOX.match(line)) and found[1]:
            labels.append(_DONE_STAMP.sub("", found[2].strip()).strip())
    return labels
