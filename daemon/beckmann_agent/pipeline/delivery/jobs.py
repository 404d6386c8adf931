"""What to do about a new question, a reply or a tick. These decide; the courier acts."""

import re
from dataclasses import dataclass, replace

from beckmann_agent.errors import UsageError
from beckmann_agent.outbox.document import Document
from beckmann_agent.outbox.folder import Outbox, numbered
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.delivery.words import Word, meaning
from beckmann_agent.pipeline.question import Consent, Question, derived_id
from beckmann_agent.storage.markup import shorten

_CONSENTS: dict[Word | None, Consent] = {"yes": "yes", "go deep": "yes", "no": "no", "later": "later"}


@dataclass(frozen=True)
class Job:
    question: Question
    base: str  # its result is called this, or this with a number
    offer: str | None = None  # the waiting offer whose place and name the result takes
    wrong: Result | None = None  # the answer to withdraw first

    @property
    def key(self) -> str:
        return f"{self.question.id}/{self.question.consent or ''}"


def for_question(question: Question, base: str, outbox: Outbox) -> Job:
    """A longer save of a question whose offer is still waiting replaces that offer."""
    for name in numbered(base):
        if not outbox.is_taken(name):
            break
        offer = None if outbox.has(name, "answer") else outbox.peek(name, "offer")
        if offer and not offer.ticks and offer.result.id != question.id and _extends(question, offer.result):
            return Job(question, base, offer=name)
    return Job(question, base)


def for_consent(offer: Document, consent: Consent, outbox: Outbox) -> Job | None:
    """None if the offer has had its answer. A yes still counts after a no, or after the time ran out."""
    name = str(offer.result.name)
    question = replace(_question_of(offer.result), consent=consent, category=offer.result.category)
    question = replace(question, fresh=offer.fresh or consent != "yes")
    current = outbox.peek(name, "answer" if outbox.has(name, "answer") else "offer")
    same = current is not None and current.result.id == question.id
    if not outbox.is_taken(name) or (same and not outbox.has(name, "answer")):
        return Job(question, offer.base, offer=name)
    if consent != "yes" or (current and same and current.result.reason not in ("later", "declined", "no-trigger")):
        return None
    return Job(replace(question, id=derived_id(question.id, "go deep")), offer.base)


def ticked_consent(offer: Document) -> Consent | None:
    consents = {_CONSENTS[word] for label in offer.ticks if (word := meaning(label)) in _CONSENTS}
    if len(consents) > 1:
        raise UsageError("The offer has more than one tick, so nothing was done.", "Leave one tick and save again.")
    return next(iter(consents), None)


def for_ticks(answer: Document) -> list[Job]:
    words = {meaning(label) for label in answer.ticks}
    wanted: list[Word] = [word for word in ("wrong", "go deep") if word in words]
    return [for_request(answer, word) for word in wanted or (["redo"] if "redo" in words else [])]


def for_request(answer: Document, word: Word, reply_id: str | None = None) -> Job:
    """`go deep`, `redo` or `wrong`. Only the graph's own answers are redone with the graph."""
    result = answer.result
    had_consent = result.route != "standard" or result.reason not in ("no-trigger", "declined", "later")
    deep = word == "go deep" or (word == "redo" and had_consent)
    question = replace(
        _question_of(result),
        id=reply_id or derived_id(result.id, word),
        consent="yes" if deep else "no",
        fresh=word != "go deep" or result.route != "standard",
        rejected=result.answer if result.route == "standard" and result.model != "none" and not deep else "",
    )
    if word != "wrong":
        return Job(question, answer.base)
    withdrawn = f"Analysis {result.analysis} is withdrawn and will not be reused. " if result.analysis else ""
    preface = f"{withdrawn}To teach the right answer, reply with a correction such as “No, it is …”."
    return Job(replace(question, preface=preface), answer.base, wrong=result)


def for_reply(document: Document, text: str, reply_id: str, outbox: Outbox) -> Job | None:
    """None if the reply asks for what has already happened."""
    from beckmann_agent.memory.lessons import parse_lesson

    result, word = document.result, meaning(text)
    if result.route == "offer":
        if word in _CONSENTS:
            return for_consent(document, _CONSENTS[word], outbox)
        if parse_lesson(text) is None:
            raise UsageError(
                f"The reply “{shorten(text, 80)}” is not one that an offer takes; the offer is still waiting.",
                "Reply with yes, no or maybe later.",
            )
    elif word in ("no", "later") or (word == "yes" and result.route == "graph"):
        return None
    elif word == "yes" and result.reason == "no-trigger":
        raise UsageError(f"{result.name!r} made no offer, so a yes is unclear.", "Reply `go deep` to use the graph.")
    elif word in ("yes", "go deep") and result.reason in ("later", "declined", "rate-limited"):
        return for_request(document, "go deep")
    elif word:
        return for_request(document, "go deep" if word == "yes" else word, reply_id)
    earlier = f"User: {shorten(result.question, 600)}\nAssistant: {shorten(_gist(result), 1500)}"
    return Job(replace(_question_of(result), id=reply_id, text=text, earlier=earlier), document.base)


def _question_of(result: Result) -> Question:
    return Question(result.id, result.question, project=result.project, persona=result.persona, thread=result.thread)


def _gist(result: Result) -> str:
    return result.answer.partition("**Answer**")[2] or result.answer


def _extends(question: Question, offered: Result) -> bool:
    def words(text: str) -> str:
        return " ".join(re.findall(r"\w+", text.casefold()))

    same_scope = (question.project, question.persona) == (offered.project, offered.persona)
    return same_scope and words(offered.question) in words(question.text)
