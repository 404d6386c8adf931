"""What a question is about, in a few of its own words. No language model is used."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.sentences import is_question, sentences
from beckmann_agent.language.words import terms, unaccented, without_chinese
from beckmann_agent.models.protocol import Embedder

_MAX_PHRASES = 16
_MAX_RUN = 4
_MAX_WORDS = 24
_MAX_WORD = 30
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>|`[^`]*`|\S+@\S+|\w+://\S+|(?<!\S)[~/]\S*/\S*|\d[\d ./-]{6,}\d")
_TOKEN = re.compile(r"\w+(?:['’+-]\w+)*|[^\w\s]")
_WORD = re.compile(r"(?<![^\W_]['’])[^\W_]+[+#]*|(?<=['’])[^\W_]{3,}")  # without the "s" of a possessive
_POSSESSIVES = frozenset({"my", "our", "mein", "meine", "unser", "unsere"})
_WEAK_ENDINGS = frozenset({"true", "false", "real", "good", "bad", "hard", "easy", "common", "difficult"})
# Alone, they frame a question. With other words they may name a thing: "Antikythera mechanism", "hearing loss".
_FRAMING = re.compile(
    r"(?:(?:biological|evolutionary|scientific|underlying|mysterious|main|exact|proper|right|purposes?|mechanisms?"
    r"|function|point|techniques?|methods?|secret|hearing|heard) )+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Phrase:
    text: str
    position: int
    lead: str = ""  # the filler words between it and the phrase before
    personal: bool = False  # "my neighbour Ada"


def keywords(questions: Sequence[str], embedder: Embedder, limit: int = 8) -> list[str]:
    """The best phrases of several phrasings, without one that adds no word."""
    found: list[str] = []
    seen: set[str] = set()
    rankings = [ranked_phrases(question, embedder)[:4] for question in questions]
    for rank in range(4):
        for phrase in (ranking[rank] for ranking in rankings if rank < len(ranking)):
            if not (stems := set(terms(phrase.text))) <= seen:
                found.append(phrase.text)
                seen |= stems
    return found[:limit]


@lru_cache(maxsize=4096)
def topic_words(text: str) -> tuple[str, ...]:
    """The distinct content words of the part that asks, folded. Chinese and the like come in pairs."""
    found = (word for phrase in _phrases(_asking_part(text)) for word in _WORD.findall(phrase.text.casefold()))
    split = (part for word in found for part in (terms(word) if len(terms(word)) != 1 else [unaccented(word)]))
    return tuple(dict.fromkeys(split))[:_MAX_WORDS]


def ranked_phrases(question: str, embedder: Embedder) -> list[Phrase]:
    """Runs of content words, those nearest to the whole question first. The asker's own affairs are left out."""
    text = _asking_part(question)
    phrases = list({each.text.casefold(): each for each in _phrases(text) if not each.personal}.values())
    phrases = phrases[:_MAX_PHRASES]
    if len(phrases) < 2:
        return phrases
    vectors = embedder.embed([text, *(phrase.text for phrase in phrases)])
    scores = vectors[1:] @ vectors[0]
    return [phrases[index] for index in (-scores).argsort(kind="stable")]


def _asking_part(question: str) -> str:
    """The sentences that ask, if they name a topic themselves; the others tend to be the asker's story."""
    text = _ASIDE.sub(" , ", question)
    asking = " ".join(filter(is_question, sentences(text)))
    return asking if sum(len(each.text.split()) for each in _phrases(asking)) >= 3 else text


def _phrases(text: str) -> Iterator[Phrase]:
    run: list[str] = []
    lead: list[str] = []
    position = 0
    for token in [*_TOKEN.findall(without_chinese(text, "chinese_topics", " , ")), "."]:
        if _is_content(token):
            run.append(token)
            continue
        while run and run[-1].casefold() in _WEAK_ENDINGS:
            run.pop()
        if _FRAMING.fullmatch(" ".join([*run, ""])):
            run, lead = [], [*lead, *map(str.casefold, run)]
        for start in range(0, len(run), _MAX_RUN):
            words = " ".join(run[start : start + _MAX_RUN])
            if any(map(str.isalpha, words)):
                yield Phrase(words, position, " ".join(lead), bool(lead) and lead[-1] in _POSSESSIVES)
            position += 1
        run, lead = [], [*([] if run else lead), token.casefold()]


def _is_content(token: str) -> bool:
    return token[0].isalnum() and len(token) <= _MAX_WORD and unaccented(token).casefold() not in stop_words("topics")
