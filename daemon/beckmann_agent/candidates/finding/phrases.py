"""What a question is about, in a few of its own words: key words, and a node's name. No language model is used."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, zip_longest

from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.sentences import is_question, sentences
from beckmann_agent.language.words import MARKS, UNSPACED, key, terms, unaccented, without_chinese
from beckmann_agent.models.protocol import Embedder

_MAX_PHRASES = 16
_MAX_RUN = 4
_MAX_WORDS = 24
_MAX_WORD = 30
_MAX_NAME_WORDS = 6
_MAX_KEYWORDS = 8
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>|`[^`]*`|\S+@\S+|\w+://\S+|(?<!\S)[~/]\S*/\S*|\d[\d ./-]{6,}\d")
_LETTERS = rf"[\w{MARKS}{UNSPACED}]+"
_TOKEN = re.compile(rf"{_LETTERS}(?:['’+-]{_LETTERS})*|\S")  # unlike `tokens`, with the signs that end a phrase
_CLITIC = re.compile(r"['’]\w\w?\b")
_POSSESSIVES = frozenset({"my", "our", "mein", "meine", "unser", "unsere"})
_WEAK_ENDINGS = frozenset({"true", "false", "real", "good", "bad", "hard", "easy", "common", "difficult"})
# Alone, they frame a question. With other words they may name a thing: "Antikythera mechanism", "hearing loss".
_FRAMING = re.compile(
    r"(?:(?:biological|evolutionary|scientific|underlying|mysterious|main|exact|proper|right|purposes?|mechanisms?"
    r"|function|point|techniques?|methods?|secret|hearing|heard) )+",
    re.IGNORECASE,
)
_BEFORE_PREDICATES = frozenset({"be", "been", "so", "go", "get", "ever", "more", "to", "really", "actually", "turn"})
_BEFORE_ADJECTIVES = frozenset({"so", "go", "turn"})
_LINK = re.compile(r"(?:\b(?:of|in|on|at|for|from|to|between|without|with|vs)(?: the| an?)?|^(?:the|an?|its|their))$")
_CLAUSE_OPENER = re.compile(r"\b(?:do|does|did|don't|doesn't|can|could|should|will|lets?|makes?)\b")
_WHY_IS = re.compile(r"why (?:is|are)(?: the| an?)?")
_ADJECTIVE = re.compile(r"[a-z-]*(?:ery|ky|ty|ous|ive|ble|ful|less|ic|al)|red|green|blue|pink|white|black|hot|cold")


@dataclass(frozen=True)
class Phrase:
    text: str
    position: int
    lead: str = ""  # the filler words between it and the phrase before
    personal: bool = False  # "my neighbour Ada"


def keywords(questions: Sequence[str], embedder: Embedder) -> list[str]:
    """The best phrases of several phrasings, without one that adds no word."""
    found: list[str] = []
    seen: set[str] = set()
    by_rank = zip_longest(*(_ranked_phrases(question, embedder)[:4] for question in questions))
    for phrase in (each for rank in by_rank for each in rank if each):
        if not (stems := set(terms(phrase.text))) <= seen:
            found.append(phrase.text)
            seen |= stems
    return found[:_MAX_KEYWORDS]


@lru_cache(maxsize=4096)
def topic_words(text: str) -> tuple[str, ...]:
    """The distinct content words of the part that asks, folded. Chinese and the like come in pairs."""
    found = (word for phrase in _phrases(_asking_part(text)) for word in key(_CLITIC.sub("", phrase.text)).split())
    split = (part for word in found for part in (terms(word) if len(terms(word)) != 1 else [unaccented(word)]))
    return tuple(dict.fromkeys(split))[:_MAX_WORDS]


def topic_name(questions: Sequence[str], embedder: Embedder) -> str:
    """The best of each phrasing's name: it has the words that they share, and reads as a noun if any does."""
    counts = Counter(term for question in questions for term in set(terms(question)))
    shared = {term for term, count in counts.items() if 2 * count > len(questions)}

    def merit(named: tuple[str, bool]) -> float:
        name, is_noun = named
        own = set(terms(name))
        return len(own & shared) + is_noun - 0.3 * abs(len(own) - 2) - 1.3 * (len(own) < 2) - 0.7 * (" and " in name)

    names = [_name(question, embedder) for question in questions]
    return max((each for each in names if each[0]), key=merit, default=("", False))[0]


def _name(question: str, embedder: Embedder) -> tuple[str, bool]:
    """A name, and whether it is likely to be a noun phrase."""
    ranked = _ranked_phrases(question, embedder)
    if noun := _as_noun(sorted(ranked, key=lambda phrase: phrase.position)):
        return noun, True
    if not (chosen := _most_telling(ranked)):
        return "", False
    name, is_noun = chosen[0].text, not _CLAUSE_OPENER.search(chosen[0].lead)
    for index, (before, phrase) in enumerate(pairwise(chosen)):
        link = _LINK.search(phrase.lead) if phrase.position == before.position + 1 else None
        name += f" {link[0]} " if link else " and " if index == len(chosen) - 2 else ", "
        name += phrase.text
        is_noun = is_noun and link is not None and link[0].startswith(("of", "in"))
    return name, is_noun


def _as_noun(phrases: Sequence[Phrase]) -> str:
    """Short questions that turn into a noun phrase: `slippery ice`, `stripes of zebras`."""
    match phrases:
        case [only] if _WHY_IS.fullmatch(only.lead):
            subject, _, last = only.text.rpartition(" ")
            return f"{last} {subject}" if subject and _ADJECTIVE.fullmatch(last) else ""
        case [owner, owned] if owner.lead in ("why do", "why does") and owned.lead in ("have", "have such"):
            return f"{owned.text} of {owner.text}"
        case [subject, quality] if quality.lead in _BEFORE_ADJECTIVES and not re.search("[ ']", quality.text):
            return "" if re.search("['’]", subject.text) else f"{quality.text} {subject.text}"
    return ""


def _most_telling(ranked: Sequence[Phrase]) -> list[Phrase]:
    """The best phrase, with the next best if there is room, in the question's order."""
    ranked = sorted(ranked, key=_is_predicate)
    chosen = ranked[:1]
    for phrase in ranked[1:3]:
        words = sum(len(each.text.split()) for each in chosen)
        if words < 3 and not _is_predicate(phrase) and words + len(phrase.text.split()) < _MAX_NAME_WORDS:
            chosen.append(phrase)
    return sorted(chosen, key=lambda phrase: phrase.position)


def _is_predicate(phrase: Phrase) -> bool:
    """As in "be predicted": it tells of the topic, but makes a poor name for it."""
    return " " not in phrase.text and phrase.lead.rpartition(" ")[2] in _BEFORE_PREDICATES


def _ranked_phrases(question: str, embedder: Embedder) -> list[Phrase]:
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
