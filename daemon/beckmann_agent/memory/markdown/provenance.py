"""Which project a line belongs to and when it was said, outside that project's file or that day's note."""

import re
from collections.abc import Collection
from datetime import date

from beckmann_agent.language.words import key
from beckmann_agent.memory.markdown.entries import first_date
from beckmann_agent.scope import DAILY, PROJECTS

# What follows the label of a line that we wrote in the workspace: `Action item (Tom) [project acme]: `
AFTER_LABEL = r"(?: \((?P<who>[^)]*)\))?(?: \[project (?P<project>.+?)\])?: "
DISTILLED = re.compile(
    rf"(?:- )?(?P<label>Decision|Correction|Date){AFTER_LABEL}(?P<text>.*) \((?P<note>{DAILY}/[^/]+\.md)\)"
)
_LABELLED = re.compile(rf"(?:- )?(?:\d\d:\d\d )?[A-Z][a-z]+(?: [a-z]+)?{AFTER_LABEL}")
_PROMOTED = re.compile(rf"(?:^| › )From {PROJECTS}/([^/:]+?)(?:/[^:]+)?\.md(?:$|: | › )")
_OPENING = re.compile(r"(?:- )?[*_]*([^:：*_\n]{1,40})[*_]*[:：]")
_TITLED = re.compile(
    r"(?:project|projekt|proyecto|projet|projeto|项目|プロジェクト)\s*(?P<colon>[:：])?\s*(?P<name>.+)", re.I
)


def project_tag(project: str | None) -> str:
    return f" [project {project}]" if project else ""


def project_of(text: str, context: str, projects: Collection[str] = ()) -> str | None:
    """By its tag or its "Name:", else by the nearest heading that names one.

    "Project ideas" does only if it is in `projects`.
    """
    if (labelled := _LABELLED.match(text)) and labelled["project"]:
        return labelled["project"]
    if promoted := _PROMOTED.search(context):
        return promoted[1]
    known = {key(name): name for name in projects}
    if (opening := _OPENING.match(text)) and key(opening[1]) in known:
        return known[key(opening[1])]
    for title in reversed(context.split(" › ")):
        titled = _TITLED.fullmatch(title)
        for name in (title, re.split(r"\s*[:：(（]|\s[-–—]\s", titled["name"] if titled else title)[0]):
            if key(name) in known:
                return known[key(name)]
        if titled and titled["colon"]:
            return titled["name"]
    return None


def same_project(own: str | None, asked: str | None) -> bool:
    """A note of no project serves every question, and a question of no project sees every note."""
    return not own or not asked or key(own) == key(asked)


def distilled_on(text: str) -> date | None:
    found = DISTILLED.fullmatch(text)
    return first_date(found["note"].removeprefix(f"{DAILY}/")[:10]) if found else None
