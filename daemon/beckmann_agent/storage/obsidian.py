"""Obsidian's own markup as plain Markdown, with every line where it was."""

import json
import re
from contextlib import suppress
from pathlib import Path

from beckmann_agent.storage.text import readable_text

SETTINGS_FOLDER = ".obsidian"
TEMPLATE_SETTINGS = f"{SETTINGS_FOLDER}/templates.json"
CODE = r"(?ms:^[ \t>]*(?P<fence>`{3,}(?![^\n]*`)|~{3,})(?P<tongue>[\w-]*).*?(?:^[ \t>]*(?P=fence)|\Z))|`[^`\n]+`"
WIKILINK = r"!?\[\[(?P<target>[^\[\]|\n]{1,300}?)(?:\\?\|(?P<shown>[^\[\]\n]{0,300}))?\]\]"
_FOR_PLUGINS = ("dataview", "dataviewjs", "tasks", "query", "base", "compressed-json")  # queries and drawings
_BOXES = {" ": "Open task:", "/": "Open task:", "x": "Done:", "-": "Cancelled:"}
_MARKUP = re.compile(
    rf"{CODE}|{WIKILINK}"
    r"|(?m:^(?P<quote>[ ]{0,3}(?:>[ ]?)+)(?:\[!(?P<callout>[\w-]+)\][+-]?[ \t]*(?P<titled>(?=\S))?)?)"
    r"|(?m:(?P<bullet>^[ \t]*(?:[-*+]|\d+[.)]) )\[(?P<box>[ xX/-])\](?= \S))"
    r"|(?m:(?P<dropped>[ ]\^[\w-]+$|%%|==(?=[^\s=])(?<![\w=]==)|(?<=[^\s=])==(?![\w=])))"
)


def templates_in(vault: Path) -> Path | None:
    with suppress(ValueError, AttributeError):  # not `load_record`, which would move a damaged file in the vault
        return Path(vault, json.loads(readable_text(vault / TEMPLATE_SETTINGS)).get("folder").strip("/"))
    return None


def as_plain_markdown(text: str) -> str:
    return _MARKUP.sub(_plain, text)


def _plain(found: re.Match[str]) -> str:
    if found["target"]:
        target = re.sub(r"#\^.*", "", found["target"]).replace("#", " ").strip()
        shown = (found["shown"] or "").strip()
        if not shown or re.fullmatch(r"\d+(?:x\d+)?", shown):  # a picture's size
            return target
        return shown if target.rpartition("/")[2].casefold() in shown.casefold() else f"{shown} ({target})"
    if found["tongue"] in _FOR_PLUGINS:
        return "\n" * found[0].count("\n")
    if found["box"]:
        return found["bullet"] + _BOXES[found["box"].lower()]
    if found["callout"]:
        return f"{found['callout'].capitalize()}:{' ' * (found['titled'] is not None)}"
    return "" if found["quote"] or found["dropped"] else found[0]
