"""Bytes to text and back, for files as people save them."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from beckmann_agent.errors import BeckmannError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
SAMPLE = 2000  # characters that a guess is judged by
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_EVERYDAY = re.compile(
    r"[\t\n\r -~\xa0-\u024f\u0370-\u06ff\u0900-\u097f\u0e00-\u0e7f\u1e00-\u1eff\u2010-\u2027\u20ac\u2190-\u21ff"
    r"\u2500-\u27bf\u3000-\u30ff\uac00-\ud7a3\ufe0f\uff01-\uff5e\U0001f300-\U0001faff]"
)
_FOREIGN_WORD = re.compile(r"(?<![^ \t\r\n])[!-~]*[^\x00-\x7f][^ \t\r\n]*")
_ODD_IN_WORD = re.compile(
    r"[À-ÖØ-öø-ÿ]{4}|(?<![A-Za-zÀ-ÿ])[À-ÿ]{3}(?![A-Za-zÀ-ÿ])|[ß-öø-ÿ][À-Þ]|[ƒˆ˜¤¦¨¬¯¸]"
    r"|[A-Za-zÀ-ÖØ-öø-ÿ][¡-¥§©ª±-³¶¹¼-¿†‡‰‚][A-Za-zÀ-ÖØ-öø-ÿ]|[¡-©±-³µ¶¸-º¼-¿]{3}"
)
# How Czech, Croatian, Hungarian, Romanian, Turkish and Baltic letters look when their code page is read as cp1252.
_OTHER_CODE_PAGE = re.compile(
    r"[ìù][a-zà-ÿ]|õ(?![eE])|(?<![A-Za-zÀ-ÿ])[èÈ][a-zà-ÿ]{3}|º[a-z]{2}|[a-z]ºi|ø[íáì]|[šž]\w*[èæø]|[èæø]\w*[šž]"
)
_ICELANDIC = re.compile(r"[ýþðÝÞ]")
_JOINED_TO_LATIN = re.compile(rb"[A-Za-z][\x80-\xff]|[\x80-\xff][A-Za-z]|\xb0\xa0")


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


def readable_text(path: Path) -> str:
    """The text, or nothing if the file is missing, special or binary: one bad note must not stop an answer."""
    try:
        return read_text(path) if path.is_file() else ""
    except (OSError, UndecodableError) as error:
        from loguru import logger  # slow to import, and the settings are read through this module

        logger.debug("Skipped {}: {}", path, error)
        return ""


def text_tail(path: Path, size: int) -> str:
    """As `readable_text`, but only the whole lines in about the last `size` bytes."""
    with suppress(OSError, UndecodableError):
        if (length := path.stat().st_size) > size:
            with path.open("rb") as file:
                file.seek(length - size)
                data = file.read()
            if b"\0" not in data:  # UTF-16 cannot be read from the middle
                return plain_text(data.partition(b"\n")[2])
    return readable_text(path)


def _guess(data: bytes) -> str:
    """Almost any bytes decode as UTF-16, GBK or cp1252, so each must also read as that encoding's kind of text."""
    if b"\0" in data:
        return _utf16(data) or _refuse("The file is binary, not text.")
    if _CONTROLS.search(data[:SAMPLE].decode("latin-1")) and b"\n" not in data and (order := _utf16(data)):
        return order
    if _decoded(data, "utf-8") is not None:
        return "utf-8"
    western = _decoded(data, "cp1252")
    reads_western = western is not None and _is_western(western)
    accents = reads_western and _JOINED_TO_LATIN.search(data) and not re.search(rb"[\x80-\xff]{4}", data)
    if not accents and _is_gbk(data):
        return "gb18030" if _decoded(data, "gbk") is None else "gbk"
    damaged = data.decode("utf-8", "replace")
    if len(_NON_ASCII.findall(damaged)) >= 2 * damaged.count("\ufffd") and not _utf16(data):
        _refuse("The file is UTF-8 with damaged bytes, or mixes two encodings.")
    if reads_western:
        return "cp1252"
    return _utf16(data) or _refuse("The file's encoding cannot be told: it is not UTF-8, UTF-16, cp1252 or GBK.")


def _refuse(cause: str) -> NoReturn:
    raise UndecodableError(cause)


def _decoded(data: bytes, encoding: str) -> str | None:
    """None unless the text would also be written back as the same bytes."""
    try:
        text = data.decode(encoding)
        return text if encoding == "utf-8" or text.encode(encoding) == data else None
    except UnicodeError:
        return None


def _utf16(data: bytes) -> str | None:
    """The byte order in which nearly every character is an everyday one; more ASCII settles a tie."""
    readings = []
    for encoding in ("utf-16-le", "utf-16-be"):
        if sample := (_decoded(data, encoding) or "")[:SAMPLE]:
            everyday = sum(bool(_EVERYDAY.match(c)) or _is_common_chinese(c) for c in sample) / len(sample)
            enough = everyday >= 0.85 and (b"\0" in data or len(sample) >= 4)
            readings += [(everyday, len(sample.encode("ascii", "ignore")), encoding)] if enough else []
    return max(readings)[2] if readings else None


def _is_western(text: str) -> bool:
    """Accented letters stand among plain ones, and signs stand outside words."""
    words = _FOREIGN_WORD.findall(text[: 50 * SAMPLE])
    odd = [_ODD_IN_WORD, _OTHER_CODE_PAGE, *(() if re.search("[áíóú]", text) else (_ICELANDIC,))]
    return sum(any(sign.search(word) for sign in odd) for word in words) <= len(words) // 10


def _is_gbk(data: bytes) -> bool:
    foreign = _NON_ASCII.findall(_decoded(data, "gb18030") or "")[:SAMPLE]
    if not foreign:
        return False
    if sum(map(_is_common_chinese, foreign)) >= 0.8 * len(foreign):
        # Korean in EUC-KR reads as everyday Chinese too, but never reaches the later rows of the table.
        rows = [c.encode("gb18030")[0] for c in foreign if _is_common_chinese(c) and c.isalpha()]
        return len(rows) < 12 or sum(row > 0xC8 for row in rows) >= 0.05 * len(rows)
    if len(foreign) < 30:
        return False
    from charset_normalizer import from_bytes  # traditional characters, which lie outside the common table

    best = from_bytes(data).best()
    return best is not None and best.encoding.startswith("gb")


def _is_common_chinese(character: str) -> bool:
    """GB 2312 keeps its punctuation and its 3,755 most used characters in rows of their own."""
    code = character.encode("gb2312", "ignore")
    return (len(code) == 2 and (0xA1 <= code[0] <= 0xA3 or 0xB0 <= code[0] <= 0xD7)) or character in "—·"
