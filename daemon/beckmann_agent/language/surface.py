"""A text's tokens, without the case, punctuation and politeness that change nothing."""

import re
import unicodedata
from itertools import pairwise

from beckmann_agent.language.words import UNSPACED

PAUSE = ","

_MARKS = "\u0300-\u036f\u0590-\u05c7\u064b-\u065f\u0900-\u0dff"  # wider than `words.MARKS`; stored keys rest on it
_LETTER = rf"(?:[^\W{UNSPACED}]|[{_MARKS}])"
_TOKEN = re.compile(
    rf"""[{UNSPACED}]
    | (?<![\w.])-?\.?\d+(?:[.,:/]\d+)*(?!{_LETTER})         # -5, 3.11, 9:30
    | (?<![\w-])--?[^\W\d][\w-]*                            # an option
    | (?<![\w.])(?:~|\.{{1,2}})?/[\w.~/-]*\w                # a path
    | (?:(?<![\w.?!])\.)?{_LETTER}+(?:\.\d+)*(?:\+\+?|\#)?(?!\w(?<![{UNSPACED}]))   # a word, .env, C++
    | {_LETTER}+
    | != | [<>]=? | (?<=\d)\s?[*/-](?=\s?\d) | [=+%^&$€£¥₹≠≤≥±×÷¬→←∞√°]
    | [,;:.?!。、—–()]""",
    re.VERBOSE,
)
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[’‘`´]", "'"),
        (r"−", "-"),
        (r"(?<!\w)_+|(?<!_)_++(?!\w)", " "),
        (r"\b(?:can'?t|cannot)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should|must|need)n'?t\b", r"\1 not"),
        (r"\b(what|why|how|who|where|that|there|here)'?s\b|\b(it|he|she)'s\b", r"\1\2 is"),
        (r"'ll\b", " will"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'d\b", " would"),
        (r"\bi'm\b", "i am"),
        (r"(?<=\w)'s\b", "s"),
        (r"\bper ?cent\b", "%"),
        (r"&(?=\s)", "and"),
        (r"(?<!\S)[:;]-?[)(dp](?!\S)", ""),
    ]
]
_OPENING = re.compile(
    r"""(?:, | (?:hi|hello|hey)(?:\ there|\ again|\ all)? | good\ (?:morning|afternoon|evening)\ ,
    | please | pls | plz | kindly | ok(?:ay)? | so | um+ | uh+ | hm+ | btw | by\ the\ way | excuse\ me
    | (?:well|sorry|honestly|seriously|also|now|anyway|beckmann|q|thanks|again|be\ honest|remind\ me)\ ,
    | sorry\ to\ (?:bother\ you|ask(?:\ again)?)(?:\ ,)?(?:\ but)?
    | (?:i\ have\ |just\ )?(?:a\ |1\ |my\ |another\ )?(?:quick\ |serious\ |random\ )?question(?:\ for\ you|\ is)?\ ,
    | quick\ (?:question|q|1) | (?:just\ )?(?:out\ of\ curiosity|curious\ ,|wondering)
    | i\ (?:was|am|have\ been)\ (?:just\ )?(?:wondering|curious) | i\ wonder | (?:may|can)\ i\ ask
    | i\ (?:would\ (?:like|love)|want)\ to\ (?:know|ask|understand) | do\ you\ know(?=\ wh|\ how|\ if)
    | (?:(?:can|could|would)\ you\ (?:please\ |kindly\ )?)?
      (?:tell\ me|explain(?:\ to\ me)?(?=\ wh|\ how|\ ,)|help\ me\ understand)
    | in\ your\ (?:opinion|view) | dear\ \w+\ , | (?:1\ more|another)\ (?:thing|question)
    | (?:what\ )?do\ you\ think\ ,
    | do\ you\ think(?!\ (?:about|of|in|like)\b)(?=\ \S+\ \S)
    | (?:please\ )?(?:answer|help\ me\ with)\ this(?:\ for\ me)?\ ,
    | hallo | bitte | (?:kurze\ )?frage\ , | sag\ mal | olá | oi | por\ favor | hola | bonjour | salut | ciao
    | [你您]\ 好(?=\ ,) | 请\ 问 | 請\ 問 | 请\ 告\ 诉\ 我 | привет | пожалуйста
    )\ """,
    re.VERBOSE,
)
_CLOSING = re.compile(
    r"""\ (?:, | pls | plz | thx | (?<!to\ )please | (?:many\ )?thanks(?:\ a\ lot|\ so\ much|\ in\ advance)?
    | thank\ you(?:\ (?:very|so)\ much|\ in\ advance)? | in\ your\ (?:opinion|view)
    | ,\ (?:cheers|ty|lol|anyway|exactly|really|though|then|just\ curious|any\ (?:ideas|thoughts)|(?:please\ )?explain)
    | ,\ (?:what\ )?do\ you\ think | ,\ (?:(?:kind|best)\ )?regards | ,\ (?:much\ appreciated|if\ you\ do\ not\ mind)
    | ,\ i\ would\ (?:really\ )?(?:appreciate|love)\ (?:it|your\ \w+|to\ know) | ,\ (?:can|could)\ you\ (?:explain|help)
    | bitte | danke(?:\ schön)? | vielen\ dank | por\ favor | (?:,\ )(?:muito\ )?obrigad[oa] | gracias | merci | grazie
    | 谢\ 谢(?:\ 你)? | 謝\ 謝 | спасибо
    )$""",
    re.VERBOSE,
)
_CLOSING_REACH = 60
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")


def tokens(text: str) -> list[str]:
    """`all_tokens`, without the politeness at either end."""
    said, start = " ".join(all_tokens(text)), 0
    while closing := _CLOSING.search(said, max(0, len(said) - _CLOSING_REACH)):
        said = said[: closing.start()]
    while opening := _OPENING.match(said, start):
        start = opening.end()
    return said[start:].split()


def all_tokens(text: str) -> list[str]:
    """Words, numbers as digits, signs that carry meaning, and PAUSE for any punctuation between clauses."""
    text = re.sub(r"[⁰¹²³⁴-⁹]+", r"^\g<0>", text)  # or folding would make 10² into 102
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub(r"\b(?:[a-z]\.){2,}", lambda initials: initials[0].replace(".", ""), text)
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    found = [PAUSE if token in ",;:.?!。、—–()" else token.strip() for token in _TOKEN.findall(text)]
    return _with_digits(found)


def surface_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing, punctuation, contractions or politeness."""
    return " ".join(token for token in tokens(text) if token != PAUSE) or text.strip()


def _with_digits(found: list[str]) -> list[str]:
    """Numbers in one spelling, so that "twenty" equals "20" and differs from "200"."""
    done: list[str] = []
    for before, token in pairwise(["", *found]):
        if token in _SCALES and before == "a":
            done[-1] = str(_SCALES[token])
        elif token in _SCALES and done and is_count(done[-1]):
            done[-1] = str(int(done[-1]) * _SCALES[token])
        elif _VALUES.get(before, 0) >= 20 and 0 < _VALUES.get(token, 0) < 10:
            done[-1] = str(_VALUES[before] + _VALUES[token])
        elif _GROUPED.fullmatch(token):
            done.append(token.replace(",", ""))
        else:
            done.append(str(_VALUES.get(token) if token in _VALUES else _SCALES.get(token, token)))
    return done


def is_count(token: str) -> bool:
    return token.isdecimal() and len(token) < 20


def has_digit(token: str) -> bool:
    return any(character.isdigit() for character in token)
