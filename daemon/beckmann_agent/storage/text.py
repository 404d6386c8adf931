"""Bytes to text and back, for files as people save them."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.errors import UndecodableError as UndecodableError
from beckmann_agent.errors import without_name
from beckmann_agent.storage.bounded import open_file, read_file

# Each further encoding is one more wrong guess for a short text, so these are only those that editors save in.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs"),
)
# chardet cannot be told which are common. Its scores for a few words are about as small as this lead, so another code
# page needs real evidence. With a larger one, whole lines of Polish or Czech start to lose.
_LEAD: dict[str | None, float] = {"cp1252": 0.03, "gb18030": 0.03}
_WEIGHT: dict[str | None, float] = {"gb18030": 1.5}
_MARKED = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_refused: set[Path] = set()  # each is told once


@dataclass(frozen=True)
class Decoded:
    """A file's text with its own line ends, and what is needed to write the same bytes again."""

    text: str
    encoding: str = "utf-8"
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.encoding)


def decode(data: bytes) -> Decoded:
    import chardet  # `--help` does without it

    sample = _telling_lines(data)
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(sample) + 1,
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )
    scores = {guess["encoding"]: guess["confidence"] for guess in guesses}
    encoding = max(scores, key=lambda name: scores[name] * _WEIGHT.get(name, 1) + _LEAD.get(name, 0))
    if encoding is None:
        raise UndecodableError(f"The file is binary, or in an encoding that is not known{_where(data)}.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = _last_line(data[: error.start].decode(encoding, "replace"))
        raise UndecodableError(f"The file is not valid {encoding} at line {line}.") from None
    if "\0" in text or len(_CONTROLS.findall(text)) * 20 > len(text):
        raise UndecodableError(f"The file is binary, not text{_where(data)}.")
    if text.startswith("{\\rtf"):
        raise UndecodableError("The file is rich text (RTF), whatever its name says.")
    if encoding.startswith("utf"):  # Python's own `utf-16` would not keep the byte order
        bom = next(filter(data.startswith, _MARKED), b"")
        return Decoded(text, _MARKED.get(bom, encoding), bom)
    if _is_damaged_utf8(data, text):
        raise UndecodableError(f"The file is UTF-8 with damaged bytes, or mixes two encodings{_where(data)}.")
    return Decoded(text, encoding)


def plain_text(data: bytes) -> str:
    """The text with `\\n` line ends, for files that are read and never edited."""
    return decode(data).text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Around the decoding of this file's bytes, so that an error says which file it is."""
    try:
        yield
    except UndecodableError as error:
        if error.path:
            raise
        raise UndecodableError(error.reason, error.remedy, path=path) from None


def read_text(path: Path) -> str:
    """As `plain_text`; a missing file is empty."""
    try:
        with naming(path):
            return plain_text(read_file(path))
    except FileNotFoundError:
        return ""


def readable_text(path: Path, *, quiet: bool = False) -> str:
    """The text, or nothing if the file is missing, special or binary: one bad note must not stop an answer.

    A warning names such a file once. `quiet` is for those that the count of the notes names already.
    """
    try:
        return read_text(path)
    except (OSError, UndecodableError) as error:
        from loguru import logger  # slow to import, and the settings are read through this module

        if is_news := isinstance(error, UndecodableError) and not (quiet or path in _refused or path.is_dir()):
            _refused.add(path)
        logger.log("WARNING" if is_news else "DEBUG", "{} is not read. {}", path, without_name(error))
        return ""


def text_tail(path: Path, size: int) -> str:
    """As `readable_text`, but only the whole lines in about the last `size` bytes."""
    with suppress(OSError, UndecodableError):
        if (length := path.stat().st_size) > size:
            with open_file(path, None) as file:
                file.seek(length - size)
                data = file.read(2 * size)
            if b"\0" not in data:  # UTF-16 cannot be read from the middle
                return plain_text(data.partition(b"\n")[2])
    return readable_text(path)


def _where(data: bytes) -> str:
    """The first line that is not text, if others before it are."""
    text = data.decode(errors="replace")
    found = re.search(f"\ufffd|{_CONTROLS.pattern}", text)
    line = _last_line(text[: found.start()]) if found else 1
    return f" (see line {line})" if line > 1 else ""


def _last_line(text: str) -> int:
    return 1 + text.count("\n") + text.count("\r") - text.count("\r\n")


def _telling_lines(data: bytes) -> bytes:
    """ASCII lines read the same in every code page, and many of them would outweigh the few others."""
    if b"\0" in data:  # UTF-16 and UTF-32 cannot be cut at single bytes, and chardet wants a few characters
        return data if len(data) > 32 else data * 8
    return b"".join(line + b"\n" for line in data.splitlines() if not line.isascii())


def _is_damaged_utf8(data: bytes, read_as: str) -> bool:
    """Almost any bytes fit some code page. Pairs of East Asian bytes are often valid UTF-8 by chance."""
    text = data.decode(errors="replace")
    damaged = text.count("\ufffd")
    whole = len(text) - len(text.encode("ascii", "ignore")) - damaged
    return whole >= damaged * (1 if len(read_as) == len(data) else 3)
