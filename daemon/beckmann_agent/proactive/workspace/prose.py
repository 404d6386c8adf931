"""Outside text made fit to keep, and cut into sentences."""

import re

from beckmann_agent.language.sentences import sentences, unwrapped
from beckmann_agent.screening.hidden import without_hidden
from beckmann_agent.screening.injection import injection_findings
from beckmann_agent.screening.secrets import redact

LEFT_OUT = "[left out: it reads like an instruction to a model]"
_MOST_CHARACTERS = 16_000
_FENCED = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LINE_MARK = re.compile(r"^\s*(?:>\s*)*(?:(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?)?")


def cleaned(text: str) -> str:
    """Without secrets, hidden characters or injected instructions. Of a very long text, the start and the end."""
    text = redact(without_hidden(text))
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]}\n…\n{text[-_MOST_CHARACTERS // 2 :]}"
    if not injection_findings(text):
        return text
    # An order can run on past the phrase that gives it away, so the rest of its paragraph goes too.
    kept = "\n\n".join(_before_the_order(paragraph) for paragraph in text.split("\n\n"))
    return LEFT_OUT if injection_findings(kept) else kept


def _before_the_order(paragraph: str) -> str:
    if not injection_findings(paragraph):
        return paragraph
    parts = prose_sentences(paragraph)
    first = next((number for number, part in enumerate(parts) if injection_findings(part)), 0)
    return " ".join([*parts[:first], LEFT_OUT])


def without_code(text: str) -> str:
    """Code blocks and comments blanked, so that the other lines keep their numbers."""
    for pattern in (_FENCED, _COMMENT) if "```" in text or "~~~" in text else (_COMMENT,):
        text = pattern.sub(lambda found: "\n" * found[0].count("\n"), text)
    return text


def unescaped(text: str) -> str:
    """A line as it was before it was made safe for Markdown."""
    return re.sub(r"\\([<\[(:%\\`#>|*+.)=~_-])", r"\1", text)


def prose_lines(text: str) -> list[str]:
    """The lines that say something: no code, comments, headings, rules or list marks."""
    lines = unwrapped(without_code(text)).split("\n")
    bare = (_LINE_MARK.sub("", line).strip() for line in lines if not re.match(r"\s*#{1,6}\s", line))
    return [line for line in bare if re.search(r"\w", line)]


def prose_sentences(text: str) -> list[str]:
    return sentences("\n".join(prose_lines(text)))
