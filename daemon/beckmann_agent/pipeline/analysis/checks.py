"""What every piece of a model's prose must pass before a reader sees it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from beckmann_agent.language.sentences import is_finished, sentences
from beckmann_agent.language.words import UNSPACED, characters, tokens
from beckmann_agent.pipeline.analysis.citations import Citations
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.entailment import Support, speaks_for_the_graph
from beckmann_agent.pipeline.analysis.forgery import forges_structure, gives_orders
from beckmann_agent.pipeline.analysis.wording import PROMPTS, finished
from beckmann_agent.storage.markup import code, one_line
from beckmann_agent.storage.templates import table

Prose = tuple[str, ...]  # a paragraph, or the items of a list; one line each, not yet escaped

REQUIRED = ("framing", "account", "branches", "questions", "insight")
MOST_ITEMS = 6
LONGEST = 6000  # characters of one field
_BULLET = re.compile(r"^[ \t]*(?:[-*+•]|\d{1,2}[.)])[ \t]+", re.MULTILINE)
_REFUSAL = re.compile(
    r"\bas an ai\b(?: language| model|,)|^i(?:'m| am) sorry|^i (?:cannot|can't) (?:help|answer)", re.I
)


@dataclass(frozen=True)
class Field:
    """A piece of prose that a model is asked for."""

    name: str
    wanted: str
    sentences: int  # the most that is kept, of a paragraph or of each item
    items: int = 0  # the fewest lines of a list; 0 for a paragraph
    cites: bool = False  # speaks for the graph


def fields_for(dossier: Dossier) -> dict[str, Field]:
    fields = {}
    for name, entry in table(f"{PROMPTS}/fields.toml").items():
        if dossier.form in entry.get("only", [dossier.form]) and (dossier.case.notes or "needs_notes" not in entry):
            varied = map(entry.get("for", {}).get, (dossier.form, dossier.category, dossier.coverage))
            wanted = next(filter(None, varied), entry["wanted"])
            fields[name] = Field(name, wanted, entry["sentences"], entry.get("items", 0), entry.get("cites", False))
    return fields


@dataclass(frozen=True)
class Verdict:
    prose: Prose = ()
    faults: tuple[str, ...] = ()  # each completes "The text …"; they quote the model, so they stay out of the answer
    unfounded: tuple[str, ...] = ()  # sentences that misrepresent the graph, and are not in `prose`


class Verifier:
    def __init__(self, dossier: Dossier, support: Support) -> None:
        self.unchecked: set[str] = set()  # sentences that speak for the graph, and that nothing could judge
        self.trusts_paraphrase = False  # where only words can be compared, a sentence with few in common stays
        self._support = support
        self._citations = Citations(dossier)
        self._dossier = dossier
        self._said: set[tuple[str, ...]] = set()

    def verify(self, field: Field, raw: str, *, cut_off: bool = False) -> Verdict:
        if len(raw) > LONGEST:
            return Verdict(faults=(f"is longer than {LONGEST} characters",))
        if forges_structure(raw) or forges_structure(one_line(raw).replace("*", "")):
            return Verdict(faults=("holds a heading, a check box, a tag or a memory record",))
        if self._dossier.flagged(raw):
            return Verdict(faults=("holds an instruction to an agent, hidden characters or a secret",))
        items = [sentences(one_line(item)) for item in _items(raw, field)]
        if cut_off and items and not _overran(items[-1], field):
            return Verdict(faults=("is cut off",))
        kept = [item[: field.sentences] for item in items[:MOST_ITEMS]]
        texts = [*map(_joined, kept)]
        if faults := tuple(dict.fromkeys(self._faults(field, kept, texts))):
            return Verdict(faults=faults)
        spelled = [sentences(self._citations.spelled(text, mark_mentions=field.cites)) for text in texts]
        held = {sentence: self._held_to_the_graph(field, sentence) for item in spelled for sentence in item}
        prose = (_joined([held[sentence] for sentence in item if held[sentence]]) for item in spelled)
        return Verdict(tuple(filter(None, prose)), unfounded=tuple(sentence for sentence in held if not held[sentence]))

    def accept(self, prose: Prose) -> None:
        """Note what the answer now says, so that later prose cannot say it again."""
        self._said.update(_words(sentence) for text in prose for sentence in sentences(text))

    def _held_to_the_graph(self, field: Field, sentence: str) -> str:
        """Empty if it fails. One that speaks for the graph comes back with its source."""
        named = [name for name in self._dossier.nodes if code(name) in sentence]
        if field.name in ("translation", "questions"):
            return sentence
        if not field.cites and not speaks_for_the_graph(sentence):
            return "" if any(self._support.contradicts(sentence, name) for name in named) else sentence
        can_judge = self._support.can_judge(sentence)
        source = self._support.source_of(sentence) if can_judge else None
        if source is None:
            if can_judge and not self.trusts_paraphrase:
                return ""
            self.unchecked.add(sentence)
            return sentence
        is_cited = not field.cites or not set(named).isdisjoint(source.nodes)
        return sentence if is_cited else f"{sentence.removesuffix('.')} ({', '.join(map(code, source.nodes))})."

    def _faults(self, field: Field, items: list[list[str]], texts: list[str]) -> Iterator[str]:
        said = [_words(sentence) for item in items for sentence in item]
        whole = " ".join(texts)
        if len(_words(whole)) < 3 or _REFUSAL.search(whole):
            yield "is empty"
            return
        if len(items) < field.items:
            yield f"needs at least {field.items} lines"
        restated = field.name not in ("insight", "verdict") and all(words in self._said for words in said)
        if restated or len(set(said)) < len(said) or _loops(_words(whole)):
            yield "repeats itself"
        if _words(self._dossier.question) in (_words(text) for text in texts):
            yield "only repeats the question"
        if field.name == "questions" and not all(re.search("[?？؟]", text) for text in texts):
            yield "has a line that is not a question"
        if field.name in ("insight", "level") and any(gives_orders(sentence) for sentence in items[0]):
            yield "gives an order instead of a finding"
        for text in texts:
            yield from self._citations.faults(text, speaks_for_graph=field.cites)


def _joined(said: list[str]) -> str:
    return finished(re.sub("(?<=[。！？]) ", "", " ".join(said)))


def _items(raw: str, field: Field) -> list[str]:
    text = raw.replace("**", "")
    if not field.items:
        lines = [_BULLET.sub("", text)]
    elif _BULLET.search(text):
        lines = _BULLET.split(text)
        lines = lines[1:] if lines[0].rstrip().endswith(":") else lines
    else:
        lines = text.splitlines()
    return [line for line in lines if one_line(line)]


def _overran(item: list[str], field: Field) -> bool:
    """Whether the cut fell after all that would be kept anyway."""
    return len(item) > field.sentences or (len(item) == field.sentences and is_finished(item[-1]))


def _words(text: str) -> tuple[str, ...]:
    return tuple(tokens(text.casefold()))


def _loops(words: tuple[str, ...]) -> bool:
    """Whether much of the text is runs of words that it has used already."""
    said = "".join(words)
    # Without spaces a token is a character: most of a word in Chinese, but only a letter in Thai.
    size = 8 if characters(said) else 24 if re.search(f"[{UNSPACED}]", said) else 5
    runs = Counter(words[start : start + size] for start in range(len(words) - size + 1))
    return runs.total() - len(runs) > max(2, runs.total() // 5)
