"""A model's choice of what else is worth keeping. It only points: what gets written is the source's own sentence."""

from collections.abc import Sequence

from loguru import logger

from beckmann_agent.language.sentences import is_question
from beckmann_agent.language.words import term_set
from beckmann_agent.models.protocol import LanguageModel, ModelUnavailableError, Prompt
from beckmann_agent.proactive.context.extraction import MOST_CHARACTERS, extract
from beckmann_agent.proactive.workspace.daily import POINT, Note
from beckmann_agent.proactive.workspace.prose import LEFT_OUT, prose_sentences
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.templates import fill

_REPLY_TOKENS = 300
_MOST_CALLS = 4
_MOST_CHOSEN = 10
_LEAST_OVERLAP = 0.6


def key_points(messages: Sequence[str], model: LanguageModel) -> list[Note]:
    """Empty when the model fails, or is too small to choose better than the rules do."""
    if not model.strong:
        return []
    statements = dict.fromkeys(statement for message in messages for statement in remarks(message))
    chosen: list[str] = []
    batches = _batches(list(statements), model)
    for _ in range(_MOST_CALLS):
        if not batches:
            break
        batch = batches.pop()
        try:
            reply = model.complete(Prompt(fill("proactive/prompts/key_points.txt"), "\n".join(batch), _REPLY_TOKENS))
        except ModelUnavailableError as error:
            logger.info("Flushing by extraction alone: {}", error)
            break
        if reply.prompt_cut and len(batch) > 1:
            batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        else:
            sources = dict.fromkeys(filter(None, (_source(line, batch) for line in prose_sentences(reply.text))))
            chosen += list(sources)[:_MOST_CHOSEN]
    return [Note(POINT, statement) for statement in statements if statement in chosen]


def remarks(message: str) -> list[str]:
    """The statements that no rule takes for a decision, a task or a date."""
    parts = (shorten(part, MOST_CHARACTERS) for part in prose_sentences(message) if not is_question(part))
    return [part for part in parts if LEFT_OUT not in part and len(term_set(part)) > 2 and not extract(part)]


def _batches(statements: list[str], model: LanguageModel) -> list[list[str]]:
    budget = min(model.window // 2, 4000)
    batches: list[list[str]] = []
    used = budget
    for statement in statements:
        cost = model.count_tokens(statement) + 1
        if used + cost > budget:
            batches.append([])
            used = 0
        batches[-1].append(statement)
        used += cost
    return batches


def _source(line: str, statements: list[str]) -> str:
    words = term_set(line)
    best = max(statements, key=lambda statement: len(words & term_set(statement)))
    return best if len(words & term_set(best)) >= max(2, _LEAST_OVERLAP * len(words)) else ""
