"""Tell a message that teaches ("Remember that…", "No, I use pnpm") from one that asks."""

import re
from dataclasses import dataclass

from beckmann_agent.language.corrections import corrects

MAX_LENGTH = 2000
MAX_LINES = 20

_POLITE = r"(?:(?:please|pls|kindly|also|and|oh|ok|okay|btw|by the way|hey|hi|thanks|just|bitte)[\s,.!]+)*"
_REMEMBER = re.compile(
    _POLITE + r"(?:(?:remember|keep in mind|bear in mind|don['’]?t forget|do not forget|make a note)"
    r"(?:\s+this\s*[:：]|\s+that\b[:,]?|\s*[:：,—–]|\s+-\s|\s+to\b|\s+(?=(?:i|we|my|our|the)\b))"
    r"|note(?: that\b|\s*:| to self\b[:,]?)|for (?:future reference|the record)[:,]?"
    r"|(?:merke? dir|denk daran)[,:]?(?: bitte)?,?(?: dass\b)?|recuerda(?: que\b|:)"
    r"|lembre(?:-se)? (?:de )?que\b"
    r"|(?:retiens|souviens-toi|rappelle-toi)(?: que\b|\s*:)|запомни(?:те)?[,:]?(?: что\b)?"
    r"|(?:请|請)?(?:帮我)?(?:记住|記住|记一下)[，,：:]?|覚えておいて[、：:]?)\s*",
    re.IGNORECASE,
)
_REQUEST = re.compile(r"(?:can|could|will|would) you (?:please )?(?=remember that (?:i|we|my|our)\b)", re.IGNORECASE)
_STANDING = re.compile(
    _POLITE + r"(?=(?P<when>from now on|going forward|in (?:the )?future,)\s*\W?\s*\w|以后|今后|ab jetzt)",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"(?!no\. ?\d)(?:(?:(?:no|nope|wrong|incorrect|not quite|(?:that['’]?s|that is|you['’]?re|you are) "
    r"(?:wrong|incorrect|not (?:right|correct|true)))\s*(?:[,.:;!—–]|-\s)+|actually\b[,:]?|correction\s*[:,—–]"
    r"|(?:nein|falsch|non|нет)\s*[,.:!]|(?:不对|不是|错了|不|更正)[，,。：:！])\s*)+",
    re.IGNORECASE,
)
_BARE_NO = re.compile(r"(?:no|nope)\s+(?=(?:i|we) (?:use|prefer|always|never|work|live)\b)", re.IGNORECASE)
_ASKS = re.compile(
    r"[?？](?:\s|$|[\"'”)])|[吗呢]\W*$"
    r"|(?:[.!;]\s+|\n)(?:(?:now|so|please|then),? )*"
    r"(?:(?:write|draft) (?:me )?(?:a|an|the)|explain|summari[sz]e|(?:tell|show|give|help) me"
    r"|(?:can|could|would|will) you)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Lesson:
    text: str
    correction: bool = False
    doubtful: bool = False  # it may as well be a request, and teaches only if memory holds what it corrects
    via: str = ""  # the coding agent that it was said to


def without_lead_in(text: str) -> str:
    """What is said after "No,", "Remember that" or "From now on"."""
    for lead_in in (_CORRECTION, _BARE_NO, _REMEMBER, _STANDING):
        if found := lead_in.match(text := text.strip()):
            text = text[found.end() :].removeprefix(found.groupdict().get("when") or "")
    return text


def parse_lesson(message: str) -> Lesson | None:
    """What a message teaches by its grammar alone."""
    lesson = possible_lesson(message)
    return None if lesson is None or lesson.doubtful else lesson


def possible_lesson(message: str) -> Lesson | None:
    """A message that also asks something is a question: an unanswered one is worse than an unlearned aside."""
    text = message.strip()
    if len(text) > MAX_LENGTH or text.count("\n") >= MAX_LINES:
        return None
    if request := _REQUEST.match(text):
        text = text[request.end() :].rstrip("?")
    return None if _ASKS.search(text) else lesson_by_opening(text)


def lesson_by_opening(text: str) -> Lesson | None:
    """What follows "No," or "Remember that", whatever it says."""
    opening = _CORRECTION.match(text) or _BARE_NO.match(text)
    rest = text[opening.end() :] if opening else text
    if told := _REMEMBER.match(rest) or _STANDING.match(rest):
        lesson = Lesson(rest[told.end() :].strip(), opening is not None)
    elif opening:
        said = re.sub(r"^please\b,?\s*(?=use|always|never|don)", "", rest.strip(), flags=re.IGNORECASE)
        if said.isascii() and len(said.split()) < 2:
            return None
        lesson = Lesson(said, correction=True, doubtful=not corrects(said))
    else:
        return None
    return lesson if len(re.findall(r"\w", lesson.text)) >= 2 else None


def is_told_to_keep(message: str) -> bool:
    """Whether it says "remember" or "from now on", perhaps after a "No,"."""
    opening = _CORRECTION.match(text := message.strip())
    rest = text[opening.end() :] if opening else text
    return bool(_REMEMBER.match(rest) or _STANDING.match(rest))
