"""Bytes to text and back, for files as people save them."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.errors import BeckmannError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


class UndecodableError(BeckmannError):
    """The bytes are binary, or text in an encoding that cannot be told with confidence."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Save it as plain text in UTF-8.")


@dataclass(frozen=True)
class Decoded:
    """A file's text with its own line ends, and what is needed to write the same bytes again."""

    text: str
    encoding: str = "utf-8"
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.encoding)


def decode(data: bytes) -> Decoded:
    bom, encoding = next(((mark, name) for mark, name in _MARKS if data.startswith(mark)), (b"", ""))
    encoding = encoding or _guess(data)
    try:
        text = data[len(bom) :].decode(encoding)
    except UnicodeDecodeError as error:
        raise UndecodableError(f"The file is not valid {encoding} at byte {error.start}.") from None
    if "\0" in text or len(_CONTROLS.findall(text)) * 20 > len(text):
        raise UndecodableError("The file is binary, not text.")
    return Decoded(text, encoding, bom)


def plain_text(data: bytes) -> str:
    """The text with `\\n` line ends, for files that are read and never edited."""
    return decode(data).text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """As `plain_text`; a missing file is empty."""
    try:
        return plain_text(path.read_bytes())
    except FileNotFoundError:
        return ""


def _guess(data: bytes) -> str:
    if b"\0" in data:
        return "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"
