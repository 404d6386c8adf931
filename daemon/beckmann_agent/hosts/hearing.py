"""Which sentences of a user's message are corrections, preferences or decisions that outlast the conversation."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from beckmann_agent.language.lessons import is_told_to_keep, lesson_by_opening
from beckmann_agent.language.messages import is_negated, own_words
from beckmann_agent.language.sentences import is_question
from beckmann_agent.language.words import key, terms
from beckmann_agent.models.protocol import EmbedderSource, EnglishSource
from beckmann_agent.pipeline.triage.examples import SAID
from beckmann_agent.pipeline.triage.features import is_pasted, may_be_english
from beckmann_agent.pipeline.triage.form import shipped_shares
from beckmann_agent.proactive.workspace.prose import LEFT_OUT, cleaned, prose_lines, prose_sentences
from beckmann_agent.screening.secrets import REDACTED

# The probability that a sentence lasts. Chosen on the tuning half of `scripts/bench hooks`.
WORTH_A_LOOK, ENOUGH, ENOUGH_BY_WORDS = 0.1, 0.68, 0.75
_LONGEST, _MOST_READ, _MOST_KEPT = 600, 40, 12
_DOCUMENT = re.compile(r"^(?:#{1,6} \S|---\s*$|diff --git |@@ -\d)", re.MULTILINE)
_MARKED_UP = re.compile(r"<([\w-]+)(?: [^<>\n]*)?>[ \t]*\n.*?</\1>", re.DOTALL)
_LEAD_IN = re.compile(r"(?:(?:ok(?:ay)?|oh|ah|and|also|btw|so|yeah|hm+|ugh|argh|alright|fine)[,.!:]*\s+)+", re.I)
_A_CHORE = re.compile(r"\W*(?:\w+\W+)?(?:remember|forget) to\b|\W*note\b", re.IGNORECASE)
_FOR_NOW = re.compile(r"\bthis (?:conversation|session|chat|task)\b|\b(?:just|only|for) (?:today|now)\b", re.I)
_A_LIST = re.compile(
    r"^\W*(?:(?:please )?remember\b[\w ]{0,20}|(?P<title>(?:\w+ ){0,2}(?:rules|conventions)\b[\w ]{0,40})):\s*\n"
    r"(?P<items>(?:[ \t]*(?:[-*]|\d+[.)]) .*\n?)+)",
    re.IGNORECASE | re.MULTILINE,
)
_A_PROJECT = re.compile(r"^(?:in|for) (?:the |my |our )?(\S+) (?:repo|repository|project)\b", re.IGNORECASE)
_A_QUOTATION = re.compile(
    r"\b(?:(?:from|according to) (?!now\b)[^.:,\n]{1,40}|says|said|wrote): [A-Z].*"
    r"|(?::|\bsays|\bsaid|\bwrote) [\"“](?:[^\s\"”]+ ){5}[^\"”]*[\"”]",
    re.I,
)
# Wider than the audit's test for a secret, since a capture that is left out costs less than a false alarm there.
_MAYBE_SECRET = re.compile(r"(?i:\bpass(?:word|phrase)(?: is|:) )|(?<!\S)(?=\S*\d)(?=\S*[A-Za-z][!$%&*#]\w)\S{8,}")
_LEANS_BACK = re.compile(r"\binstead\W*$|^(?:that|this) (?:includes|goes for|applies to)\b", re.IGNORECASE)
_EVERYWHERE = re.compile(
    r"(?<!not )\b(?:in|for|across) (?:all|every|any)(?: of)?(?: (?:my|our) repo\w*|(?: my| our)? projects?)\b", re.I
)


@dataclass(frozen=True)
class Heard:
    text: str
    kind: str  # correction, preference or decision

    def project(self, present: str | None, known: Sequence[str]) -> str | None:
        """The one that it is said in, unless it says "in all my projects" or "for the shop repo"."""
        if _EVERYWHERE.search(self.text):
            return None
        named = _A_PROJECT.search(self.text)
        return next((name for name in known if named and key(name) == key(named[1])), present)


@dataclass(frozen=True)
class Hearing:
    embedder: EmbedderSource
    english: EnglishSource
    flagged: Callable[[str], bool]

    def __call__(self, sentences: Sequence[str]) -> list[Heard]:
        heard = []
        for sentence in sentences:
            if (shares := self._shares(sentence)) and not self.flagged(sentence):
                kind = max(shares.keys() - {"passing"}, key=shares.__getitem__)
                heard.append(Heard(_without_lead_in(sentence), kind))
        return heard[:_MOST_KEPT]

    def _shares(self, sentence: str) -> dict[str, float]:
        """Empty for a passing remark. Most are told by their words, and no encoder is loaded for those."""
        by_words = shipped_shares(sentence, None, SAID, "words")
        if _is_handed_over(sentence):
            return by_words
        if 1 - by_words["passing"] < WORTH_A_LOOK or (is_told_to_keep(sentence) and _FOR_NOW.search(sentence)):
            return {}
        encoders = {"default": self.embedder(), "english": self.english() if may_be_english(sentence) else None}
        opinions = [*filter(None, (shipped_shares(sentence, each, SAID, name) for name, each in encoders.items()))]
        shares = {kind: fmean(each[kind] for each in (by_words, *opinions)) for kind in by_words}
        return shares if 1 - shares["passing"] >= (ENOUGH if opinions else ENOUGH_BY_WORDS) else {}


def own_sentences(message: str) -> list[str]:
    """Those that the user wrote and that could be kept: none that was pasted, or that holds a secret."""
    message = _A_LIST.sub(_handed_over, _A_QUOTATION.sub("", message))
    lines = (line for line in cleaned(_own_part(message)).split("\n") if not is_pasted(line))
    said = _joined(prose_sentences("\n".join(lines)))
    found = (each for each in said if not (LEFT_OUT in each or REDACTED in each or _MAYBE_SECRET.search(each)))
    whole = (each for each in found if not each.endswith(":"))
    return [each for each in dict.fromkeys(whole) if len(each) <= _LONGEST and len(terms(each)) > 1][:_MOST_READ]


def _handed_over(listed: re.Match[str]) -> str:
    title = f"{listed['title']}: " if listed["title"] else ""
    return "".join(f"Remember: {title}{item}\n" for item in prose_lines(listed["items"]))


def _own_part(message: str) -> str:
    """A pasted README or start-up file is full of rules, and none of them is news."""
    text = _MARKED_UP.sub("", message).strip()
    if text.count("\n") < 2 and not re.search(r'```|["“„«]|^(?:\S+ ){0,7}\S+:\s|:$', text, re.MULTILINE):
        return text  # nothing is pasted, though it may point at something: "We use pnpm. Fix this error."
    own, (pasted, _, last) = own_words(text), text.rpartition("\n\n") if "\n\n" in text else text.rpartition(": ")
    if (found := _DOCUMENT.search(own)) and "\n" in own[found.start() :].strip():
        return own[: found.start()]
    goes_on = is_told_to_keep(last) or ("\n\n" in text and any(map(is_pasted, pasted.split("\n"))))
    is_closed = pasted.count("```") % 2 == 0
    return f"{own}\n\n{own_words(last)}" if goes_on and is_closed else own  # after a log, the user writes on


def _joined(sentences: Sequence[str]) -> list[str]:
    """ "No." belongs to what follows it, and "Use this one instead." to the refusal before it."""
    joined: list[str] = []
    for sentence in sentences:
        lesson = lesson_by_opening(f"{joined[-1]} we use it") if joined else None
        start = len(joined) - bool(lesson and lesson.correction and lesson.text == "we use it")
        if joined and (leaning := _LEANS_BACK.search(sentence)):
            refusals = (at for at in range(max(0, len(joined) - 2), len(joined)) if is_negated(joined[at]))
            start = next(refusals, start) if leaning.start() else len(joined) - 1
        joined[start:] = [" ".join([*joined[start:], sentence])]
    return joined


def _is_handed_over(sentence: str) -> bool:
    is_lasting = not (is_question(sentence) or _A_CHORE.match(sentence) or _FOR_NOW.search(sentence))
    return is_told_to_keep(sentence) and is_lasting


def _without_lead_in(sentence: str) -> str:
    text = sentence[found.end() :] if (found := _LEAD_IN.match(sentence)) else sentence
    lesson = None if _A_CHORE.match(text) else lesson_by_opening(text)
    return lesson.text if lesson else text
