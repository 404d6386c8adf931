"""An answer in the model's own words: knowledge, advice and drafts, and all that a model without forms can give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from beckmann_agent.language.dates import spoken
from beckmann_agent.models.protocol import Completion, LanguageModel, ModelUnavailableError, Prompt
from beckmann_agent.models.replies import language_line, writes_only_english
from beckmann_agent.outbox.result import reply_in
from beckmann_agent.pipeline.notes.background import Background, cut_to_fit
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.pipeline.notes.gate import Gate, Mode
from beckmann_agent.pipeline.notes.inquiry import Inquiry
from beckmann_agent.pipeline.notes.standing import standing_part
from beckmann_agent.pipeline.run import Run
from beckmann_agent.storage.files import write_if_changed
from beckmann_agent.storage.markup import ProseFilter, one_line
from beckmann_agent.storage.templates import fill

PROMPT_OVERHEAD = 48  # the chat template's own tokens
_PROMPTS = "pipeline/notes/prompts/standard"
_MOST_NOTES = 8


@dataclass(frozen=True)
class Written:
    text: str  # already streamed; empty if nothing may be said
    used: Sequence[Excerpt]
    remarks: Sequence[str]


@dataclass(frozen=True)
class FreeText:
    model: LanguageModel
    background: Callable[[Run, str | None], Background]
    left_out_file: Path  # tells `status` how many hot entries did not fit the last prompt
    slow: bool  # it would take seconds over the last days' notes, so it reads them only for want of better

    def write(
        self, run: Run, inquiry: Inquiry, notes: Sequence[Excerpt], standing: Sequence[Excerpt], mode: Mode
    ) -> Written:
        notes = [note for note in notes if note.hit.file or note.day]
        prompt, notes, question_cut = self._fit(run, inquiry, notes, mode)
        told, shown = f"{prompt.system}\n{prompt.user}", {note.hit.text for note in notes}
        standing = [note for note in standing if one_line(note.hit.text) in told and note.hit.text not in shown]
        message = f"{inquiry.typed}\n{run.question.text}"
        gate = Gate(inquiry, message, [*notes, *standing], mode, reply_in(run.question.rejected or ""))
        text, completion = _stream(run, self.model, prompt, gate)
        warnings = {
            "The question was too long for the model's window, so its middle was left out.": question_cut,
            "The server cut the prompt short, so the model did not see all of it; set model.window to the server's "
            "real context size.": completion.prompt_cut,
            "The answer was cut off at its length limit, or where it began to repeat itself.": completion.cut_off,
            "What the model wrote without a source was left out.": gate.left_out,
        }
        return Written(text, gate.used, [warning for warning, applies in warnings.items() if applies])

    def _fit(self, run: Run, inquiry: Inquiry, notes: list[Excerpt], mode: Mode) -> tuple[Prompt, list[Excerpt], bool]:
        """The prompt, the notes that are in it, and whether the question had to be cut."""
        question, count = run.question, self.model.count_tokens
        max_tokens = min(self.model.window // 4, 2048 if self.model.strong else 400)
        rules = fill(f"{_PROMPTS}-system.txt").strip()
        room = self.model.window - max_tokens - count(rules) - PROMPT_OVERHEAD
        asked = cut_to_fit(question.text, count, max(room - min(room // 3, 2000), 16))
        background, personal = self.background(run, inquiry.one_project), mode == "personal"
        background = replace(background, notes="") if self.slow and (notes or not personal) else background
        # Only a question that fills a third of the window takes room from what is otherwise the same every time.
        standing, rest = standing_part(background, count, min(room // 2, (room - count(asked)) * 3 // 4))
        language = "" if writes_only_english(self.model.name) else language_line(question.text, background.hot)
        parts = [f"Today is {inquiry.today:%A}, {spoken(inquiry.today)}."]
        room -= count(asked) + count(standing) + count(language)
        if question.rejected:
            parts.append(fill(f"{_PROMPTS}-rejected.txt", rejected=cut_to_fit(question.rejected, count, room // 5)))
        notes = notes[: _MOST_NOTES * (3 if self.model.strong else 1)]
        while notes and count(_listed(notes, inquiry)) > room // 2:
            notes = notes[:-1]
        parts += [_listed(notes, inquiry)] if notes else []
        parts += [fill(f"{_PROMPTS}-{'personal' if personal else 'advice'}.txt").strip()] if notes or personal else []
        known, left_out = rest.fit(count, room - sum(map(count, parts)))
        run.bookkeeping["update the status"] = partial(write_if_changed, self.left_out_file, str(left_out))
        parts = [f"{known}\n", *parts] if known else parts
        user = "\n".join([*parts, f"Question: {asked}", "", language]).rstrip()
        return Prompt(f"{rules}\n\n{standing}".strip(), user, max_tokens), notes, asked != question.text


def _stream(run: Run, model: LanguageModel, prompt: Prompt, gate: Gate) -> tuple[str, Completion]:
    cleaner = ProseFilter()
    pieces: list[str] = []

    def show(passed: str) -> None:
        if piece := cleaner.feed(passed if pieces else passed.lstrip()):
            pieces.append(run.say(piece))

    try:
        # A call that has shown nothing can be tried again.
        completion = model.complete(prompt, run.on_text and (lambda text: show(gate.feed(text))))
    except ModelUnavailableError:
        run.say("\n" if pieces else "")
        raise
    show(("" if run.on_text else gate.feed(completion.text)) + gate.finish())
    return "".join(pieces) + run.say(cleaner.finish()), completion


def _listed(notes: Sequence[Excerpt], inquiry: Inquiry) -> str:
    newest_first = sorted(notes, key=lambda note: note.age[:2], reverse=True)
    return fill(f"{_PROMPTS}-hits.txt", hits="\n".join(f"- {note.shown(inquiry.today)}" for note in newest_first))
