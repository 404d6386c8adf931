"""Whether a sentence that speaks for the graph follows from a node or a link of it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.tongues import ENGLISH, tongue_of
from beckmann_agent.language.words import term_set
from beckmann_agent.models.protocol import Inference, ModelUnavailableError, VerifierSource
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.wording import readable

PADDING = term_set(" ".join(stop_words("padding")))
FOLLOWS, CONTRADICTS = 0.5, 0.9  # probabilities
_TRIED = 4  # sources, by the words that they share with the sentence
_LONGEST = 450  # characters of a source
_LEAST_IN_COMMON = 0.4  # of a sentence's words, where there is no model to judge it
_MOST_OF_THE_ASKERS = 2  # words that the question has and the graph has not
_GRAPH = r"(?:the|this) (?:beckmann |knowledge )*graph"
_ATTRIBUTION = re.compile(
    rf"(?:according to|as per|going by|in|on|for) {_GRAPH}(?:['’]s \w+)?,|according to {_GRAPH}"
    rf"|{_GRAPH}(?:['’]s \w+ is| (?:also |further )?(?!has|does|is|lacks|omits|ignores|misses)\w+s)\b(?: that)?"
    r"|laut (?:dem )?graph\w*|según el grafo|selon le graphe|segundo o grafo|根据图谱|グラフによ",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Source:
    nodes: tuple[str, ...]
    text: str


def speaks_for_the_graph(sentence: str) -> bool:
    return bool(_ATTRIBUTION.search(sentence))


@dataclass(frozen=True)
class Support:
    dossier: Dossier
    verifier: VerifierSource

    def can_judge(self, sentence: str) -> bool:
        return tongue_of(_claim(sentence)) == self.tongue

    def source_of(self, sentence: str, node_id: str | None = None) -> Source | None:
        """What it follows from. Without the entailment model, that is a text that has enough of its words."""
        claim = _claim(sentence)
        words = term_set(claim) - PADDING
        if len(words & self._only_the_askers) > _MOST_OF_THE_ASKERS:
            return None
        near = self._nearest(claim, [each for each in self._sources if node_id in (None, *each.nodes)])
        if len(near) > 1:  # a sentence may join what two of them say
            near.append(Source(tuple(dict.fromkeys(near[0].nodes + near[1].nodes)), f"{near[0].text} {near[1].text}"))
        near = [source for source in near if {*re.findall(r"\d+", claim)} <= {*re.findall(r"\d+", source.text)}]
        if (inferences := self._inferred(claim, near)) is not None:
            return next((each for each, found in zip(near, inferences, strict=True) if found.follows >= FOLLOWS), None)
        return next((each for each in near if len(words & term_set(each.text)) >= _LEAST_IN_COMMON * len(words)), None)

    def contradicts(self, sentence: str, node_id: str) -> bool:
        claim = _claim(sentence)
        own = self._nearest(claim, [source for source in self._sources if source.nodes == (node_id,)])[:1]
        inferences = self._inferred(claim, own) if self.can_judge(sentence) else None
        return any(found.contradicts >= CONTRADICTS for found in inferences or ())

    @cached_property
    def tongue(self) -> str:
        """The graph's."""
        return tongue_of(" ".join(node.description for node in self.dossier.first(3)))

    def _inferred(self, claim: str, sources: Sequence[Source]) -> list[Inference] | None:
        with suppress(ModelUnavailableError):
            if sources and self.tongue == ENGLISH and (verifier := self.verifier()):
                return verifier.infer([(source.text, claim) for source in sources])
        return None

    def _nearest(self, claim: str, sources: Sequence[Source]) -> list[Source]:
        words = term_set(claim)
        return sorted(sources, key=lambda source: (-len(words & term_set(source.text)), len(source.text)))[:_TRIED]

    @cached_property
    def _only_the_askers(self) -> frozenset[str]:
        return term_set(self.dossier.whole_question) - term_set(" ".join(source.text for source in self._sources))

    @cached_property
    def _sources(self) -> list[Source]:
        nodes = self.dossier.nodes.values()
        described = [Source((n.id,), f"{n.label}: {part}") for n in nodes for part in _stretches(n.description)]
        return described + [
            Source((edge.subject, edge.object), f"{readable(' '.join(edge.triple))}. {edge.description[:_LONGEST]}")
            for edge in self.dossier.edges
        ]


def _claim(sentence: str) -> str:
    claim = readable(_ATTRIBUTION.sub("", sentence).replace("`", "")).lstrip(",:， ")
    return claim[:1].upper() + claim[1:]


def _stretches(description: str) -> Iterator[str]:
    """Runs of whole sentences that overlap by one."""
    run: list[str] = []
    for sentence in sentences(description):
        if run and len(" ".join([*run, sentence])) > _LONGEST:
            yield " ".join(run)
            run = run[1:][-1:]
        run.append(sentence)
    if run:
        yield " ".join(run)
