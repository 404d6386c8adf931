"""What each question is about, where its answer goes, and how an ordinary message can give it away."""

import re
from dataclasses import dataclass

from beckmann_agent.language.sentences import is_question
from beckmann_agent.proactive.workspace.prose import prose_sentences


@dataclass(frozen=True)
class Topic:
    label: str
    asked_as: str  # finds the question in an ONBOARDING.md that someone else worded
    told_as: str = ""  # group 1 is the answer
    file: str = "USER.md"


_NAME = r"(?-i:([A-ZÀ-Þ][\w'-]+(?: [A-ZÀ-Þ][\w'-]+)?))"
_ZONE = r"(?-i:([A-Z][a-z]+/[A-Za-z_/]+|[A-Z]{3,4}(?:[+-]\d\d?(?::\d\d)?)?|[A-Z][a-z]+(?: [A-Z][a-z]+)?))"
TOPICS = (
    Topic("Name", r"call you|your name", rf"\b(?:my name is|(?<!to )call me(?! (?:\w+day)\b)|ich heiße) {_NAME}"),
    Topic(
        "Timezone", r"time ?zone", rf"\b(?:my time ?zone is|i(?:'m| am) (?:in|on)(?: the)?(?= \S+ time ?zone)) {_ZONE}"
    ),
    Topic(
        "Answer style",
        r"communicat|answers? (?:be )?written",
        r"^i (?:prefer|like) (\w+(?:,? \w+){0,3} (?:answers|replies))",
    ),
    Topic("Pet peeves", r"peeve|annoy", r"^i (?:hate|can't stand) ((?:it )?when (?:you|assistants|answers)\b.+)"),
    Topic("Main goal", r"\bgoal", r"\bmy (?:main |primary |big )?goal (?:right now |this year )?is (.+)"),
    Topic("In a year", r"\byear\b"),
    Topic("Ideal life", r"\bideal\b"),
    Topic("Best hours", r"productive|best work", r"\bi(?:'m most productive| am most productive| work best) (.+)"),
    Topic("Interruptions", r"async|interrupt"),
    Topic("Current work", r"working on|projects", r"^i(?:'m| am) (?:currently )?working on (.+)"),
    Topic(
        "Key people",
        r"\bpeople\b",
        rf"\b(my (?:boss|manager|wife|husband|partner|co-?founder)(?: is(?: called)?|,)? {_NAME})",
    ),
    Topic("Personality", r"personality|character", file="SOUL.md"),
)


def topic_of(question: str) -> Topic:
    """A question that fits no topic is its own label."""
    fitting = (topic for topic in TOPICS if re.search(topic.asked_as, question, re.IGNORECASE))
    return next(fitting, Topic(question.rstrip("?"), ""))


def overheard(message: str) -> list[tuple[Topic, str]]:
    """Only from plain statements: not from questions, quotations or text that the user wants worked on."""
    if re.search(r"\b(?:translate|rewrite|proofread|pretend|role-?play|imagine|suppose)\b", message, re.IGNORECASE):
        return []
    own = re.sub(r'^>.*|"[^"]*"|“[^”]*”|`[^`\n]+`', "", message.replace("’", "'"), flags=re.MULTILINE)
    statements = (part for part in prose_sentences(own) if not is_question(part))
    told = [part for part in statements if not re.search(r"\b(?:not|if)\b|don't", part, re.IGNORECASE)]
    return [
        (topic, found[1].rstrip(".!"))
        for topic in TOPICS
        for sentence in told
        if topic.told_as and (found := re.search(topic.told_as, sentence, re.IGNORECASE))
    ]
