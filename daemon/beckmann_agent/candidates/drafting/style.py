"""A graph's habits: how it spells ids, and which of its types and predicates suit a newcomer."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import count

from beckmann_agent.candidates.model import Kind
from beckmann_agent.graph.model import Graph
from beckmann_agent.language.words import MARKS, key, terms

UNNAMED = "unnamed topic"
_GENERAL_TYPES = ("open (question|problem)", "phenomen", "observed effect", "concept", "problem", "question")
_TYPE_CUES: dict[Kind, tuple[str, ...]] = {
    "new_entity": _GENERAL_TYPES,
    "new_relation": _GENERAL_TYPES,
    "new_paradox": ("paradox", "problem", *_GENERAL_TYPES),
    "new_case_study": (r"\bcase", "histor.*(event|example)", "example", r"\bevent", "histor", *_GENERAL_TYPES),
}
# These claim no more than that two nodes belong together.
_NEUTRAL_PREDICATES = ("relates to", "is related to", "related to", "refers to", "bears on", "concerns", "connects")


class Style:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        names = [name for name in graph.nodes if re.search(r"\w[ _-]\w", name)]
        self._separator = separator = _commonest((max(" _-", key=name.count) for name in names), " ")
        self._case = _commonest((_case(name.split(separator)) for name in names if separator in name), "sentence")
        self._words = {node_id: frozenset(name_key(node_id).split()) for node_id in graph.nodes}
        self.types = Counter(node.type for node in graph.nodes.values() if node.type)
        self._general_types = {kind: self._first_fitting(cues) for kind, cues in _TYPE_CUES.items()}
        self.predicates = spellings = {key(edge.predicate): edge.predicate for edge in graph.edges}
        invented = _NEUTRAL_PREDICATES[0].replace(" ", "_" if "_" in _commonest(spellings.values(), "") else " ")
        self.predicate = next((spellings[each] for each in _NEUTRAL_PREDICATES if each in spellings), invented)

    def naming(self, concept: str) -> list[str]:
        """The ids that have all of the concept's words, shortest first."""
        wanted = set(name_key(concept).split())
        return sorted((node_id for node_id, words in self._words.items() if wanted <= words), key=len)

    def entity_id(self, name: str, in_use: Callable[[str], bool] = lambda _: False) -> str:
        """The name as this graph would spell it, numbered if that is taken."""
        words = name.split() if self._separator == " " else re.findall(rf"[\w{MARKS}]+", re.sub("['’]", "", name))
        words = words or UNNAMED.split()
        if self._case == "lower":
            words = words if self._separator == " " else [word.lower() for word in words]
        else:
            capitals = len(words) if self._case == "title" else 1
            words[:capitals] = (word[0].upper() + word[1:] for word in words[:capitals])
        options = (self._separator.join([*words, str(number)] if number > 1 else words) for number in count(1))
        return next(each for each in options if not self.graph.spelled(each) and not in_use(each))

    def entity_type(self, kind: Kind, suggested: str = "") -> str:
        """One of the graph's own types: the suggested one in any spelling, else the most general that fits."""
        spelled = (name for name in self.types if key(name) == key(suggested)) if suggested else iter(())
        return next(spelled, "") or self._general_types[kind] or suggested or "concept"

    def _first_fitting(self, cues: tuple[str, ...]) -> str:
        folded = {name: key(name) for name in self.types}
        for cue in cues:
            if fitting := [name for name in folded if re.search(cue, folded[name])]:
                return min(fitting, key=lambda name: (len(folded[name].split()), -self.types[name], name))
        return _commonest(self.types.elements(), "")


def name_key(name: str) -> str:
    """Equal for names with the same words in any order, case or inflection."""
    return " ".join(sorted(set(terms(spoken(name))))) or key(name)


def spoken(name: str) -> str:
    return name.replace("_", " ") if "_" in name or " " in name else name.replace("-", " ")


def _case(words: list[str]) -> str:
    if not words[0][:1].isupper():
        return "lower"
    return "sentence" if any(word[:1].islower() for word in words) else "title"


def _commonest(values: Iterable[str], default: str) -> str:
    return next((value for value, _ in Counter(values).most_common(1)), default)
