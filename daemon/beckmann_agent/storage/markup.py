"""Outside text put into Markdown so that it stays text: no heading, tick, link, HTML or record comes of it."""

import re
from collections.abc import Iterable

_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INLINE_MARKUP = re.compile(r"<(?=[A-Za-z/!?])|\[(?=[ xX]?\]|\[|BKM-|\^)|(?<=\])[(:]|%(?=%)|\\(?=[<\[(:%\\])")
_BLOCK_START = re.compile(r"#{1,6}(?=\s|$)|[>|]|[-+*](?=\s|$)|([-*_=])(?=(?:\s*\1){2,}\s*$)|`{3}|~{3}|[=-]+\s*$")
_NUMBERED = re.compile(r"^(\d{1,9})([.)])(?=\s|$)")
_PLAIN_START = re.compile(r"(?=[^`~\\\[\]<%|]*[^\W\d_]\s)[^`~\\\[\]<%|]*\s")  # no later character changes these
_SHORTEST_BLOB = 2000  # characters; keys are shorter, and must stay in sight of the audit
_BLOB = re.compile(
    rf"data:[\w/+.;=-]{{1,80}},[\w+/=%-]{{200,}}+|(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{{{_SHORTEST_BLOB},}}+=*"
)
_FENCE = re.compile(r"(\s*+)(`{3,}+|~{3,}+)([^`]*)")


def one_line(text: str) -> str:
    """The text without line breaks or control characters."""
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(_INVISIBLE.sub("", line).split())


def without_blobs(text: str) -> str:
    """Without pasted images and other encoded data. Lines stay where they were."""
    return _BLOB.sub("", text) if len(text) > _SHORTEST_BLOB else text


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters, cut between words where there are any."""
    line = one_line(text)
    if len(line) <= limit:
        return line
    head = line[: limit - 1]
    return (head.rpartition(" ")[0] if " " in head[limit // 2 :] else head).rstrip(" ,;:") + "…"


def inline(text: str) -> str:
    """One line that is safe anywhere in Markdown, the start of a bullet included. Code spans and emphasis stay."""
    parts = re.split(r"((?<![`\\])`[^`]+`(?!`))", one_line(text))
    parts[::2] = (_INLINE_MARKUP.sub(r"\\\g<0>", part).replace("`", "\\`") for part in parts[::2])
    line = "".join(parts)
    return "\\" + line if _BLOCK_START.match(line) else _NUMBERED.sub(r"\1\\\2", line)


def code(text: str) -> str:
    """A code span that holds the text exactly, whatever backticks it has."""
    line = _INVISIBLE.sub("", re.sub(r"[\r\n\u2028\u2029]+", " ", text))
    fence = "`" * (_longest_backtick_run(line) + 1)
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def fenced(text: str, language: str = "") -> str:
    """A code block that the text cannot close."""
    fence = "`" * max(3, _longest_backtick_run(text) + 1)
    return f"{fence}{language}\n{_INVISIBLE.sub('', text).rstrip()}\n{fence}"


def quote(text: str) -> str:
    """A block quote of the text, line by line."""
    return "\n".join(f"> {inline(line)}".rstrip() for line in text.strip().splitlines())


def code_lines(lines: Iterable[str]) -> set[int]:
    """Which lines, counted from 0, belong to a code block or its fences. One that is never closed runs to the end."""
    inside, fence = set(), ""
    for number, line in enumerate(lines):
        before, fence = fence, _fence_after(line, fence)
        if before or fence:
            inside.add(number)
    return inside


def _fence_after(line: str, fence: str) -> str:
    """The fence that is open after this line, given the one that was open before it."""
    if not (marker := _FENCE.fullmatch(line)):
        return fence
    return "" if fence and marker[2].startswith(fence) and not marker[3].strip() else fence or marker[2]


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)


class ProseFilter:
    """Makes a model's Markdown safe as it streams. Paragraphs, lists, tables and closed code blocks stay."""

    def __init__(self) -> None:
        self._pending = ""
        self._fence = ""
        self._indent = ""
        self._shown = 0

    def feed(self, text: str) -> str:
        """The lines that are now complete, and the plain words at the start of the next."""
        *lines, self._pending = re.split(r"\r\n|[\n\u2028\u2029]", self._pending + text)
        text = "".join(f"{self._line(_INVISIBLE.sub('', line))}\n" for line in lines)
        plain = None if self._fence else _PLAIN_START.match(_INVISIBLE.sub("", self._pending))
        start = _prose_line(plain[0]) if plain else ""
        news, self._shown = (text + start)[self._shown :], len(start)
        return news

    def finish(self) -> str:
        rest = self.feed("\n") if self._pending else ""
        return rest + (f"{self._fence}\n" if self._fence else "")

    def _line(self, line: str) -> str:
        before, self._fence = self._fence, _fence_after(line, self._fence)
        if before:
            return line.removeprefix(self._indent) if self._fence else before
        if not self._fence:
            return _prose_line(line)
        # Moved to the margin: inside a list, an unindented line would end the block early.
        self._indent, _, language = line.partition(self._fence)
        return self._fence + re.sub(r"[^\w+#-]", "", language)[:20].replace("mermaid", "text")


def prose(text: str) -> str:
    """Several lines of a model's Markdown, made safe at once."""
    cleaner = ProseFilter()
    return (cleaner.feed(text) + cleaner.finish()).strip("\n")


def _prose_line(line: str) -> str:
    if heading := re.match(r"\s*#{1,6}\s+(.*)", line):
        return inline(heading[1].strip("*# "))
    if line.lstrip().startswith("|"):
        return "|".join(cell if re.fullmatch(r"[\s:-]*", cell) else f" {inline(cell)} " for cell in line.split("|"))
    lead = re.match(r"\s*(?:[-*+]|\d{1,3}[.)])\s+(?=[^\s*-]|\*+\w)|", line)
    marker = lead[0] if lead else ""
    return marker + inline(line[len(marker) :])
