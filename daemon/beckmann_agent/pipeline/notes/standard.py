"""Step 9: an answer from memory and the model, without the graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from beckmann_agent.models.protocol import Completion, LanguageModel, ModelUnavailableError, Prompt
from beckmann_agent.models.replies import language_line, writes_only_english
from beckmann_agent.outbox.result import Reason, Result
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.notes.background import Background, cut_to_fit
from beckmann_agent.pipeline.notes.recall import Recall, relied_on
from beckmann_agent.pipeline.notes.standing import standing_part
from beckmann_agent.pipeline.run import Run
from beckmann_agent.search.records import Hit
from beckmann_agent.storage.files import write_if_changed
from beckmann_agent.storage.markup import ProseFilter, inline, prose, shorten
from beckmann_agent.storage.templates import fill

PROMPT_OVERHEAD = 48  # the chat template's own tokens
_PROMPTS = "pipeline/notes/prompts/standard"


@dataclass(frozen=True)
class Fallback:
    reason: Reason
    note: str = ""


def without_graph(run: Run) -> Fallback:
    """Step 4, for a question that is routine or has no yes."""
    if run.question.consent == "later":
        return Fallback("later", messages.DECLINED)
    if run.question.consent == "no" and run.verdict.category != "none":
        return Fallback("declined", messages.DECLINED)
    return Fallback("no-trigger")


@dataclass(frozen=True)
class Standard:
    recall: Recall
    background: Callable[[Run], Background]
    model: LanguageModel
    left_out_file: Path  # tells `status` how many hot entries did not fit the last prompt

    def answer(self, run: Run, fallback: Fallback) -> Result:
        text = run.say(f"{run.question.preface}\n\n") if run.question.preface else ""
        found = self.recall.found(run)
        try:
            body, used, remarks = self._write(run, found)
            author = self.model.name
            remarks.append(f"Written by {inline(author)}.")
        except ModelUnavailableError as error:
            body, used, author = run.say(_without_model(found)), found, "none"
            remarks = [f"No model wrote this. {inline(str(error))}"]
        foot = (_source_list(run, used), fallback.note, run.take_notices(), f"*{' '.join(remarks)}*")
        text += body + run.say("\n" + "\n\n".join(filter(None, foot)))
        counted = [note for note in used if note.relevant or author != "none"]
        run.bookkeeping["count the uses of memory"] = partial(self.recall.count_uses, run, counted)
        sources = list(dict.fromkeys(note.file for note in used))
        return run.result("standard", text, reason=fallback.reason, sources=sources, model=author)

    def _write(self, run: Run, found: list[Hit]) -> tuple[str, list[Hit], list[str]]:
        if self.model.name == "none":
            raise ModelUnavailableError("The setting model.backend is none.")
        prompt, found, question_cut = self._fit(run, found)
        body, completion = _stream(run, self.model, prompt)
        told = f"{prompt.system}\n{prompt.user}"
        standing = [note for note in self.recall.standing(run) if " ".join(note.text.split()) in told]
        warnings = {
            "The question was too long for the model's window, so its middle was left out.": question_cut,
            "The server cut the prompt short, so the model did not see all of it; set model.window to the server's "
            "real context size.": completion.prompt_cut,
            "The answer was cut off at its length limit, or where it began to repeat itself.": completion.cut_off,
        }
        used = relied_on(run.question.text, completion.text, found, standing)
        return body, used, [warning for warning, applies in warnings.items() if applies]

    def _fit(self, run: Run, found: list[Hit]) -> tuple[Prompt, list[Hit], bool]:
        """The prompt, the notes that are in it, and whether the question had to be cut."""
        question, count = run.question, self.model.count_tokens
        max_tokens = min(self.model.window // 4, 2048 if self.model.strong else 400)
        rules = fill(f"{_PROMPTS}-system.txt").strip()
        room = self.model.window - max_tokens - count(rules) - PROMPT_OVERHEAD
        asked = cut_to_fit(question.text, count, max(room - min(room // 3, 2000), 16))
        background = self.background(run)
        # Only a question that fills a third of the window takes room from what is otherwise the same every time.
        standing, rest = standing_part(background, count, min(room // 2, (room - count(asked)) * 3 // 4))
        english_only = writes_only_english(self.model.name)
        language = "" if english_only else language_line(question.text, background.hot)
        room -= count(asked) + count(standing) + count(language)
        parts = []
        if question.rejected:
            parts.append(fill(f"{_PROMPTS}-rejected.txt", rejected=cut_to_fit(question.rejected, count, room // 5)))
        while found and count(_hit_list(found)) > room // 2:
            found = found[:-1]
        parts += [_hit_list(found)] if found else []
        known, left_out = rest.fit(count, room - sum(map(count, parts)))
        run.bookkeeping["update the status"] = partial(write_if_changed, self.left_out_file, str(left_out))
        parts = [f"{known}\n", *parts] if known else parts
        user = "\n".join([*parts, f"Question: {asked}" if parts else asked, "", language]).rstrip()
        return Prompt(f"{rules}\n\n{standing}".strip(), user, max_tokens), found, asked != question.text


def _stream(run: Run, model: LanguageModel, prompt: Prompt) -> tuple[str, Completion]:
    if run.on_text is None:  # a call that has shown nothing can be tried again
        completion = model.complete(prompt)
        return f"{prose(completion.text)}\n", completion
    cleaner, pieces = ProseFilter(), []
    try:
        completion = model.complete(prompt, lambda text: pieces.append(run.say(cleaner.feed(text))))
    except ModelUnavailableError:
        run.say("\n" if any(pieces) else "")
        raise
    pieces.append(run.say(cleaner.finish()))
    return "".join(pieces), completion


def _hit_list(found: Sequence[Hit]) -> str:
    lines = (f"- {'(unverified analysis) ' * (note.tier == 'analysis')}{shorten(note.text, 600)}" for note in found)
    return fill(f"{_PROMPTS}-hits.txt", hits="\n".join(lines))


def _without_model(found: Sequence[Hit]) -> str:
    if found and found[0].relevant:
        return "This is what your memory holds on the question.\n"
    if found:
        return "Nothing in your memory clearly answers this. These notes come closest.\n"
    return "Your memory holds nothing on this question, and there is no model to answer it.\n"


def _source_list(run: Run, used: Sequence[Hit]) -> str:
    if not used:
        return "No source: nothing from your memory was used."
    lines = (f"- {inline(shorten(note.text, 400))} (from {run.cite(note.file)}, line {note.line})" for note in used)
    return "\n".join(["**From memory**", *lines])
