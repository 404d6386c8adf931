"""The patterns of `lists/relative_dates.toml`, compiled for each language when a text first needs them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

from beckmann_agent.language.lists import by_language
from beckmann_agent.language.words import STOP_WORDS, tokens, unaccented
from beckmann_agent.storage.templates import table

Tense = Literal["past", "present", "future"]
Form = Literal["named", "ago", "ahead", "recent", "coming"]
FORMS: tuple[Form, ...] = ("ago", "ahead", "recent", "coming", "named")
_TENSES: tuple[Tense, ...] = ("past", "future", "present")
_HAN_DIGITS = {digit: value for value, digit in enumerate("一二三四五六七八九", 1)} | {"两": 2, "兩": 2}
_HAN_NUMBER = "[二三四五六七八九]?十[一二三四五六七八九]?|[一二两兩三四五六七八九]"
_NO_DIGIT_BEFORE = "(?<![0-9一二三四五六七八九十百千第几幾])"
# Not inside a word, a path or a name in code: today.py, tomorrow.io, today()
_OPENS, _CLOSES = r"(?<![a-z0-9_/@#`])(?<![a-z]\.)", r"(?![a-z0-9_(`]|[./][a-z])"
_LOOK_BACK = 24


def calendar_names(names: str, *languages: str) -> dict[str, int]:
    """Each folded spelling of the months or weekdays, with its number from 1."""
    rows = (row for language, row in by_language("dates", names).items() if language in languages or not languages)
    return {
        unaccented(name).lower(): number
        for row in rows
        for number, spellings in enumerate(row, 1)
        for name in spellings.split("/")
    }


@dataclass(frozen=True)
class Phrase:
    """A form as it was found in a text, with the values of its words."""

    start: int
    end: int
    form: Form
    unit: str
    values: Mapping[str, int]  # near, shift, count, weekday, month, day, year


@dataclass(frozen=True, eq=False)
class Grammar:
    language: str
    _rules: Mapping[str, Any]

    def may_be_in(self, folded: str) -> bool:
        """One quick pass, which spares most texts all the forms."""
        return bool(self._gate.search(folded))

    def phrases(self, folded: str) -> Iterator[Phrase]:
        for form, pattern in self._forms:
            for found in pattern.finditer(folded):
                start = max(found.start(), found.start("here") if "here" in pattern.groupindex else 0)
                if not self._is_habit(folded, start) and not (found[0] == "hier" and not _is_french(folded)):
                    yield self._phrase(form, found, start)

    def tenses(self, clause: str) -> Iterator[tuple[int, Tense]]:
        """Each mark of tense, with its place."""
        return ((found.start(), tense) for tense in _TENSES for found in self._marks[tense].finditer(clause))

    def points_ahead(self, before: str) -> bool:
        return any(not before[found.end() :].strip() for found in self._marks["towards"].finditer(before))

    def frames(self, frame: str, outline: str) -> bool:
        """Whether "since @" or the like is in a question whose dates are each replaced by @."""
        return bool(re.search(("" if self._unspaced else r"(?<!\w)") + f"(?:{self._folded(frame)})", outline))

    def _is_habit(self, folded: str, start: int) -> bool:
        before = folded[max(0, start - _LOOK_BACK) : start].rstrip(" ")
        article = self._habit.search(folded, max(0, start - _LOOK_BACK), start + len("last "))
        return bool(self._habit.search(before) or (article and article.end() == start - 1))

    def _phrase(self, form: Form, found: re.Match[str], start: int) -> Phrase:
        unit, values = "", {}
        for group, text in found.groupdict().items():
            word, _, value = group.partition("_")
            if text and word == "unit":
                unit = value
            elif text:
                values[word] = int(value.replace("m", "-")) if value else _number(text)
        return Phrase(start, found.end(), form, unit, values)

    def _folded(self, rule: str) -> str:
        return unaccented(self._rules[rule])

    @property
    def _unspaced(self) -> bool:
        return self.language in ("zh", "ja")

    @cached_property
    def _words(self) -> dict[str, str]:
        """What each {placeholder} stands for. A group is named for its word and its value: `shift_m1`."""
        choices = {word: dict(self._rules.get(word, {})) for word in ("near", "shift", "unit", "count")}
        for word in ("weekday", "month"):
            choices[word] = {}
            for name, number in calendar_names(f"{word}s", self.language).items():
                choices[word][str(number)] = "|".join(filter(None, (choices[word].get(str(number)), name)))
        words = {
            word: "|".join(f"(?P<{word}_{value.replace('-', 'm')}>{each})" for value, each in values.items())
            for word, values in choices.items()
        }
        words |= {"here": "(?P<here>)", "end": r"(?=\s*(?:[?!;)]|[.,](?!\d)|$))", "year": r"(?P<year>(?:19|20)\d\d)"}
        if self._unspaced:
            words["count"] = rf"{_NO_DIGIT_BEFORE}(?P<count>\d{{1,3}}|{_HAN_NUMBER}) ?"
            words["month"] = rf"{_NO_DIGIT_BEFORE}(?P<month>1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]) ?月"
            words["day"] = rf" ?(?P<day>[1-3]\d|0?[1-9]|{_HAN_NUMBER}) ?"
        else:
            words["count"] += r"|(?<![.,])(?P<count>\d{1,3})"
            words["day"] = r"(?P<day>[1-3]\d|0?[1-9])(?:st|nd|rd|th|er|\.)?"
        return {word: f"(?:{pattern})" for word, pattern in words.items()}

    @cached_property
    def _forms(self) -> list[tuple[Form, re.Pattern[str]]]:
        opens, closes = ("", "") if self._unspaced else (_OPENS, _CLOSES)
        return [
            (form, re.compile(unaccented(opens + pattern.format_map(self._words) + closes)))
            for form in FORMS
            for pattern in self._rules[form]
        ]

    @cached_property
    def _gate(self) -> re.Pattern[str]:
        words = [*self._rules["near"].values(), *self._rules["unit"].values()]
        if self._unspaced:
            return re.compile(unaccented("|".join([*words, "曜"])))
        words += [*calendar_names("weekdays", self.language), *calendar_names("months", self.language)]
        return re.compile(
            unaccented(rf"\b(?:{'|'.join(words)}|(?:19|20)\d\d|\d+[snrt][tdh])(?:\b|morgen|abend|\w*mittag)")
        )

    @cached_property
    def _habit(self) -> re.Pattern[str]:
        return re.compile(self._folded("habit"))

    @cached_property
    def _marks(self) -> dict[str, re.Pattern[str]]:
        edge = "" if self._unspaced else r"\b"
        return {rule: re.compile(f"{edge}(?:{self._rules[rule]}){edge}") for rule in (*_TENSES, "towards")}


@cache
def grammars() -> dict[str, Grammar]:
    rules = table("language/lists/relative_dates.toml")
    return {language: Grammar(language, rules[language]) for language in rules}


def _number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    tens, ten, ones = text.rpartition("十")
    return (10 * _HAN_DIGITS.get(tens, 1) if ten else 0) + _HAN_DIGITS.get(ones, 0)


def _is_french(folded: str) -> bool:
    """The one word that two of the languages share: "hier" is also German for "here"."""
    words = tokens(folded)
    french, german = (sum(word in STOP_WORDS[language] for word in words) for language in ("fr", "de"))
    return french > german or bool(re.search(r"\bhier (?:soir|matin)|\b(?:j|qu)'", folded))
