"""Find what prose cites, and hold it to the subgraph."""

import re
from collections.abc import Iterator
from itertools import pairwise

from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.words import UNSPACED
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.wording import readable
from beckmann_agent.storage.markup import code

_MARKED = re.compile(r"`+([^`]+)`+|\[\[?([^\[\]]+)\]\]?")
_QUOTED = r"""["“„«'‘*]+([^"“”«»*]{2,80}?)[,.]?["”“»'’*]+(?!\w)"""
_NOUN = r"(?i:nodes?|entity|entities|knoten|nó|nodo)"
_CALLED_A_NODE = re.compile(
    rf"\b{_NOUN}:? (?:called |named )?{_QUOTED}|(?<!\w){_QUOTED} {_NOUN}\b"
    r"|\b(?:[Nn]ode|[Ee]ntity):? (?:called |named )?([A-Z][\w-]+(?: [A-Z][\w-]+)*)"
    r"|\bthe ([A-Z][\w-]+(?: [\w-]+){0,2}) (?:node|entity)\b"
)
_LETTER = rf"[^\W_{UNSPACED}]"  # in Chinese or Japanese prose, no space sets an id apart
_IDENTIFIER = re.compile(r"[^\W_]+(?:_+[^\W_]+)+")
_TITLE = re.compile(r"\b[A-Z][a-z]+(?:[ -][A-Z][a-z]+)+")
_NUMBER = re.compile(r"\d[\d.,]*\d")
_ADDRESS = re.compile(r"\w+://\S+|\bwww\.\S+")
_ARROW = re.compile(r"-+>|=+>|[→⟶⇒]")
_SPAN = re.compile(r"`([^`]+)`")


def _fold(text: str) -> str:
    return readable(text).casefold()


class Citations:
    def __init__(self, dossier: Dossier) -> None:
        self._dossier = dossier
        self._source = _fold(dossier.words())
        self._ids = {_fold(name): name for name in reversed(dossier.nodes)}
        self._triples = {tuple(map(_fold, edge.triple)) for edge in dossier.edges}
        self._followed = {_fold(edge.predicate): edge.predicate for edge in dossier.edges}
        self._predicates = {_fold(name) for name in {edge.predicate for edge in dossier.graph.edges}}
        # A one-word id such as "problem" is also an ordinary word, and using it cites nothing.
        names = sorted((name for name in self._ids if " " in name), key=len, reverse=True)
        spelled = "|".join(re.escape(name).replace(r"\ ", "[ _]") for name in names) or r"(?!)"
        self._mention = re.compile(rf"`[^`]+`|(?<!{_LETTER}|[_-])({spelled})(?!{_LETTER}|[_'’-])", re.IGNORECASE)

    def faults(self, text: str, *, speaks_for_graph: bool) -> Iterator[str]:
        for name in self._citations(text):
            if _fold(name) not in self._ids and _fold(name) not in self._followed:
                yield f"cites “{name}”, which is not in the retrieved subgraph"
        for link in self._links(text):
            yield f"states the link “{link}”, which is not in the retrieved subgraph"
        if _ARROW.search(_SPAN.sub("", text)):
            yield "draws a path of its own"
        unsourced = _ADDRESS.findall(text)
        if speaks_for_graph:
            unsourced += [*self._outsiders(text), *self._names(text), *_NUMBER.findall(text)]
        for name in unsourced:
            if _fold(name) not in self._source:
                yield f"brings in “{name}”, which is not in the retrieved subgraph"

    def spelled(self, text: str, *, mark_mentions: bool) -> str:
        """Verified prose with its citations in code spans, spelled as in the graph file."""
        text = _MARKED.sub(self._exact, text)
        seen = set(_SPAN.findall(text))

        def mark(found: re.Match[str]) -> str:
            name = found[1] and self._id(found[1])
            if not name or not ("_" in found[1] or (mark_mentions and name not in seen)):
                return found[0]
            seen.add(name)
            return code(name)

        return re.sub(r"""["“'‘](`[^`]+`)([,.]?)["”'’]""", r"\1\2", self._mention.sub(mark, text))

    def _id(self, name: str) -> str | None:
        return name if name in self._dossier.nodes else self._ids.get(_fold(name))

    def _exact(self, marked: re.Match[str]) -> str:
        name = marked[1] or marked[2]
        return code(node) if (node := self._id(name)) else self._followed.get(_fold(name), name)

    def _citations(self, text: str) -> Iterator[str]:
        yield from (span or bracketed for span, bracketed in _MARKED.findall(text))
        bare = self._mention.sub("…", _MARKED.sub("…", text))
        for found in _CALLED_A_NODE.finditer(bare):
            yield from (name for name in found.groups() if name and "…" not in name)
        yield from (name for name in _IDENTIFIER.findall(bare) if name not in self._dossier.words())

    def _links(self, text: str) -> Iterator[str]:
        """Two nodes with nothing but one of the graph's predicates between them, where no such edge was retrieved."""
        mentions = self._mention.finditer(_MARKED.sub(self._exact, text))
        for left, right in pairwise(mentions):
            between = re.sub(r"^which | (?:the|an?)$", "", _fold(left.string[left.end() : right.start()].strip(" ,*")))
            triple = (_fold(left[0].strip("`")), between, _fold(right[0].strip("`")))
            if between in self._predicates and triple not in self._triples and " ".join(triple) not in self._source:
                yield f"{left[0]} {between} {right[0]}".replace("`", "")

    def _outsiders(self, text: str) -> Iterator[str]:
        """Other nodes of the graph, named exactly."""
        return (name for name in self._dossier.graph.nodes if " " in name and not name.islower() and name in text)

    def _names(self, text: str) -> Iterator[str]:
        """Capitalised phrases with a word that the subgraph never uses: how an invented concept looks."""
        for sentence in sentences(self._mention.sub("…", text)):
            for name in _TITLE.findall(sentence[1:]):
                if any(word[:5] not in self._source for word in re.split("[ -]", name.casefold())):
                    yield name
