"""Decisions, action items, open questions and dates picked out of a message, in the speaker's own words."""

import re

from beckmann_agent.memory.lessons import parse_lesson
from beckmann_agent.proactive.workspace.daily import ACTION, CORRECTION, DATE, DECISION, OPEN, Note
from beckmann_agent.proactive.workspace.dates import mentions_event
from beckmann_agent.proactive.workspace.sentences import LEFT_OUT, is_question, sentences
from beckmann_agent.storage.markup import shorten

MOST_CHARACTERS = 400
_MOST_PER_MESSAGE = 20
_WE = r"\b(?:we|i|the team)(?:'ve|'re|'m| have| has| are| am)?(?: (?:just|finally|now|all|also|already|both))?"
_DECIDED = re.compile(
    rf"{_WE} (?:decided|agreed|chose|chosen|picked(?! up)|settled on|opted|going with"
    r"|going to (?:use|go with)|switching"
    r"|sticking|switched (?:to|from)|committed to|made (?:a|the) decision)\b"
    r"|\b(?:we|i)(?:'ll| will| shall) (?:use|go with|stick with|switch|keep (?:the|using)|drop the"
    r"|adopt|store|host|stay (?:on|with))\b"
    r"|\blet'?s (?:use|go with|stick with|switch|keep (?:the|using)|drop the"
    r"|adopt|pick(?! up)|choose|settle on)\b"
    r"|^\W*(?:final )?(?:decision(?: made)?|decided|agreed)\W*[:–—]|^\W*(?:decided|chose|going with)\b"
    r"|\b(?:the|our|my) (?:final )?decision (?:is|was)\b|\bit(?:'s| is| was| has been) (?:decided|agreed)\b"
    r"|\b(?:wir|ich) (?:haben|habe) .{0,40}(?:entschieden|beschlossen)|\bwir nehmen\b|^entscheidung:"
    r"|\b(?:мы|я) реши(?:ли|ла|л)\b|\b(?:hemos|he) decidido|\bdecidimos\b|\b(?:avons|j'ai) décidé|(?<![没未何么])决定",
    re.IGNORECASE,
)
_SUPPOSED = re.compile(r"\b(?:if|whether|suppose|assuming|imagine|unless|maybe|perhaps|might|wenn|falls)\b|如果", re.I)
_ASKS = re.compile(
    r"^\W*(?:(?:so|and|but|remind me|tell me),? )?(?:what|which|why|how|when|where|who|did|do|does|have|has|should"
    r"|shall|can|could|would|is|are|was|were|will)\b",
    re.IGNORECASE,
)
_UNDECIDED = re.compile(
    r"\bopen (?:question|issue|point)\b|\b(?:still|remains?) (?:open|unclear|undecided|unresolved)\b|\bTBD\b"
    r"|\b(?:haven't|have not|not yet) (?:yet )?decided|\b(?:not sure|unsure|don't know) (?:yet )?(?:whether|if)\b"
    r"|\bneed to (?:decide|figure out)\b|\bnoch offen\b|\boffene frage\b|待定|还没决定",
    re.IGNORECASE,
)
_TASK = re.compile(r"^\W*(?:todo|to-do|action(?: item)?|next step|待办)\W*[:：]|\bremind me to\b", re.IGNORECASE)
_PROMISE = re.compile(
    r"(?:^|[:,] |\band )(?P<owner>I|[Ww]e|[A-Z][a-zà-ÿ]+)(?:'ll| will| needs? to| ha(?:ve|s) to| must| owns"
    r"| is going to) (?!(?:be|not|never|know|understand|probably|always|have|keep|let|do|make(?! (?:a|an|the)\b))\b)\w"
)
_NOT_PEOPLE = {"It", "This", "That", "There", "They", "You", "What", "Which", "Who", "How", "When", "Where", "Why"}
_BARE_NO = re.compile(r"^(no|nope|wrong|that['’]s wrong)[.!] ", re.IGNORECASE)
_GIVES_REASON = re.compile(
    r"^(?:because|since|the reason|reason:|mainly|that's because|that way|it(?:'s| is| has)|weil)\b", re.I
)
_LABEL = re.compile(r"^\W*(?:final )?(?:decision|todo|to-do|action(?: item)?|open question)\**[:：]\**\s*", re.I)
_TRAILING_QUESTION = re.compile(
    r"[,;:—–]\s*(?:(?:so|and|but|now) )?(?:what|which|how|why|can|could|should|any)\b.*", re.I
)


def extract(message: str, speaker: str = "user") -> list[Note]:
    """What is worth keeping, in order. A decision takes along the reason that follows it."""
    notes: list[Note] = []
    message = _BARE_NO.sub(r"\1, ", message)
    parts = [part for part in sentences(message) if LEFT_OUT not in part]
    for sentence, following in zip(parts, [*parts[1:], ""], strict=False):
        if note := _classified(sentence, speaker):
            text = note.text
            if note.label == DECISION and _GIVES_REASON.match(following) and not is_question(following):
                text += " " + following
            notes.append(Note(note.label, shorten(text, MOST_CHARACTERS), note.who))
    return notes[:_MOST_PER_MESSAGE]


def _classified(sentence: str, speaker: str) -> Note | None:
    plain = sentence.replace("’", "'")
    said_by = "" if speaker == "user" else speaker
    if _UNDECIDED.search(plain) and not _ASKS.match(plain):
        return Note(OPEN, _LABEL.sub("", sentence), said_by)
    if is_question(sentence):
        statement = _TRAILING_QUESTION.sub(".", sentence)
        return None if is_question(statement) or _ASKS.match(plain) else _classified(statement, speaker)
    if _ASKS.match(plain):
        return None
    if (decided := _DECIDED.search(plain)) and not _SUPPOSED.search(plain, 0, decided.start()):
        return Note(DECISION, _LABEL.sub("", sentence), said_by)
    if speaker == "user" and (lesson := parse_lesson(sentence)) and lesson.correction:
        return Note(CORRECTION, sentence)
    if owner := _owner(plain, speaker):
        return Note(ACTION, _LABEL.sub("", sentence), owner)
    return Note(DATE, sentence, said_by) if mentions_event(sentence) else None


def _owner(sentence: str, speaker: str) -> str:
    promise = _PROMISE.search(sentence)
    if promise and promise["owner"] not in _NOT_PEOPLE and not _SUPPOSED.search(sentence, 0, promise.start() + 3):
        mine = promise["owner"].lower() in ("i", "we")
        # An assistant narrates each step ("I'll read the file"), which is no commitment.
        if not mine or speaker == "user":
            return speaker if mine else promise["owner"]
    return speaker if _TASK.search(sentence) else ""
