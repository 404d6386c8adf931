"""What a model proposes for a graph made of notes. Code finds each sentence, and the model only reads it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, permutations
from string import Template
from typing import Any

from beckmann_agent.candidates.drafting.style import Style
from beckmann_agent.candidates.model import Draft, Relation
from beckmann_agent.graph.model import PLAIN_LINK, Graph, Node
from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.sentences import is_question, sentences, unwrapped
from beckmann_agent.language.words import all_terms, is_english, key, term_set, terms
from beckmann_agent.models.forms import MisfitError, filled
from beckmann_agent.models.protocol import LanguageModel, Prompt, Verifier
from beckmann_agent.screening.injection import injection_findings
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.markup import one_line, shorten
from beckmann_agent.storage.templates import table

_OPENING = 3  # sentences that a type is read from
_TRIES = 2  # sentences for a pair of notes
_LONGEST_SENTENCE = 500
_LONGEST_NAME = 6  # words
_FOLLOWS = 0.75


@dataclass(frozen=True)
class Mention:
    """A sentence of one note that names another."""

    note: str
    other: str
    sentence: str


@dataclass(frozen=True)
class Suggester:
    graph: Graph
    aliases: dict[str, list[str]]
    style: Style
    model: LanguageModel
    verifier: Verifier | None

    def drafts(self, is_new: Callable[[Sequence[str], Sequence[str]], bool]) -> Iterator[Draft]:
        """`is_new` is asked with a node or a pair, and the sentences about it, before the model is."""
        types = [name for name, _ in self.style.types.most_common()]
        for node in self.graph.nodes.values():
            if not node.type and is_new([node.id], _sentences(node)) and (draft := self._type(node, types)):
                types += [draft.entity_type] * (draft.entity_type not in types)
                yield draft
        typed = {frozenset((each.subject, each.object)) for each in self.graph.edges if each.predicate != PLAIN_LINK}
        mentions = (each for each in self._mentions() if _is_usable(each.sentence))
        for pair, same in grouped(mentions, lambda each: frozenset((each.note, each.other))).items():
            if len(pair) == 2 and pair not in typed and is_new(sorted(pair), [each.sentence for each in same]):
                yield from islice(self._relations(same), 1)

    @cached_property
    def _pairs(self) -> set[frozenset[str]]:
        return {frozenset((edge.subject, edge.object)) for edge in self.graph.edges}

    def _type(self, node: Node, types: Sequence[str]) -> Draft | None:
        opening = list(dict.fromkeys(filter(_is_usable, _sentences(node))))[:_OPENING]
        if not opening:
            return None
        reply = self._ask("type", "kind_of", title=node.label, text=" ".join(opening))
        name = _phrase(re.sub(r"(?i)^(?:an? )?(?:(?:type|kind) of )?", "", reply.replace("_", " ")), 3)
        if not name or all_terms(name) == all_terms(node.label):
            return None
        spelled = next((each for each in types if all_terms(each) == all_terms(name)), name[0].upper() + name[1:])
        # A note that does not use the word mostly starts by saying what it is about.
        sentence = next((each for each in opening if term_set(name) <= term_set(each)), opening[0])
        return Draft(entity_id=node.id, entity_type=spelled, **_supported(sentence))

    def _relations(self, mentions: Sequence[Mention]) -> Iterator[Draft]:
        """A missing link is worth proposing even if the model has no better word for it."""
        for mention in [*dict.fromkeys(mentions)][:_TRIES]:
            if relation := self._relation(mention):
                yield Draft(relations=(relation,), **_supported(mention.sentence))
        first = mentions[0]
        if frozenset((first.note, first.other)) not in self._pairs:
            link = Relation(subject=first.note, predicate=PLAIN_LINK, object=first.other, description=first.sentence)
            yield Draft(relations=(link,), **_supported(first.sentence))

    def _relation(self, mention: Mention) -> Relation | None:
        labels = {each: self.graph.nodes[each].label for each in (mention.note, mention.other)}
        fact = self._ask(
            "relation", "fact", title=labels[mention.note], other=labels[mention.other], sentence=mention.sentence
        )
        for start, end in permutations(labels):
            if verb := _verb(one_line(fact), labels[start], labels[end]):
                predicate = self.style.predicates.get(key(verb), verb)
                relation = Relation(subject=start, predicate=predicate, object=end, description=mention.sentence)
                return relation if key(verb) != PLAIN_LINK and self._follows(relation, mention) else None
        return None

    def _follows(self, relation: Relation, mention: Mention) -> bool:
        if self.verifier is None or not is_english(mention.sentence):
            return True
        (found,) = self.verifier.infer([(f"{mention.note}: {mention.sentence}", f"{' '.join(relation.triple)}.")])
        return found.follows >= _FOLLOWS

    def _mentions(self) -> Iterator[Mention]:
        """The plain links, and then the names that stand in a text without one."""
        for edge in self.graph.edges:
            if edge.predicate == PLAIN_LINK:
                yield Mention(edge.subject, edge.object, one_line(edge.description))
        called = (
            (name, each)
            for each, node in self.graph.nodes.items()
            for name in (node.label, *self.aliases.get(each, ()))
        )
        names = {tuple(all_terms(name)): node_id for name, node_id in called if terms(name)}
        for node in self.graph.nodes.values():
            for sentence in _sentences(node):
                for other in _named(all_terms(sentence), names):
                    yield Mention(node.id, other, sentence)

    def _ask(self, task: str, field: str, **values: str) -> str:
        asked = table("candidates/prompts/suggest.toml")[task]
        prompt = Prompt(asked["system"].strip(), Template(asked["user"]).substitute(values), 90, impersonal=True)
        form = {field: {"type": "string"}}
        schema = {"type": "object", "properties": form, "required": [field], "additionalProperties": False}
        try:
            return str(filled(self.model, prompt, schema)[field])
        except MisfitError:
            return ""


def _verb(fact: str, start: str, end: str) -> str:
    """What stands between the names. "A raises B of a dough" is about B, but "A triggers B breakdown" is not."""
    words = _without_articles(fact)

    def places(name: str) -> Iterator[tuple[int, int]]:
        wanted = _without_articles(name)
        spans = ((first, first + len(wanted)) for first in range(len(words)))
        return (span for span in spans if all_terms(" ".join(words[slice(*span)])) == all_terms(" ".join(wanted)))

    opening = next((last for first, last in places(start) if first == 0), len(words))
    for first, last in places(end):
        goes_on = "".join(words[:last])[-1].isalnum() and terms(" ".join(words[last : last + 1]))
        if first > opening and not goes_on:
            return _phrase(" ".join(words[opening:first]), 4)
    return ""


def _without_articles(text: str) -> list[str]:
    """The A of `Vitamin A` is none."""
    words = text.split()
    return [word for place, word in enumerate(words) if (word if place else word.lower()) not in stop_words("names")]


def _named(words: Sequence[str], names: dict[tuple[str, ...], str]) -> Iterator[str]:
    """The longest name wins: `sea level rise` is no mention of `Sea`."""
    start = 0
    while start < len(words):
        runs = (tuple(words[start : start + length]) for length in range(_LONGEST_NAME, 0, -1))
        run = next((each for each in runs if each in names), ())
        if run:
            yield names[run]
        start += len(run) or 1


def _sentences(node: Node) -> list[str]:
    return [re.sub(r"^[-*+] ", "", one_line(each)) for each in sentences(unwrapped(node.description))]


def _is_usable(sentence: str) -> bool:
    is_statement = len(all_terms(sentence)) > 2 and not is_question(sentence) and not sentence.endswith(":")
    fits = is_statement and len(sentence) <= _LONGEST_SENTENCE
    return fits and redact(sentence) == sentence and not injection_findings(sentence)


def _phrase(text: str, most_words: int) -> str:
    line = shorten(text, 40).strip(" .\"'")
    return line if re.fullmatch(r"[^\W\d][\w '’-]*", line) and len(line.split()) <= most_words else ""


def _supported(sentence: str) -> dict[str, Any]:
    return {"description": sentence, "evidence": sentence, "described_by": "model"}
