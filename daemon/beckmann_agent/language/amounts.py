"""Numbers with their units, as people write them: £1,400, 1.234,50 Euro, three weeks."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from beckmann_agent.language.surface import all_tokens, is_count
from beckmann_agent.language.words import stem, terms

_NUMBER = r"\d{1,3}(?:[,.'\u202f]\d{3})+(?:[.,]\d\d?)?(?!\d)|\d+(?:[.,]\d+)?"
# Without a currency, it may be a phone number.
_SPACED = r"[1-9]\d{0,2}(?:[ \xa0]\d{3})+(?:,\d\d)?(?=\s?(?:[$€£]|(?i:eur|kr|zł|chf)))"
_POWERS = {
    "k": 3,
    "thousand": 3,
    "万": 4,
    "million": 6,
    "Mio": 6,
    "亿": 8,
    "億": 8,
    "bn": 9,
    "billion": 9,
}
_AMOUNT = re.compile(
    rf"(?P<minus>(?<!\w)[-−])?(?P<sign>[$€£¥₹] ?)?(?<![A-Z\d]-)(?<!\d)(?P<number>{_SPACED}|{_NUMBER})"
    rf"(?:(?: (?!k\b))?(?P<times>{'|'.join(_POWERS)})(?![a-z]))?(?:[ \xa0-]?(?P<unit>[$€£¥₹%元円]|[^\W\d_]+))?"
)
_SEQUENCE = re.compile(r"\d(?:[ ()/-]{0,2}\d){5,}")
_IN_CHARACTERS = re.compile("[〇零一二三四五六七八九十百千万億亿两]{2,}")
_CURRENCIES = [*"$€£¥₹"]
_HOURS_AND_MINUTES = re.compile(r"(\d+) ?h(?:ours?|rs?)?,? (?:and )?(\d\d?) ?min(?:ute)?s?\b")
_SIGNS = {"euro": "€", "eur": "€", "dollar": "$", "usd": "$", "gbp": "£", "yen": "¥"}


@dataclass(frozen=True)
class Amount:
    value: Decimal
    sign: str = ""  # a currency's, written before the number
    unit: str = ""  # as written after it

    @property
    def measure(self) -> str:
        """Equal for amounts that can be added; empty for a bare number."""
        unit = stem(self.unit.casefold()) if self.unit else ""
        return self.sign or _SIGNS.get(unit, unit)

    def of(self, value: Decimal) -> "Amount":
        return replace(self, value=value)

    def written(self, *, decimal_comma: bool = False) -> str:
        whole = self.value == self.value.to_integral_value()
        digits = (
            f"{abs(self.value):,.0f}" if whole else f"{abs(self.value):,.2f}" if self.sign else f"{abs(self.value):,f}"
        )
        digits = digits.translate(str.maketrans(",.", ".,")) if decimal_comma else digits
        return f"{'−' * (self.value < 0)}{self.sign}{digits} {self.unit}".strip()


def amounts(text: str) -> list[Amount]:
    """In the text's order; those in words come last."""
    text = _HOURS_AND_MINUTES.sub(lambda found: f"{int(found[1]) * 60 + int(found[2])} minutes", text)
    found = [*_AMOUNT.finditer(text), *_AMOUNT.finditer(in_digits(re.sub(r"\d", " ", text)))]
    return [
        Amount(
            _value(each["number"]) * 10 ** _POWERS.get(each["times"], 0) * (-1 if each["minus"] else 1),
            (each["sign"] or "").strip(),
            each["unit"]
            if (each["unit"] and not each["sign"] and terms(each["unit"])) or each["unit"] in [*_CURRENCIES, *"%元円"]
            else "",
        )
        for each in found
    ]


def as_noted(words: str, note: str) -> Amount | None:
    """The amount that a reader copied, with the unit that the note gives it: readers change dollars into euros."""
    copied = min(amounts(words), key=lambda each: not each.sign, default=None)
    same = (each for each in amounts(note) if copied and each.value == copied.value)
    return min(same, key=lambda each: (copied is None or each.measure != copied.measure, not each.sign), default=None)


def in_noted_currency(words: str, note: str) -> str:
    """A copied price in another currency than its note's becomes the note's."""
    noted = as_noted(words, note)
    return noted.written() if noted and noted.measure in _CURRENCIES and misstated(words, note) else words


def misstated(text: str, source: str) -> list[str]:
    """What a comparison of single numbers misses: another currency or multiple, or the digits in another order."""
    noted = {(each.value, each.measure if each.measure in _CURRENCIES else "") for each in amounts(source)}
    prices = (each for each in amounts(text) if each.measure in _CURRENCIES)
    runs = " ".join(re.sub(r"\D", "", run) for run in _SEQUENCE.findall(re.sub(r"[,.']", "", source)))
    return [
        *(each.written() for each in prices if not {(each.value, each.measure), (each.value, "")} & noted),
        *(run for run in _SEQUENCE.findall(text) if re.sub(r"\D", "", run) not in runs and not _is_range(run)),
        *(run for run in _IN_CHARACTERS.findall(text) if run not in source),
    ]


def _is_range(run: str) -> bool:
    return bool(re.fullmatch(r"[1-9]\d{1,3} ?- ?[1-9]\d{1,3}|\d+ \(\d+", run))


def numbers(text: str) -> set[Decimal]:
    """All of them, also those in English words. "One" is too often no number."""
    spelled = (token for token in all_tokens(re.sub(r"\d|\b[Oo]ne\b", " ", text)) if is_count(token))
    return {_value(number) for number in (*re.findall(_NUMBER, text), *spelled)}


def in_digits(text: str) -> str:
    return " ".join(all_tokens(text))


def _value(number: str) -> Decimal:
    """A last group of three digits counts thousands, whichever mark sets it off."""
    *groups, last = re.split(r"\D", number)
    if groups and (len(last) != 3 or groups == ["0"] or len(groups[0]) > 3):
        return Decimal(f"{''.join(groups)}.{last}")
    return Decimal("".join([*groups, last]))
