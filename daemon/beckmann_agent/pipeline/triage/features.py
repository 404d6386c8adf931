"""What the classifier sees of a question: its prose, and the words and word parts in it."""

import re
import unicodedata
from itertools import pairwise

from beckmann_agent.meaning.reading import is_foreign
from beckmann_agent.meaning.surface import UNSPACED, all_tokens

LONGEST_PROSE = 600  # characters; about what a sentence embedder reads
_LONGEST_INPUT = 20_000
_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_PASTED_LINE = re.compile(
    r"""^\s*(?:Traceback\ \(|File\ "|at\ [\w.$<>]+\ ?\(|\$\ |>>>|\[?\d{4}-\d\d-\d\d[T\ ]\d|\[?\d\d:\d\d:\d\d
    | \[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL)\b | (?:def|class|import|const|let|fn|func|return|SELECT)\ .*[(=:.;*]
    | [\w.]+(?:Error|Exception): | [\w.\[\]]+\ ?[-+]?=\ ?\S | </?\w+.*>\s*$) | [{}]\s*[;,]?\s*$ | \);\s*$""",
    re.VERBOSE,
)
_CODE_SIGN = re.compile(r"`|\w\(\)|[a-z]_[a-z]|\w\.[a-z]{2,4}\b|(?<!\S)(?:--?[a-z]|[~.]?/\w)|[a-z]{2}[A-Z][a-z]|[{}=]")
_DICTATION = re.compile(
    r"(?:please,? )?(?:(?:remember|note|keep in mind)(?: that\b|:)|merke? dir\b|lembre(?:-se)? (?:de )?que\b|请?记住)",
    re.I,
)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])")
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+|[?\"]")
_PLAIN = str.maketrans(dict.fromkeys("“”„«»《》", '"') | {"’": "'"})


def prose(question: str) -> str:
    """The question without pasted code and logs. Of a long text: the sentences that ask, then its start and end."""
    text = _clipped(question)
    lines = [line for line in _FENCED.sub("", text).splitlines() if not _is_pasted(line)]
    kept = " ".join(" ".join(lines).split()) or " ".join(text.split())
    if kept.isupper():
        kept = kept.capitalize()
    if len(kept) <= LONGEST_PROSE:
        return kept
    sentences = list(dict.fromkeys(sentence[-LONGEST_PROSE:] for sentence in _SENTENCE_END.split(kept) if sentence))
    last = len(sentences) - 1
    by_worth = sorted(range(last + 1), key=lambda at: (sentences[at][-1] not in "?？", min(at, last - at), -at))
    chosen, room = [], LONGEST_PROSE
    for at in by_worth:
        if len(sentences[at]) <= room:
            chosen.append(at)
            room -= len(sentences[at]) + 1
    return " ".join(sentences[at] for at in sorted(chosen))


def features(question: str) -> set[str]:
    text = prose(question)
    words = [_shape(word) for word in _WORD.findall(unicodedata.normalize("NFKC", text).translate(_PLAIN).lower())]
    words = [word for word in words if word != "?"]  # people leave it off, and it must not decide
    found = set(words) | {f"{first} {second}" for first, second in pairwise(["^", *words, "$"])}
    found |= {f"{word[:5]}-" for word in words if len(word) >= 5} | {f"-{word[-4:]}" for word in words if len(word) > 5}
    found |= {"^ " + " ".join(words[:size]) for size in (2, 3)}
    if _CODE_SIGN.search(text):
        found.add("<code>")
    return found


def may_be_english(text: str) -> bool:
    return not is_foreign(all_tokens(text))


def is_dictation(text: str) -> bool:
    """Whether the text only hands over something to remember, however deep its subject."""
    return bool(_DICTATION.match(text)) and not {"?", "？"} & set(text)


def has_paste(question: str) -> bool:
    text = _clipped(question)
    return bool(_FENCED.search(text)) or sum(map(_is_pasted, text.splitlines())) > 1


def _clipped(text: str) -> str:
    half = _LONGEST_INPUT // 2
    return text if len(text) <= _LONGEST_INPUT else f"{text[:half]}\n{text[-half:]}"


def _is_pasted(line: str) -> bool:
    return bool(_PASTED_LINE.search(line[:300])) and not line.rstrip().endswith(("?", "？"))


def _shape(word: str) -> str:
    if not word.isdecimal():
        return word
    return "<far-year>" if len(word) == 4 and "2035" <= word <= "3000" else "<number>"
