"""A model's descriptions. Its prompt holds the gap's questions and the graph's text: no memory, profile or persona."""

import re

from beckmann_agent.candidates.deciding.queue import entries, with_status
from beckmann_agent.candidates.drafting.style import spoken
from beckmann_agent.candidates.finding import gaps
from beckmann_agent.candidates.finding.intake import kept_text
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Case, Kind
from beckmann_agent.graph.model import Graph
from beckmann_agent.language.sentences import is_question, sentences
from beckmann_agent.language.words import key
from beckmann_agent.models.protocol import Completion, LanguageModel, ModelUnavailableError, Prompt
from beckmann_agent.screening.injection import injection_findings
from beckmann_agent.storage.markup import one_line, shorten
from beckmann_agent.storage.templates import fill, packaged

# Only the head of the queue is worth a model's time: after a burst, answers come first.
HEAD = 20
PER_CALL = 3
_MIN_WORDS = 5
_TASKS: dict[Kind, str] = {
    "new_entity": "Say what it is, then what is known or disputed about it.",
    "new_relation": "Say what it is.",
    "new_paradox": "Say which claims clash, then which assumption lies behind the clash.",
    "new_case_study": "Say what was expected and what happened, then what it teaches.",
}
_CHATTER = re.compile(r"(sure|certainly|here is|here's|sorry|as an ai|i)\b|.*\b(readers?|you) asked", re.IGNORECASE)


def describe_pending(store: Store, model: LanguageModel, graph: Graph) -> bool:
    """Returns whether there was any to describe."""
    with store.book.locked() as book:
        head = [book.case(entry.id) for entry in with_status(entries(book.cases()), "open")[:HEAD]]
    prompts = [(case, prompt) for case in head if (prompt := _prompt(case, graph))]
    for case, prompt in prompts[:PER_CALL]:
        try:
            description = usable_description(model.complete(prompt), case.questions())
        except ModelUnavailableError:
            break
        with store.book.locked() as book:
            current = book.candidates.get(case.candidate.id)
            if current and current.wants_description:  # not decided or forgotten while the model wrote
                draft = gaps.described(current.draft, description, "model") if description else current.draft
                store.update([current.but(draft=draft, model_tried=True)])
    return bool(prompts)


def usable_description(reply: Completion, questions: list[str]) -> str:
    """Whole sentences that state something. One that repeats a question would carry it into an export."""
    lines = (line for line in reply.text.splitlines() if not line.lstrip().startswith(("#", "```")))
    text = one_line(" ".join(line for line in lines if not line.rstrip().endswith(":"))).replace("**", "")
    said = sentences(text.strip('"'))
    asked = [key(question) for question in questions[:50] if len(question.split()) > 3]
    kept = [
        each
        for each in dict.fromkeys(said[:-1] if reply.cut_off and not text.endswith((".", "。")) else said)
        if not is_question(each) and not _CHATTER.match(each) and not any(q in key(each) for q in asked)
    ]
    description = kept_text(" ".join(kept[:3]))
    long_enough = len(description.split()) >= _MIN_WORDS or len(description.encode()) >= 10 * _MIN_WORDS
    return description if long_enough and not injection_findings(description) else ""


def _prompt(case: Case, graph: Graph) -> Prompt | None:
    candidate, draft = case.candidate, case.candidate.draft
    if candidate.model_tried or candidate.private or draft.described_by != "nobody":
        return None
    if draft.entity_id:
        questions = [shorten(each, 240) for each in case.questions()[:3] if not injection_findings(each)]
        name = spoken(draft.entity_id)
        listed = "\n".join(f"- {each}" for each in questions or [name])
        user = fill("candidates/prompts/entity.txt", questions=listed, name=name, task=_TASKS[candidate.kind])
    else:
        first, second = map(graph.nodes.get, draft.relations[0].ends)
        if first is None or second is None:
            return None
        texts = {"first_text": shorten(first.description, 400), "second_text": shorten(second.description, 400)}
        user = fill("candidates/prompts/relation.txt", first=first.label, second=second.label, **texts)
    system = packaged("candidates/prompts/system.txt").strip()
    return Prompt(system, user.strip(), max_tokens=110, max_sentences=2 if draft.entity_id else 1)
