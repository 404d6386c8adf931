"""What to do about a new question, a reply or a tick. These decide; the courier acts."""

from dataclasses import dataclass, replace
from itertools import takewhile

from beckmann_agent.errors import UsageError
from beckmann_agent.language.lessons import parse_lesson
from beckmann_agent.language.words import key
from beckmann_agent.outbox.deep_page import advice_in
from beckmann_agent.outbox.document import Document
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.outbox.result import Result, reply_in
from beckmann_agent.pipeline.delivery.marks import ticked_requests
from beckmann_agent.pipeline.delivery.words import CONSENTS, Word, meaning
from beckmann_agent.pipeline.options.reading import parse_reply, with_options
from beckmann_agent.pipeline.question import Consent, Question, derived_id
from beckmann_agent.storage.files import numbered
from beckmann_agent.storage.markup import shorten

_WITHOUT_CONSENT = ("no-trigger", "declined", "later")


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
    for name, offer in _waiting_offers(base, outbox):
        if not offer.ticks and offer.result.id != question.id and _extends(question, offer.result):
            return Job(question, base, offer=name)
    return Job(question, base)


def for_consent(offer: Document, consent: Consent, outbox: Outbox) -> Job | None:
    """None if the offer has had its answer. A yes still counts after a no, or after the time ran out."""
    name = str(offer.result.name)
    question = replace(_question_of(offer), consent=consent, category=offer.result.category)
    if consent == "reuse" and not offer.result.analysis:
        raise UsageError(
            "The offer shows no analysis to use; it is still waiting.", "Reply with yes, no or maybe later."
        )
    question = replace(question, fresh=offer.fresh or consent in ("no", "later"), near=offer.result.analysis)
    current = outbox.peek(name, "answer" if outbox.has(name, "answer") else "offer")
    same = current is not None and current.result.id == question.id
    if not outbox.is_taken(name) or (same and not outbox.has(name, "answer")):
        return Job(question, offer.base, offer=name)
    if consent != "yes" or (current and same and current.result.reason not in _WITHOUT_CONSENT):
        return None
    return Job(replace(question, id=derived_id(question.id, "go deep")), offer.base)


def for_ticks(answer: Document) -> list[Job]:
    return [for_request(answer, word) for word in ticked_requests(answer)]


def for_request(answer: Document, word: Word, reply_id: str | None = None) -> Job:
    """`go deep`, `redo` or `wrong`. Only the graph's own answers are redone with the graph."""
    result = answer.result
    deep = word == "go deep" or (word == "redo" and result.reason not in _WITHOUT_CONSENT)
    question = replace(
        _question_of(answer),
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


def for_reply(document: Document, text: str, reply_id: str, outbox: Outbox, *, early: bool = False) -> Job | None:
    """None if the reply asks for what has already happened. An `early` one was written before the answer was."""
    said, options = parse_reply(text)
    if not (job := _for_words(document, said, reply_id, outbox, early=early)):
        return None
    asked, wanted = job.question, with_options(job.question, options)
    # A follow-up carries the exchange before it, which must not pass into another persona or project.
    if (replace(wanted, consent=asked.consent, fresh=asked.fresh) if asked.text == said else wanted) != asked:
        remedy = "A follow-up takes `escalate` and `fresh`. For the others, ask a new question."
        raise UsageError("The reply's options differ from its question's, or from its own words.", remedy)
    return replace(job, question=wanted)


def _for_words(document: Document, text: str, reply_id: str, outbox: Outbox, *, early: bool) -> Job | None:
    result, word = document.result, meaning(text)
    if result.route == "offer":
        if word in CONSENTS:
            return for_consent(document, CONSENTS[word], outbox)
        if parse_lesson(text) is None:
            raise UsageError(
                f"The reply “{shorten(text, 80)}” is not one that an offer takes; the offer is still waiting.",
                "Reply with yes, no or maybe later.",
            )
    elif early and word in CONSENTS and result.reason not in _WITHOUT_CONSENT:
        return None  # it was for the offer, and has had its effect
    elif word in ("yes", "ok", "no", "later", "reuse"):
        if not _is_late_yes(document, word, outbox):
            return None
        word = "go deep"
    if word and result.route != "offer":
        once = word == "go deep" and result.reason in ("later", "declined", "rate-limited")
        return for_request(document, word, None if once else reply_id)
    gist = " ".join(advice_in(result.answer)) or reply_in(result.answer)
    earlier = f"User: {shorten(result.question, 600)}\nAssistant: {shorten(gist, 1500)}"
    follows = result.analysis if result.route == "graph" else None
    return Job(replace(_question_of(document), id=reply_id, text=text, earlier=earlier, follows=follows), document.base)


def _is_late_yes(answer: Document, word: Word, outbox: Outbox) -> bool:
    """For an offer's word that was sent to an answer. Where it could mean two things, it is refused."""
    result, remedy = answer.result, "Reply `go deep` to use the graph."
    for name, offer in _waiting_offers(answer.base, outbox):
        if offer.base == answer.base and offer.result.created >= result.created:
            raise UsageError(f"{result.name!r} is answered; the waiting offer is {name!r}.", f"Reply to {name!r}.")
    if word == "yes" and (result.route == "memory" or result.reason == "no-trigger"):
        raise UsageError(f"{result.name!r} made no offer, so a yes is unclear.", remedy)
    if word == "ok" and result.reason == "later":
        raise UsageError(f"{result.name!r} is answered already, so the reply is unclear.", remedy)
    return word == "yes" and result.route == "standard"


def _waiting_offers(base: str, outbox: Outbox) -> list[tuple[str, Document]]:
    names = takewhile(outbox.is_taken, numbered(base))
    return [(name, offer) for name in names if not outbox.has(name, "answer") and (offer := outbox.peek(name, "offer"))]


def _question_of(document: Document) -> Question:
    result = document.result
    scope = Question(result.id, result.question, project=result.project, persona=result.persona, thread=result.thread)
    return replace(scope, earlier=document.earlier, follows=document.follows)


def _extends(question: Question, offered: Result) -> bool:
    same_scope = (question.project, question.persona) == (offered.project, offered.persona)
    return same_scope and key(offered.question) in key(question.text)
