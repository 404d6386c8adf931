"""Step 9: an answer from memory and the model, without the graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from string import Template

from beckmann_agent.models.protocol import Completion, LanguageModel, ModelUnavailableError, Prompt
from beckmann_agent.outbox.result import Reason, Result
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.notes.background import cut_to_fit
from beckmann_agent.pipeline.notes.recall import Note, recall, relied_on, standing_notes
from beckmann_agent.pipeline.rooms import side_effect
from beckmann_agent.pipeline.run import Run
from beckmann_agent.storage.markup import ProseFilter, inline, prose, shorten

PROMPT_OVERHEAD = 48  # the chat template's own tokens


@dataclass(frozen=True)
class Fallback:
    reason: Reason
    note: str = ""


@dataclass(frozen=True)
class _Fitted:
    prompt: Prompt
    found: list[Note]
    question_cut: bool


def without_graph(run: Run) -> Fallback:
    """Step 4, for a question that is routine or has no yes."""
    if run.question.consent == "later":
        return Fallback("later", messages.DECLINED)
    if run.question.consent == "no" and run.verdict.category != "none":
        return Fallback("declined", messages.DECLINED)
    return Fallback("no-trigger")


def answer(run: Run, fallback: Fallback) -> Result:
    question, model = run.question, run.rooms.models.language
    text = run.say(f"{question.preface}\n\n") if question.preface else ""
    found = recall(run)
    try:
        body, used, remarks = _write(run, model, found)
        author = model.name
        remarks.append(f"Written by {inline(author)}.")
    except ModelUnavailableError as error:
        body, used, author = run.say(_without_model(found)), found, "none"
        remarks = [f"No model wrote this. {inline(str(error))}"]
    foot = (_source_list(run, used), fallback.note, f"*{' '.join(remarks)}*")
    text += body + run.say("\n" + "\n\n".join(filter(None, foot)))
    with side_effect("count the uses of memory"):
        _count_uses(run, [note for note in used if note.relevant or author != "none"])
    sources = list(dict.fromkeys(note.file for note in used))
    return run.result("standard", text, reason=fallback.reason, sources=sources, model=author)


def _write(run: Run, model: LanguageModel, found: list[Note]) -> tuple[str, list[Note], list[str]]:
    if run.rooms.settings.model.backend == "none":
        raise ModelUnavailableError("The setting model.backend is none.")
    fitted = _fit(run, model, found)
    body, completion = _stream(run, model, fitted.prompt)
    standing = [note for note in standing_notes(run) if " ".join(note.text.split()) in fitted.prompt.system]
    warnings = {
        "The question was too long for the model's window, so its middle was left out.": fitted.question_cut,
        "The server cut the prompt short, so the model did not see all of it; set model.window to the server's "
        "real context size.": completion.prompt_cut,
        "The answer was cut off at its length limit.": completion.cut_off,
    }
    used = relied_on(run.question.text, completion.text, fitted.found, standing)
    return body, used, [warning for warning, applies in warnings.items() if applies]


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


def _fit(run: Run, model: LanguageModel, found: list[Note]) -> _Fitted:
    question, count = run.question, model.count_tokens
    max_tokens = min(model.window // 4, 2048 if model.strong else 400)
    rules = _template("standard-system").template.strip()
    room = model.window - max_tokens - count(rules) - PROMPT_OVERHEAD
    asked = cut_to_fit(question.text, count, max(room - min(room // 3, 2000), 16))
    room -= count(asked)
    parts = []
    if question.rejected:
        parts.append(
            _template("standard-rejected").substitute(rejected=cut_to_fit(question.rejected, count, room // 5))
        )
    found = list(found)
    while found and count(_hit_list(found)) > room // 3:
        found.pop()
    parts += [_hit_list(found)] if found else []
    background, left_out = run.background.fit(count, room - sum(map(count, parts)))
    run.rooms.note_left_out(left_out)
    user = "\n".join([*parts, f"Question: {asked}" if parts else asked])
    return _Fitted(Prompt(f"{rules}\n\n{background}".strip(), user, max_tokens), found, asked != question.text)


def _hit_list(found: Sequence[Note]) -> str:
    lines = (f"- {'(unverified analysis) ' * (note.tier == 'analysis')}{shorten(note.text, 600)}" for note in found)
    return _template("standard-hits").substitute(hits="\n".join(lines))


def _template(name: str) -> Template:
    return Template((files(__package__) / "prompts" / f"{name}.txt").read_text(encoding="utf-8"))


def _without_model(found: Sequence[Note]) -> str:
    if found and found[0].relevant:
        return "This is what your memory holds on the question.\n"
    if found:
        return "Nothing in your memory clearly answers this. These notes come closest.\n"
    return "Your memory holds nothing on this question, and there is no model to answer it.\n"


def _source_list(run: Run, used: Sequence[Note]) -> str:
    if not used:
        return "No source: nothing from your memory was used."
    lines = (f"- {inline(shorten(note.text, 400))} (from {run.cite(note.file)}, line {note.line})" for note in used)
    return "\n".join(["**From memory**", *lines])


def _count_uses(run: Run, used: Sequence[Note]) -> None:
    rooms, persona = run.rooms, run.question.persona
    own = rooms.settings.workspace_dir / "personas"
    personal = [note.text for note in used if note.file.startswith(f"{own}/")]
    rooms.memory.note_uses([note.text for note in used if note.text not in personal], rooms.now())
    if persona and personal:
        rooms.personas.note_uses(persona, personal, rooms.now())
