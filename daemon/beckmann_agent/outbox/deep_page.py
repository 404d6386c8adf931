"""The parts of a deep answer, read back from its Markdown. Any other answer has none of them."""

import re

HEADING = "## Graph-Grounded Answer\n\n"
_LEAD_IN = re.compile(r"(?:- )?(?:`.*?` — )?(?:\*[^*]+\* ?)?")


def verdict_in(answer: str) -> str:
    """A page of the first release has none."""
    first = answer.partition(HEADING)[2].partition("\n\n")[0]
    return "" if first.startswith("**") else first


def section_in(answer: str, title: str) -> str:
    found = re.search(rf"^\*\*{title}:?\*\*:?\s*\n(.*?)(?=^\*\*[^*\n]+\*\*:?$|^---|\Z)", answer, re.M | re.S)
    return found[1] if found else ""


def advice_in(answer: str) -> list[str]:
    """The verdict and the lines of the section "Answer", without their labels."""
    return _lines(f"{verdict_in(answer)}\n{section_in(answer, 'Answer')}")


def prose_in(answer: str) -> list[str]:
    """Every line that is about the case."""
    titles = ("Problem framing", "Relevant graph nodes used", "New questions opened")
    return [*advice_in(answer), *_lines("\n".join(section_in(answer, title) for title in titles))]


def _lines(text: str) -> list[str]:
    return [*filter(None, (_LEAD_IN.sub("", line, count=1).strip() for line in text.splitlines()))]
