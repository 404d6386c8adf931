"""What a question is about, in a few of its own words. No language model is used."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from beckmann_agent.candidates.wording import packaged
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.search.words import terms

MAX_NAME_WORDS = 6
_MAX_PHRASES = 16
_MAX_RUN = 4
_MAX_WORD = 30
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>|`[^`]*`|\S+@\S+|\w+://\S+|(?<!\S)[~/]\S*/\S*|\d[\d ./-]{6,}\d")
_SENTENCE = re.compile(r"[^.!?。！？\n]+[.!?。！？]*")
_TOKEN = re.compile(r"\w+(?:['’+-]\w+)*|[^\w\s]")
_CHINESE_FILLER = re.compile("为什么|是什么|什么是|怎么样|怎么|如何|是否|到底|究竟|请问|什么|[吗呢的]")
_POSSESSIVES = frozenset({"my", "our", "mein", "meine", "unser", "unsere"})
_BEFORE_PREDICATES = frozenset({"be", "been", "so", "go", "get", "ever", "more", "to", "really", "actually"})
_WEAK_ENDINGS = frozenset({"true", "false", "real", "good", "bad", "hard", "easy", "common", "people", "difficult"})
_LINKS = re.compile(r"(?:of|in|on|at|for|from|to|between|without|with|vs)(?: the| an?)?|and")


@dataclass(frozen=True)
class Phrase:
    text: str
    position: int
    lead: str = ""  # the filler words between it and the phrase before
    personal: bool = False  # "my neighbour Ada"


def topic_name(question: str, embedder: Embedder) -> str:
    """The most telling phrase, with the next best if there is room: `plate tectonics and Venus`."""
    ranked = sorted(ranked_phrases(question, embedder), key=_is_predicate)
    chosen = ranked[:1]
    for phrase in ranked[1:3]:
        words = sum(len(each.text.split()) for each in chosen)
        if words < 3 and not _is_predicate(phrase) and words + len(phrase.text.split()) < MAX_NAME_WORDS:
            chosen.append(phrase)
    chosen.sort(key=lambda phrase: phrase.position)
    name = chosen[0].text if chosen else ""
    for index, (before, phrase) in enumerate(pairwise(chosen)):
        linked = phrase.position == before.position + 1 and _LINKS.fullmatch(phrase.lead)
        name += f" {phrase.lead} " if linked else " and " if index == len(chosen) - 2 else ", "
        name += phrase.text
    return name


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
def content_terms(text: str) -> frozenset[str]:
    """Stems, without a doubled last letter: the stemmer drops it from "purring" but not from "purr"."""
    return frozenset(re.sub(r"([a-z])\1$", r"\1", term) for phrase in _phrases(text) for term in terms(phrase.text))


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


def _is_predicate(phrase: Phrase) -> bool:
    """As in "be predicted", "so slippery": it tells of the topic, but makes a poor name for it."""
    return " " not in phrase.text and phrase.lead.rpartition(" ")[2] in _BEFORE_PREDICATES


def _asking_part(question: str) -> str:
    """The sentences that ask, if they name a topic themselves; the others tend to be the asker's story."""
    text = _ASIDE.sub(" , ", question)
    asking = " ".join(each for each in _SENTENCE.findall(text) if each.rstrip().endswith(("?", "？")))
    return asking if sum(len(each.text.split()) for each in _phrases(asking)) >= 3 else text


def _phrases(text: str) -> Iterator[Phrase]:
    run: list[str] = []
    lead: list[str] = []
    position = 0
    for token in [*_TOKEN.findall(_CHINESE_FILLER.sub(" , ", text)), "."]:
        if _is_content(token):
            run.append(token)
            continue
        while run and run[-1].casefold() in _WEAK_ENDINGS:
            run.pop()
        for start in range(0, len(run), _MAX_RUN):
            words = " ".join(run[start : start + _MAX_RUN])
            if any(map(str.isalpha, words)):
                yield Phrase(words, position, " ".join(lead), bool(lead) and lead[-1] in _POSSESSIVES)
            position += 1
        run, lead = [], [*([] if run else lead), token.casefold()]


def _is_content(token: str) -> bool:
    folded = token.casefold().replace("’", "'")
    return token[0].isalnum() and len(token) <= _MAX_WORD and folded not in _filler_words()


@cache
def _filler_words() -> frozenset[str]:
    return frozenset(packaged("templates/filler-words.txt").split())
