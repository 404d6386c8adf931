"""Obsidian's own markup as plain Markdown, with every line where it was."""

import re

_FENCED = r"(?ms:^[ \t]*(?P<fence>`{3,}|~{3,}).*?(?:^[ \t]*(?P=fence)|\Z))|`[^`\n]+`"
_MARKUP = re.compile(
    rf"{_FENCED}"
    r"|!?\[\[(?P<target>[^\[\]|\n]{1,300}?)(?:\\?\|(?P<shown>[^\[\]\n]{0,300}))?\]\]"
    r"|(?m:^(?P<quote>[ ]{0,3}(?:>[ ]?)+)(?:\[!(?P<callout>[\w-]+)\][+-]?[ \t]*(?P<titled>(?=\S))?)?)"
    r"|(?m:(?P<dropped>[ ]\^[\w-]+$|%%|==(?=[^\s=])(?<![\w=]==)|(?<=[^\s=])==(?![\w=])))"
)


def as_plain_markdown(text: str) -> str:
    return _MARKUP.sub(_plain, text)


def _plain(found: re.Match[str]) -> str:
    if found["target"]:
        target = re.sub(r"#\^.*", "", found["target"]).replace("#", " ").strip()
        shown = (found["shown"] or "").strip()
        if not shown or re.fullmatch(r"\d+(?:x\d+)?", shown):  # a picture's size
            return target
        return shown if target.rpartition("/")[2].casefold() in shown.casefold() else f"{shown} ({target})"
    if found["callout"]:
        return f"{found['callout'].capitalize()}:{' ' * (found['titled'] is not None)}"
    return "" if found["quote"] or found["dropped"] else found[0]
