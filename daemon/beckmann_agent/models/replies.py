"""Rules about the text of prompts and replies."""

import re
from itertools import islice

from beckmann_agent.language.sentences import ends

_PIECE = re.compile(r"[A-Za-z]{1,4}|[^ ]| {2,4}")
_THOUGHT = re.compile(r"<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
_THOUGHT_END = re.compile(r"</think(?:ing)?>")
_TAGS = ("<think>", "<thinking>", "</think>", "</thinking>")


def estimate_tokens(text: str) -> int:
    """On the high side for English prose and for other scripts, with the small vocabularies of small models."""
    return len(_PIECE.findall(text)) + (len(text.encode(errors="replace")) - len(text)) // 2


def was_cut(sent: str, tokens_read: int) -> bool:
    """Whether a server's count is too low to be true: no tokenizer gives less than about a token a word."""
    return 0 < tokens_read < len(sent.split()) and len(sent.split()) > 500


def end_of_sentences(text: str, count: int, *, after: int = 0) -> int | None:
    """Where sentence number `count` ends, but beyond `after`, once the text that follows shows that it has ended."""
    if count <= 0:
        return None
    return next((end for end in islice(ends(text), count - 1, None) if end > after), None)


def has_unopened_thought(content: str) -> bool:
    """Some chat templates open `<think>` in the prompt, so that the reply has only the closing tag."""
    return bool(_THOUGHT_END.search(_THOUGHT.sub("", content)))


def visible(content: str, opening: str, *, finished: bool) -> str:
    """The reply without reasoning, starting with `opening`. Until `finished`, only the part that cannot change."""
    text = _THOUGHT_END.split(_THOUGHT.sub("", content))[-1]
    if not finished and (at := text.rfind("<")) >= 0 and any(tag.startswith(text[at:]) for tag in _TAGS):
        text = text[:at]
    text, lead = text.strip(), opening.strip()
    if not text or (lead and lead.casefold().startswith(text.casefold())):
        return ""
    if not lead:
        return text
    if text.casefold().startswith(lead.casefold()):
        return continued(opening, text[len(lead) :])
    return continued(opening, f" {text}")


def continued(opening: str, rest: str) -> str:
    return opening + (rest.lstrip() if not opening or opening[-1].isspace() else rest)
