"""Text without markup, cut where a reader would see a new statement."""

from collections.abc import Iterator

from beckmann_agent.language.sentences import is_finished
from beckmann_agent.memory.markdown.blocks import MARKER

_WRAPPED_FROM = 50  # characters: a shorter line was ended on purpose
_LONG = 12  # lines


def paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """Each after its first line's number. Lines that were only wrapped stay together."""
    held: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if held and (not line.strip() or _starts_anew(line, held)):
            yield number - len(held), " ".join(" ".join(held).split())
            held = []
        if line.strip():
            held.append(line.strip())


def _starts_anew(line: str, held: list[str]) -> bool:
    if MARKER.match(line) or len(held) >= _LONG:
        return True
    goes_on = line.lstrip()[0].islower() or held[-1].endswith((",", ":"))
    return not goes_on and (is_finished(held[-1]) or (len(held[-1]) < _WRAPPED_FROM and len(held) > 3))
