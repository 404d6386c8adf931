"""A text's tokens, without the case, punctuation and politeness that change nothing."""

import re
import unicodedata

from beckmann_agent.language.numbers import with_digits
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


def tokens(text: str) -> list[str]:
    """`all_tokens`, without the politeness at either end."""
    return _without_politeness(all_tokens(text))


def all_tokens(text: str) -> list[str]:
    """Words, numbers as digits, signs that carry meaning, and PAUSE for any punctuation between clauses."""
    text = re.sub(r"[⁰¹²³⁴-⁹]+", r"^\g<0>", text)  # or folding would make 10² into 102
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub(r"\b(?:[a-z]\.){2,}", lambda initials: initials[0].replace(".", ""), text)
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    found = [PAUSE if token in ",;:.?!。、—–()" else token.strip() for token in _TOKEN.findall(text)]
    return with_digits(found)


def surface_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing, punctuation, contractions or politeness."""
    return " ".join(token for token in tokens(text) if token != PAUSE) or text.strip()


def _without_politeness(found: list[str]) -> list[str]:
    text, start = " ".join(found), 0
    while closing := _CLOSING.search(text, max(0, len(text) - _CLOSING_REACH)):
        text = text[: closing.start()]
    while opening := _OPENING.match(text, start):
        start = opening.end()
    return text[start:].split()
