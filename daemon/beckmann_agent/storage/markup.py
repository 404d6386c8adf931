"""Outside text put into Markdown so that it stays text: no heading, tick, link, HTML or record comes of it."""

import re

_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INLINE_MARKUP = re.compile(r"<(?=[A-Za-z/!?])|\[(?=[ xX]?\]|\[|BKM-|\^)|(?<=\])[(:]|%(?=%)|\\(?=[<\[(:%\\])")
_BLOCK_START = re.compile(r"#{1,6}(?=\s|$)|[>|]|[-+*](?=\s|$)|([-*_=])(?=(?:\s*\1){2,}\s*$)|`{3}|~{3}|[=-]+\s*$")
_NUMBERED = re.compile(r"^(\d{1,9})([.)])(?=\s|$)")


def one_line(text: str) -> str:
    """The text without line breaks or control characters."""
    return " ".join(_INVISIBLE.sub("", " ".join(text.split())).split())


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


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
