"""Finding a key's words in a reply, however it spells a date or a number. None of the product's code takes part."""

import re
import unicodedata

_MONTHS = (
    "january jan januar enero janvier janeiro",
    "february feb februar febrero fevrier fevereiro",
    "march mar marz marzo mars marco",
    "april apr abril avril",
    "may mai mayo maio",
    "june jun juni junio juin junho",
    "july jul juli julio juillet julho",
    "august aug agosto aout",
    "september sep sept septiembre septembre setembro",
    "october oct oktober octubre octobre outubro",
    "november nov noviembre novembre novembro",
    "december dec dezember diciembre decembre dezembro",
)
_MONTH = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_NAME, _DAY = rf"(?P<month>{'|'.join(_MONTH)})", r"(?P<day>\d\d?)"
_DATES = (
    rf"\b\d{{4}}-(?P<month>\d\d)-{_DAY}\b",
    rf"(?P<month>\d\d?) ?月 ?{_DAY} ?[日号]",
    rf"\b{_DAY}\.(?P<month>\d\d?)\.\d{{4}}\b",
    rf"\b{_DAY}(?:st|nd|rd|th|\.)? (?:of |de )?{_NAME}\b",
    rf"\b{_NAME} {_DAY}(?:st|nd|rd|th)?\b",
)
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SHORTEST_STEM = 4


def position(key: str, text: str) -> int | None:
    """Where the first of the key's alternatives (`a|b`) stands. A longer word may have an ending."""
    plain = _plain(text)
    found = [re.search(_pattern(_plain(alternative)), plain) for alternative in key.split("|")]
    return min((match.start() for match in found if match), default=None)


def _pattern(key: str) -> str:
    if not key.isascii() or key.startswith("<"):
        return re.escape(key)
    start = r"(?<![0-9_])(?<!\d[.:])" if key[0].isdigit() else "(?<![a-z0-9])"
    if key[-1].isdigit():
        return rf"{start}{re.escape(key)}(?![0-9]|[.:]\d)"
    return start + re.escape(key) + ("" if len(key) >= _SHORTEST_STEM else "(?![a-z0-9])")


def _plain(text: str) -> str:
    """A date becomes one token, so that neither its day nor a list's numbering can pass for a count."""
    text = "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))
    text = re.sub(r"(?m)^ *\d+[.)] (?=.*\n *\d+[.)] )|(?<=\n) *\d+[.)] ", "", text)
    text = re.sub(r"n['’]t\b", " not", text).replace("cannot", "can not")
    for pattern in _DATES:
        text = re.sub(pattern, _date, text)
    text = re.sub(r"(?<=\d)[,.](?=\d{3}(?!\d))|(?<=\d)[.,]00(?!\d)", "", text)
    return re.sub(rf"\b(?:{'|'.join(_NUMBERS)})\b", lambda word: str(_NUMBERS.index(word[0]) + 1), text)


def _date(found: re.Match[str]) -> str:
    return f"<_{_MONTH.get(found['month']) or int(found['month'])}_{int(found['day'])}>"
