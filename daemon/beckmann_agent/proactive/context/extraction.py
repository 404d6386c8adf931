"""Decisions, action items, open questions and dates picked out of a message, in the speaker's own words."""

import re

from beckmann_agent.language.lessons import lesson_by_opening, parse_lesson
from beckmann_agent.language.sentences import is_question
from beckmann_agent.language.sieve import Sieve
from beckmann_agent.proactive.context import decisions
from beckmann_agent.proactive.workspace import events
from beckmann_agent.proactive.workspace.daily import ACTION, CORRECTION, DATE, DECISION, OPEN, Note
from beckmann_agent.proactive.workspace.prose import LEFT_OUT, prose_lines, prose_sentences, without_code
from beckmann_agent.storage.markup import shorten

MOST_CHARACTERS = 400
_MOST_PER_MESSAGE = 20
_SUPPOSED = re.compile(r"\b(?:if|whether|suppose|assuming|imagine|unless|maybe|perhaps|might|wenn|falls)\b|如果", re.I)
_ASKS = re.compile(
    r"^\W*(?:(?:so|and|but|remind me|tell me),? )?(?:(?:what|which|why|how|where|who)\b|when\b(?! (?:we|i)\b)"
    r"|(?:did|do|does|have|has|should|shall|can|could|would|is|are|was|were|will)"
    r" (?:we|i|you|it|the|this|that|there)\b)",
    re.IGNORECASE,
)
_UNDECIDED = re.compile(
    r"\bopen (?:question|issue|point)\b|\b(?:still|remains?) (?:open|unclear|undecided|unresolved)\b|\bTBD\b"
    r"|\b(?:haven't|have not|not yet) (?:yet )?decided|\b(?:not sure|unsure|don't know) (?:yet )?(?:whether|if)\b"
    r"|\bstill pending\b|\bneed to (?:decide|figure out)\b|\bnoch offen\b|\boffene frage\b|待定|还没决定",
    re.IGNORECASE,
)
_TASK = re.compile(r"^\W*(?:todo|to-do|action(?: item)?|next step|待办)\W*[:：]|\bremind me to\b", re.IGNORECASE)
_PROMISE = re.compile(
    r"(?:^|[:,] |\band )(?P<owner>I|[Ww]e|[A-Z][a-zà-ÿ]+)(?:'ll| will| needs? to| ha(?:ve|s) to| must| owns"
    r"| is going to) (?!(?:be|not|never|know|understand|probably|always|have|keep|let|do|make(?! (?:a|an|the)\b)"
    r"|rise|fall|raise|throw|fail|return|crash|change|grow|break|cost|happen)\b)\w"
)
_NOT_PEOPLE = {"It", "This", "That", "There", "They", "You", "What", "Which", "Who", "How", "When", "Where", "Why"}
_BARE_NO = re.compile(r"^(no|nope|wrong|that['’]s wrong)[.!] ", re.IGNORECASE)
_GIVES_REASON = re.compile(
    r"^(?:because|since|the reason|reason:|mainly|that's because|that way|it(?:'s| is| has)|weil)\b", re.I
)
_LABEL = re.compile(r"^\W*(?:final )?(?:decision|to-?do|action(?: item)?|open question)\**(?:[:：]| -)\**\s*", re.I)
_LIST = re.compile(
    r"^[#* \t]{0,9}(?:(?P<decisions>(?:key )?decisions(?: made)?|entscheidungen)|(?P<questions>open questions"
    r"|open issues|offene fragen)|action items|next steps|to-?dos?|nächste schritte)[*: \t]{0,6}\n{1,2}"
    r"(?P<items>(?:[ \t]*(?:[-*+]|\d+[.)]) .*\n?)+)",
    re.IGNORECASE | re.MULTILINE,
)
_NAMED_OWNER = re.compile(r"[@*]*([A-Z][a-zà-ÿ]+)\**(?::| will | to (?!the\b|an?\b)[a-z]+ )")
_TRAILING_QUESTION = re.compile(
    r"[,;:—–]\s*(?:(?:so|and|but|now) )?(?:what|which|how|why|can|could|should|any|is|does|do|right|ok|okay)\b.*", re.I
)
_MAY_MATTER = Sieve(
    [*decisions.WORDINGS, *events.WORDINGS, *(each.pattern for each in (_UNDECIDED, _TASK, _PROMISE))], re.IGNORECASE
)


def extract(message: str, speaker: str = "user") -> list[Note]:
    """What is worth keeping, in order. A decision takes along the reason that follows it."""
    notes, message = _listed(message, speaker)
    message = _BARE_NO.sub(r"\1, ", message) if speaker == "user" else message
    parts = [part for part in prose_sentences(message) if LEFT_OUT not in part]
    for sentence, following in zip(parts, [*parts[1:], ""], strict=False):
        if note := _classified(sentence, speaker):
            text = note.text
            if note.label == DECISION and _GIVES_REASON.match(following) and not is_question(following):
                text += " " + following
            notes.append(Note(note.label, shorten(text, MOST_CHARACTERS), note.who))
    return notes[:_MOST_PER_MESSAGE]


def _listed(message: str, speaker: str) -> tuple[list[Note], str]:
    """The items under a heading such as "Next steps:", and the rest of the message."""
    notes = []

    def take(found: re.Match[str]) -> str:
        label = DECISION if found["decisions"] else OPEN if found["questions"] else ACTION
        for item in prose_lines(found["items"]):
            named = _NAMED_OWNER.match(item) if label == ACTION else None
            who = named[1] if named else "" if speaker == "user" and label != ACTION else speaker
            if LEFT_OUT not in item:
                notes.append(Note(label, shorten(item, MOST_CHARACTERS), who))
        return "\n"

    return notes, _LIST.sub(take, without_code(message)) if "\n" in message else message


def _classified(sentence: str, speaker: str) -> Note | None:
    plain = sentence.replace("’", "'")
    if not (_MAY_MATTER.occurs_in(plain) or (speaker == "user" and lesson_by_opening(sentence))):
        return None
    said_by = "" if speaker == "user" else speaker
    if _UNDECIDED.search(plain) and not _ASKS.match(plain):
        return Note(OPEN, _LABEL.sub("", sentence), said_by)
    if is_question(sentence):
        statement = _TRAILING_QUESTION.sub(".", sentence)
        return None if is_question(statement) or _ASKS.match(plain) else _classified(statement, speaker)
    if _ASKS.match(plain):
        return None
    if decisions.states_decision(plain):
        return Note(DECISION, _LABEL.sub("", sentence), said_by)
    if speaker == "user" and (lesson := parse_lesson(sentence)) and lesson.correction:
        return Note(CORRECTION, sentence)
    if owner := _owner(plain, speaker):
        return Note(ACTION, _LABEL.sub("", sentence), owner)
    return Note(DATE, sentence, said_by) if events.mentions_event(sentence) else None


def _owner(sentence: str, speaker: str) -> str:
    promise = _PROMISE.search(sentence)
    if promise and promise["owner"] not in _NOT_PEOPLE and not _SUPPOSED.search(sentence, 0, promise.start() + 3):
        mine = promise["owner"].lower() in ("i", "we")
        # An assistant narrates each step ("I'll read the file"), which is no commitment.
        if not mine or speaker == "user":
            return speaker if mine else promise["owner"]
    return speaker if _TASK.search(sentence) else ""
