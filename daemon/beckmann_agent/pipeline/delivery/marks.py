"""What the marks at the foot of an offer or an answer come to: a decision, nothing, or a doubt to be told."""

import re
from typing import NamedTuple

from beckmann_agent.errors import UsageError
from beckmann_agent.outbox.document import ANSWER_LABELS, OFFER_LABELS, Document
from beckmann_agent.outbox.ticks import read_box, unread
from beckmann_agent.outbox.unread import HOW_TO_TICK
from beckmann_agent.pipeline.delivery.words import CONSENTS, Word, meaning
from beckmann_agent.pipeline.question import Consent

REQUESTS: tuple[Word, ...] = ("wrong", "go deep", "redo")
_IN_OFFER, _IN_ANSWER = (re.compile(rf"(?i:{'|'.join(labels)})\b") for labels in (OFFER_LABELS, ANSWER_LABELS))


class Doubt(NamedTuple):
    lines: dict[int, str]  # by number
    remedy: str


def ticked_consent(offer: Document) -> Consent | None:
    consents = _consents(offer)
    if len(consents) > 1:
        raise UsageError("The offer has more than one tick, so nothing was done.", "Leave one tick and save again.")
    return None if consents == {"yes"} and _against_yes(offer) else next(iter(consents), None)


def ticked_requests(answer: Document) -> list[Word]:
    words = {meaning(label) for label in answer.ticks}
    wanted = [word for word in REQUESTS if word in words]
    return [word for word in wanted if word != "redo"] or wanted


def doubt(document: Document) -> Doubt | None:
    """For a document in which the user has marked something that had no effect."""
    if document.result.route != "offer":
        lines = unread(document.foot, _IN_ANSWER, lambda label: meaning(label) in REQUESTS)
        found = Doubt(_unless_struck(lines) if ticked_requests(document) else lines, HOW_TO_TICK)
    elif consents := _consents(document):
        lines = _against_yes(document) if consents == {"yes"} else {}
        found = Doubt(lines, "The yes waits until that is cleared. Leave one tick and save again.")
    else:
        found = Doubt(_marked_in_vain(document), f"{HOW_TO_TICK} Or reply with yes, no or maybe later.")
    return found if found.lines else None


def _marked_in_vain(offer: Document) -> dict[int, str]:
    lines = [(number, line, read_box(line)) for number, line in enumerate(offer.foot.split("\n"), 1)]
    worded = {number: line for number, line, box in lines if (box.state == "ticked" if box else meaning(line))}
    left = {number: line for number, line, box in lines if box and meaning(box.label)}
    return (_unread_in(offer) | worded) or (left if len(left) == 1 else {})  # some choose by deleting the others


def _consents(offer: Document) -> set[Consent]:
    return {CONSENTS[word] for label in offer.ticks if (word := meaning(label)) in CONSENTS}


def _unread_in(offer: Document) -> dict[int, str]:
    return unread(offer.foot, _IN_OFFER, lambda label: meaning(label) in CONSENTS)


def _against_yes(offer: Document) -> dict[int, str]:
    return {number: line for number, line in _unless_struck(_unread_in(offer)).items() if meaning(line) != "yes"}


def _unless_struck(lines: dict[int, str]) -> dict[int, str]:
    """Beside a tick, a line that is struck out only says "not this one"."""
    return {number: line for number, line in lines.items() if not ((box := read_box(line)) and box.state == "struck")}
