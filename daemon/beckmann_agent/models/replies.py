"""Rules about the text of prompts and replies."""

import re
from collections.abc import Iterable
from itertools import islice
from os.path import commonprefix

from beckmann_agent.language.sentences import ends
from beckmann_agent.language.tongues import ENGLISH, answer_tongue, tongue_of
from beckmann_agent.storage.templates import table

_PIECE = re.compile(r"[A-Za-z]{1,4}|[^ ]| {2,4}")
_THOUGHT = re.compile(r"<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
_THOUGHT_END = re.compile(r"</think(?:ing)?>")
_TAGS = ("<think>", "<thinking>", "</think>", "</thinking>")
_ITEM_NUMBER = re.compile(r"(?<![^\s。])\d+[.)、．）](?=\s*[^\s\d])")
_REST_OF_WORD = re.compile(r"(?<=\S)\S+(?=\s)|[。！？]")
_LOOP_WINDOW = 4000  # characters that are looked at, which is enough for a paragraph that comes again and again
_LOOP_ANCHOR = 16
# The bytes and rounds that a repeat must reach. Honest rules, padding and rows of data repeat too, but not for long.
_WORDY_LOOP, _BARE_LOOP = (160, 4), (1200, 12)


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


def loop_start(text: str) -> int | None:
    """Where the repetition that the text ends in begins, so that `text[:start]` says the thing once."""
    tail = text[-_LOOP_WINDOW:]
    numbers = [found.span() for found in _ITEM_NUMBER.finditer(tail)]
    plain = _ITEM_NUMBER.sub("", tail)
    anchor, before = plain[-_LOOP_ANCHOR:], len(plain) - 1
    for _ in range(_LOOP_ANCHOR):
        if not anchor or (at := plain.rfind(anchor, 0, before)) < 0:
            return None
        before = at + len(anchor) - 1
        period = len(plain) - len(anchor) - at
        unit = plain[-period:]
        in_code = text.count("```") % 2
        wordy = any(map(str.isalpha, unit)) and not in_code and "|" not in unit
        size, rounds = _WORDY_LOOP if wordy else _BARE_LOOP
        rounds = max(min(rounds, _LOOP_WINDOW // 2 // period), 3, -(-size // len(unit.encode(errors="replace"))))
        if plain.endswith(unit * rounds):
            start = len(plain) - len(commonprefix([plain[::-1], plain[-period - 1 :: -1]]))  # noqa: RUF071
            # What came before the loop may end as its unit does, which puts the start inside a word.
            start += len(rest[0]) if (rest := _REST_OF_WORD.match(plain, start, start + period)) else 0
            for first, last in numbers:
                start += last - first if first < start else 0
            return len(text) - len(tail) + start
    return None


def writes_only_english(model_name: str) -> bool:
    return "smollm2" in model_name.casefold()  # its German, Portuguese and Chinese are nonsense


def language_line(question: str, standing_notes: Iterable[str]) -> str:
    """For the end of a prompt. A small model that is not told the language's name answers in its prompt's English."""
    tongue = answer_tongue(question, standing_notes)
    if tongue == ENGLISH == tongue_of(question):
        return ""
    lines = table("models/prompts/language.toml")
    return f"{lines['named'].format(language=tongue)} {lines['native'].get(tongue, '')}".strip()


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
