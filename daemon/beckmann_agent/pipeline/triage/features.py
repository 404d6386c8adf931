"""What the classifier sees of a question: its prose, and the words and word parts in it."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import date
from itertools import pairwise

from beckmann_agent.language.dates import asked
from beckmann_agent.language.lessons import possible_lesson
from beckmann_agent.language.messages import is_about_oneself
from beckmann_agent.language.sentences import is_question, sentences
from beckmann_agent.language.surface import all_tokens
from beckmann_agent.language.words import WORD, terms
from beckmann_agent.meaning.reading import is_foreign
from beckmann_agent.proactive.context.decisions import states_decision

LONGEST_PROSE = 600  # characters; about what a sentence embedder reads
_LONGEST_INPUT = 20_000
_ANY_DAY = date(2000, 1, 1)
_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_PASTED_LINE = re.compile(
    r"""^\s*(?:Traceback\ \(|File\ "|at\ [\w.$<>]+\ ?\(|\$\ |>>>|\[?\d{4}-\d\d-\d\d[T\ ]\d|\[?\d\d:\d\d:\d\d
    | \[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL)\b | (?:def|class|import|const|let|fn|func|return|SELECT)\ .*[(=:.;*]
    | [\w.]+(?:Error|Exception): | [\w.\[\]]+\ ?[-+]?=\ ?\S | </?\w+.*>\s*$) | [{}]\s*[;,]?\s*$ | \);\s*$""",
    re.VERBOSE,
)
_CODE_SIGN = re.compile(r"`|\w\(\)|[a-z]_[a-z]|\w\.[a-z]{2,4}\b|(?<!\S)(?:--?[a-z]|[~.]?/\w)|[a-z]{2}[A-Z][a-z]|[{}=]")
_RULE = re.compile(r"^(?:\w+ )??(?:please )?(?<!it )(?:always|never) (?!mind|seen)\w+(?<!s)(?<!ed) \w")
_HABIT = re.compile(
    r"\b(?:we|i) (?:always |never |only |don t |do not )?(?:use|prefer)\b|\bwe (?:always|never) (?!get)"
)
_WORD = re.compile(f'{WORD}|"')  # no question mark: people leave it off, and it must not decide
_PLAIN = str.maketrans(dict.fromkeys("“”„«»《》", '"') | {"’": "'"})


def prose(question: str) -> str:
    """The question without pasted code and logs. Of a long text: the sentences that ask, then its start and end."""
    text = _clipped(question)
    lines = [line for line in _FENCED.sub("", text).splitlines() if not is_pasted(line)]
    kept = " ".join(" ".join(lines).split()) or " ".join(text.split())
    if kept.isupper():
        kept = kept.capitalize()
    if len(kept) <= LONGEST_PROSE:
        return kept
    parts = list(dict.fromkeys(sentence[-LONGEST_PROSE:] for sentence in sentences(kept)))
    last = len(parts) - 1
    by_worth = sorted(range(last + 1), key=lambda at: (not is_question(parts[at]), min(at, last - at), -at))
    chosen, room = [], LONGEST_PROSE
    for at in by_worth:
        if len(parts[at]) <= room:
            chosen.append(at)
            room -= len(parts[at]) + 1
    return " ".join(parts[at] for at in sorted(chosen))


def features(question: str) -> set[str]:
    text = prose(question)
    words = [_shape(word) for word in _WORD.findall(unicodedata.normalize("NFKC", text).translate(_PLAIN).lower())]
    found = set(words) | {f"{first} {second}" for first, second in pairwise(["^", *words, "$"])}
    found |= {f"{word[:5]}-" for word in words if len(word) >= 5} | {f"-{word[-4:]}" for word in words if len(word) > 5}
    found |= {"^ " + " ".join(words[:size]) for size in (2, 3)}
    return found | {"<code>"} if _CODE_SIGN.search(text) else found


def form_features(question: str) -> set[str]:
    """Also what tells one kind of routine question from another, whatever its subject."""
    text = prose(question)
    when = asked(text, _ANY_DAY)
    rest = f"{text[: when.start]} {text[when.end :]}" if when else text
    marks = {
        "<date>": when,
        "<only-a-date>": when and len(terms(rest)) < 2,
        "<own>": is_about_oneself(text),
        "<plural>": re.match(
            r"(?i)(?:what|which|whose) (?:\w+ )?\w{2,}[^s\W]s (?:am|are|were|have|has|do|does|did)\b", text
        ),
    }
    return features(question) | _weighty(marks)


def remark_features(sentence: str) -> set[str]:
    """Also its build, with the words of substance blanked: "we don't _ _s here" is a rule, whatever it is about."""
    words = _WORD.findall(prose(sentence).translate(_PLAIN).lower())
    build = ["^", *(_blanked(word) if terms(word) else word for word in words), "$"]
    found = {"=" + " ".join(build[at : at + size]) for size in (2, 3) for at in range(len(build) - size + 1)}
    lesson, said = possible_lesson(sentence), " ".join(words)
    marks = {
        "<asks>": is_question(sentence),
        "<decides>": states_decision(sentence),
        "<corrects>": lesson and not lesson.doubtful,
        "<rule>": _RULE.search(said),
        "<habit>": _HABIT.search(said),
        "<here>": re.search(r"\b(?:this|our) (?:repo|repository|project|codebase)\b", said),
    }
    return features(sentence) | found | _weighty(marks) | {f"<length {min(len(words) // 3, 6)}>"}


def may_be_english(text: str) -> bool:
    return not is_foreign(all_tokens(text))


def has_paste(question: str) -> bool:
    text = _clipped(question)
    return bool(_FENCED.search(text)) or sum(map(is_pasted, text.splitlines())) > 1


def _clipped(text: str) -> str:
    half = _LONGEST_INPUT // 2
    return text if len(text) <= _LONGEST_INPUT else f"{text[:half]}\n{text[-half:]}"


def is_pasted(line: str) -> bool:
    return bool(_PASTED_LINE.search(line[:300])) and not is_question(line)


def _weighty(marks: Mapping[str, object]) -> set[str]:
    """A mark stands for many wordings, so it counts as several words."""
    return {f"{mark}{copy}" for mark, holds in marks.items() if holds for copy in range(3)}


def _blanked(word: str) -> str:
    return "_" + next((end for end in ("ing", "ed", "ss", "s") if word.endswith(end)), "").replace("ss", "")


def _shape(word: str) -> str:
    if not word.isdecimal():
        return word
    return "<far-year>" if len(word) == 4 and "2035" <= word <= "3000" else "<number>"
