"""The self-improving skill's own files, kept valid for it: the layout, `heartbeat-state.md` and `index.md`."""

import re
from collections.abc import Mapping
from datetime import datetime

from beckmann_agent.memory.corrections import HEADER
from beckmann_agent.scope import TIER_FOLDERS

STATE = (
    "# Self-Improving Heartbeat State\n\nlast_heartbeat_started_at: never\nlast_reviewed_change_at: never\n"
    "last_heartbeat_result: never\n\n## Last actions\n- none yet\n"
)
INDEX = (
    "# Memory Index\n\n## HOT\n- memory.md: 0 lines\n\n## WARM\n- (no namespaces yet)\n\n"
    "## COLD\n- (no archives yet)\n\nLast compaction: never\n"
)
HOT = "# Self-Improving Memory\n\n## Confirmed Preferences\n\n## Active Patterns\n\n## Recent (last 7 days)\n"
FILES = {"corrections.md": HEADER, "heartbeat-state.md": STATE, "index.md": INDEX}
_ROW = re.compile(r"([-*+] `?)([^`:]+?\.md)(`?: ?)(\d+)( lines?\b.*)")
_EMPTY = {"HOT": "- memory.md: 0 lines", "WARM": "- (no namespaces yet)", "COLD": "- (no archives yet)"}
_OURS = " (beckmann)"


def with_keys(text: str, values: Mapping[str, str]) -> str:
    """Set bare `key: value` lines, keeping other keys and trailing comments."""
    text = text if text.strip() else STATE
    for key, value in values.items():
        line = re.compile(rf"^(\W*{key}\W*?:\**)[ \t]*.*?([ \t]+#.*)?$", re.MULTILINE)
        if found := line.search(text):
            text = f"{text[: found.start()]}{found[1]} {value}{found[2] or ''}{text[found.end() :]}"
        elif known := list(re.finditer(r"^last_\w+:.*$", text, re.MULTILINE)):
            text = f"{text[: known[-1].end()]}\n{key}: {value}{text[known[-1].end() :]}"
        elif heading := re.search(r"^## ", text, re.MULTILINE):
            text = f"{text[: heading.start()]}{key}: {value}\n\n{text[heading.start() :]}"
        else:
            text = text.removesuffix("\n") + f"\n\n{key}: {value}\n"
    return text


def with_action(text: str, action: str, now: datetime) -> str:
    """Our latest action replaces our earlier ones; other writers' stay."""
    if not action:
        return text
    lines = [line for line in text.removesuffix("\n").split("\n") if not line.endswith(_OURS) and line != "- none yet"]
    headings = [number for number, line in enumerate(lines) if line.startswith("## ")]
    at = next((number for number in headings if "action" in lines[number].lower()), headings[-1] if headings else None)
    if at is None:
        lines += ["", "## Last actions"]
        at = len(lines) - 1
    lines.insert(at + 1, f"- {now:%Y-%m-%d}: {action}{_OURS}")
    return "\n".join(lines) + "\n"


def listed_files(text: str) -> set[str]:
    return {row[2] for line in text.split("\n") if (row := _ROW.fullmatch(line))}


def with_counts(text: str, sizes: Mapping[str, Mapping[str, int]], compacted: datetime | None = None) -> str:
    """Bring the line counts up to date. `sizes` maps HOT, WARM and COLD to their files; other text stays."""
    every = {name: size for files in sizes.values() for name, size in files.items()}
    lines, listed = [], set()
    for line in (text if text.strip() else INDEX).split("\n"):
        if (row := _ROW.fullmatch(line)) and (row[2] in every or row[2].startswith(TIER_FOLDERS)):
            line = f"{row[1]}{row[2]}{row[3]}{every.get(row[2], 0)}{row[5]}"
        elif compacted and line.startswith("Last compaction:"):
            line = f"Last compaction: {compacted:%Y-%m-%d}"
        listed.update(re.findall(r"[^\s`|*\[(][^`|:\])]*\.md", line.lstrip("-*+ ")))
        lines.append(line)
    for tier, files in sizes.items():
        at = next((number for number, line in enumerate(lines) if re.match(rf"## \W*{tier}\b", line)), None)
        rows = [f"- {name}: {files[name]} lines" for name in sorted(files.keys() - listed) if name not in text]
        if at is not None and rows:
            end = at + 1
            while end < len(lines) and lines[end].startswith(("- ", "* ")):
                end += 1
            lines[at + 1 : end] = [line for line in lines[at + 1 : end] if line != _EMPTY[tier]] + rows
    return "\n".join(lines)
