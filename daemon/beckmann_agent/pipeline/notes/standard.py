"""Step 9: an answer from memory and the model, without the graph."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from beckmann_agent.language.messages import is_about_oneself, is_about_the_past, own_words
from beckmann_agent.language.names import names
from beckmann_agent.language.sentences import is_question, sentences
from beckmann_agent.language.tongues import ENGLISH, answer_tongue, tongue_of
from beckmann_agent.language.words import key, term_set
from beckmann_agent.models.forms import MisfitError
from beckmann_agent.models.protocol import LanguageModel, ModelUnavailableError
from beckmann_agent.outbox.result import Basis, Reason, Result, reply_in
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.notes import page
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.pipeline.notes.free_text import FreeText
from beckmann_agent.pipeline.notes.gate import Mode
from beckmann_agent.pipeline.notes.grounding import Known
from beckmann_agent.pipeline.notes.inquiry import LONGEST, Finding, Inquiry, named_in
from beckmann_agent.pipeline.notes.lookup import Lookup
from beckmann_agent.pipeline.notes.overview import evidence_for, overview, still_true
from beckmann_agent.pipeline.notes.reader import SMALLEST_WINDOW, Reader
from beckmann_agent.pipeline.notes.recall import Recall
from beckmann_agent.pipeline.run import Run
from beckmann_agent.pipeline.triage.examples import Kind
from beckmann_agent.search.recency import current_first
from beckmann_agent.storage.markup import inline, one_line, shorten

_CLOSEST = 2
_MAY_BE_PUBLIC, _PUBLIC, _SURELY_PUBLIC = 0.2, 0.5, 0.75  # the probability that a question asks for general knowledge
_WORTH_A_TRY = 0.25  # the probability of a second kind of question, where the first finds nothing
_NEVER_SECOND = ("knowledge", "overview", "write", "advice", "list", "count")  # these always find something
_ON_THE_SUBJECT = 0.66  # the share of a general question's words from which a note is asked first


@dataclass(frozen=True)
class Fallback:
    reason: Reason
    note: str = ""


def without_graph(run: Run) -> Fallback:
    """Step 4, for a question that is routine or has no yes."""
    if run.question.consent == "reuse":
        return Fallback("later", f"The analysis that you chose has been withdrawn or removed. {messages.DECLINED}")
    if run.question.consent == "later":
        return Fallback("later", messages.DECLINED)
    if run.question.consent == "no" and run.verdict.category != "none":
        return Fallback("declined", messages.DECLINED)
    return Fallback("no-trigger")


@dataclass(frozen=True)
class _Body:
    text: str  # already streamed
    basis: Basis
    used: Sequence[Excerpt] = ()
    remarks: Sequence[str] = ()
    outdated: Sequence[Excerpt] = ()


@dataclass(frozen=True)
class Standard:
    recall: Recall
    free_text: FreeText
    model: LanguageModel
    kinds: Callable[[str], dict[Kind, float]]
    differ: Callable[[str, str], bool]

    def answer(self, run: Run, fallback: Fallback) -> Result:
        text = run.say(f"{run.question.preface}\n\n") if run.question.preface else ""
        inquiry = self._inquiry(run)
        notes = self.recall.found(run, inquiry, widely=self.model.name != "none")
        try:
            body, author = self._written(run, inquiry, notes, fallback), self.model.name
            remarks = [*body.remarks, f"Written by {inline(author)}."]
        except ModelUnavailableError as error:
            body, author = self._without_model(run, inquiry, notes), "none"
            remarks = [f"No model wrote this. {inline(str(error))}"]
        cited = [*body.used, *body.outdated]
        nearest = notes if author != "none" else []
        origin = page.sources(run, cited) if cited or body.basis == "general" else page.nearest(run, nearest)
        foot = (origin, fallback.note, run.take_notices(), f"*{' '.join(remarks)}*")
        text += body.text + run.say("\n" + "\n\n".join(filter(None, foot)))
        counted = [note for note in body.used if note.hit.relevant or author != "none"]
        run.bookkeeping["count the uses of memory"] = partial(self.recall.count_uses, run, counted)
        sources = list(dict.fromkeys(note.hit.file for note in cited if note.hit.file))
        details = {"reason": fallback.reason, "coverage": "none" if fallback.reason == "no-coverage" else None}
        return run.result("standard", text, basis=body.basis, sources=sources, model=author, **details)

    def _inquiry(self, run: Run) -> Inquiry:
        question = run.question
        own = one_line(own_words(question.text) or question.text)
        own = own if len(own) <= LONGEST else f"{own[: LONGEST // 3]} … {own[-LONGEST * 2 // 3 :]}"
        hot = (
            hit.text
            for hit in self.recall.unindexed.standing(run, Inquiry(own, run.now().date(), "", question.project))
        )
        asked, answered = run.exchange_before
        before = shorten(own_words(asked), LONGEST // 2), shorten(answered, LONGEST // 3)
        typed, tongue = f"{before[0]} {own}".strip(), answer_tongue(question.text, hot)
        named = named_in(typed, run.scope.project_names())
        return Inquiry(own, run.now().date(), tongue, question.project, *before, typed=typed, named=named)

    def _written(self, run: Run, inquiry: Inquiry, notes: list[Excerpt], fallback: Fallback) -> _Body:
        if self.model.name == "none":
            raise ModelUnavailableError("The setting model.backend is none.")
        if mode := _for_a_story(run, fallback):
            return self._freely(run, inquiry, notes if mode == "advice" else [], mode)
        kinds, is_known = self.kinds(inquiry.text), _has_the_subject(notes, inquiry)
        public = 0.0 if is_about_oneself(inquiry.text) else kinds["knowledge"]
        if inquiry.asked_before and not inquiry.terms:  # "and why?"
            public = self.kinds(inquiry.asked_before)["knowledge"]
        kind = next(kind for kind in kinds if kind != "knowledge")
        is_public = public >= _PUBLIC or (next(iter(kinds)) == "knowledge" and public > 0 and not is_known)
        if is_public and not is_known and (public >= _SURELY_PUBLIC or not any(note.hit.relevant for note in notes)):
            return self._freely(run, inquiry, [], "knowledge")
        lists = kind == "overview" and not (is_public or self.model.strong or run.question.rejected)
        if lists and (found := overview(inquiry, notes)):
            return _Body(run.say(page.reply(found)), "notes", found.used)
        if kind in ("overview", "write", "advice") and not is_public:
            return self._freely(run, inquiry, notes, _mode(kind, inquiry, notes))
        with suppress(MisfitError):  # a model that keeps to no form can still write, and the gate holds for it too
            if self.model.window >= SMALLEST_WINDOW:
                return self._read(run, Reader(self.model, inquiry, run.check_stop), kind, notes, public)
        if kind == "fact" and not is_about_the_past(inquiry.text):
            notes = self._not_overtaken(inquiry, notes)
        return self._freely(run, inquiry, notes, "knowledge" if is_public else _mode(kind, inquiry, notes))

    def _not_overtaken(self, inquiry: Inquiry, notes: list[Excerpt]) -> list[Excerpt]:
        """With no forms there is no history, so a value that search finds overtaken is not offered at all."""
        hits = [note.hit for note in notes]
        ahead = current_first(inquiry.text, hits, inquiry.today, self.differ)
        return notes if ahead[:1] == hits[:1] else notes[1:]

    def _read(self, run: Run, reader: Reader, kind: Kind, notes: list[Excerpt], public: float) -> _Body:
        inquiry = _restated(reader, notes)
        if inquiry != reader.inquiry:
            reader, notes = replace(reader, inquiry=inquiry), self.recall.found(run, inquiry)
            as_asked, restated = self.kinds(inquiry.as_asked), self.kinds(inquiry.text)
            kind = max((each for each in restated if each != "knowledge"), key=lambda k: as_asked[k] + restated[k])
        lookup = Lookup(run, self.recall, reader)
        kind = "fact" if public >= _PUBLIC else kind
        found = lookup.find(kind, notes)
        if not found and (other := self._next_likeliest(inquiry, kind)):
            kind, found = (other, second) if (second := lookup.find(other, notes)) else (kind, None)
        if found and _was_rejected(found, run):
            found = lookup.find(kind, [note for note in notes if note.place != found.used[0].place])
            found = None if found and _was_rejected(found, run) else found
        if found:
            in_files = any(note.hit.file or note.day for note in found.used)
            return _Body(run.say(page.reply(found)), "notes" if in_files else "general", found.used, (), found.outdated)
        if kind == "check":
            return self._freely(run, inquiry, notes, "draft")
        if public >= _MAY_BE_PUBLIC and reader.is_public():
            return self._freely(run, inquiry, [], "knowledge")
        return _unknown(run, inquiry)

    def _next_likeliest(self, inquiry: Inquiry, tried: Kind) -> Kind | None:
        """ "How many days in all?" may ask for a sum or for a length of time."""
        likely = (kind for kind, share in self.kinds(inquiry.text).items() if share >= _WORTH_A_TRY)
        return next((kind for kind in likely if kind not in (tried, *_NEVER_SECOND)), None)

    def _freely(self, run: Run, inquiry: Inquiry, notes: list[Excerpt], mode: Mode) -> _Body:
        personal = mode == "personal"
        standing = [*self.recall.standing(run, inquiry), *self.recall.recent(run, inquiry)]
        current = notes if is_about_the_past(inquiry.text) else still_true(notes, [*notes, *standing])
        closest = current[:_CLOSEST]
        shown = [
            note
            for note in current
            if note.hit.relevant or (note in closest and (personal or inquiry.names & note.terms))
        ]
        written = self.free_text.write(run, inquiry, shown, standing, mode)
        if not written.text.strip():
            body = _unknown(run, inquiry, written.remarks)
            return replace(body, basis="general") if run.question.rejected and mode == "knowledge" else body
        mixed = ["What the notes do not say is the model's general knowledge."] * (bool(written.used) and not personal)
        return _Body(written.text, "notes" if written.used else "general", written.used, [*written.remarks, *mixed])

    def _without_model(self, run: Run, inquiry: Inquiry, notes: list[Excerpt]) -> _Body:
        if inquiry.when and next(iter(self.kinds(inquiry.text))) == "diary":
            notes = self.recall.during(run, inquiry, inquiry.when.period)
        relevant, close = evidence_for(inquiry, notes)
        shown = relevant or close
        return _Body(run.say(page.without_model(relevant, close)), "notes" if relevant else "unknown", shown)


def _for_a_story(run: Run, fallback: Fallback) -> Mode | None:
    """A deep question is often told with its occasion. That "I" makes it no question for the notes."""
    said, category = sentences(run.question.text), run.verdict.category
    asked = " ".join(filter(is_question, said))
    if (
        len(said) < 2
        or not asked
        or (category == "none" and (fallback.reason != "no-coverage" or is_about_oneself(asked)))
    ):
        return None
    return "advice" if category == "strategic" and is_about_oneself(run.question.text) else "knowledge"


def _mode(kind: Kind, inquiry: Inquiry, notes: Sequence[Excerpt]) -> Mode:
    has_notes = any(note.hit.relevant for note in notes)
    if kind == "advice":
        return "advice" if has_notes or is_about_oneself(inquiry.text) else "knowledge"
    return "draft" if kind == "check" or (kind == "write" and not has_notes) else "personal"


def _restated(reader: Reader, notes: Sequence[Excerpt]) -> Inquiry:
    """The question as a small model can read it: whole, and in the language of the notes."""
    inquiry = reader.inquiry
    if inquiry.asked_before:
        whole = _with_other_name(inquiry) or _without_blends(reader.completed(), inquiry.in_context)
        is_faithful = not Known([], inquiry.today, inquiry.in_context).unsupported(whole, inquiry.tongue)
        if is_faithful and len(inquiry.terms & term_set(whole)) * 3 >= len(inquiry.terms) * 2:
            inquiry = replace(inquiry, text=whole, as_asked=whole, asked_before="", answered_before="")
    asked, noted = tongue_of(inquiry.text), [tongue_of(note.told) for note in notes[:4]]
    if asked != ENGLISH and noted and (ENGLISH in noted[:2] or noted.count(asked) < min(2, len(noted))):
        inquiry = replace(inquiry, text=reader.translated(inquiry.text, ENGLISH), as_asked=inquiry.text, typed="")
    return inquiry


def _with_other_name(inquiry: Inquiry) -> str:
    """ "What about Marlow?" is the question before, with Marlow in the place of its one name."""
    old, new = (" ".join(names(text, tongue_of(text))) for text in (inquiry.asked_before, inquiry.text))
    is_swap = old and new and inquiry.terms == term_set(new) and inquiry.asked_before.count(old) == 1
    return inquiry.asked_before.replace(old, new) if is_swap and new not in inquiry.answered_before else ""


def _without_blends(question: str, context: str) -> str:
    """After "Halden Books", a model makes "Marlow Books" of "And at Marlow?"."""
    return re.sub(r"(?<= )([A-Z]\w+) [A-Z]\w+", lambda name: name[0] if name[0] in context else name[1], question)


def _unknown(run: Run, inquiry: Inquiry, remarks: Sequence[str] = ()) -> _Body:
    return _Body(
        run.say(f"{inquiry.phrase('no_other' if run.question.rejected else 'unknown')}\n"), "unknown", (), remarks
    )


def _has_the_subject(notes: Sequence[Excerpt], inquiry: Inquiry) -> bool:
    """Whether a note has most of the question's words, or one of its names."""
    least, named = max(1, _ON_THE_SUBJECT * len(inquiry.terms)), inquiry.names
    return any(
        note.hit.relevant and (len(inquiry.terms & note.terms) >= least or named & note.terms) for note in notes[:3]
    )


def _was_rejected(found: Finding, run: Run) -> bool:
    """Whatever stands in brackets behind it."""

    def gist(reply: str) -> str:
        return key(re.split(r" \(|（", reply)[0])

    return bool(run.question.rejected) and gist(page.reply(found)) in map(
        gist, reply_in(run.question.rejected).split("\n\n")
    )
