"""Which nodes state the method, which tell a case study, and which are about a subject. No graph marks them.

A case study is a knot of nodes that go through the method's steps for particular people and years. The method is what
names those steps, and the nodes around them that speak in their terms or that several case studies refer to.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from beckmann_agent.graph.finding.roles import is_general, role_in, role_of
from beckmann_agent.graph.model import Graph, Node
from beckmann_agent.language.words import terms, tokens

Neighbours = Mapping[str, Collection[str]]

_OPENING = 200  # characters: a general node may cite examples, but it starts with a definition
_BYGONE = re.compile(r"\b(?:was|were|had|1\d{3}|20[0-2]\d)\b")
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
_CASE_TYPE, _METHOD_TYPE = re.compile(r"case.stud", re.IGNORECASE), re.compile(r"\bmethod\b", re.IGNORECASE)
_OWN_SAY = 0.2  # how much a node's own text counts beside its neighbours'
_ROUNDS = 8
_SMALLEST_CASE = 4
_LARGEST_REST = 5


@dataclass(frozen=True)
class Kinds:
    """Every other node is about a subject."""

    method: frozenset[str]
    case_of: dict[str, int]  # the number of its case study


def kinds_of(graph: Graph) -> Kinds:
    neighbours: dict[str, set[str]] = {node_id: set() for node_id in graph.nodes}
    for edge in graph.edges:
        if edge.subject != edge.object:
            neighbours[edge.subject].add(edge.object)
            neighbours[edge.object].add(edge.subject)
    cases = _cases(graph, neighbours)
    case_of = {node_id: number for number, case in enumerate(cases) for node_id in case}
    return Kinds(frozenset(_method(graph, cases, neighbours)), case_of)


def _cases(graph: Graph, neighbours: Neighbours) -> list[set[str]]:
    # An id with several texts is used by several parts of the graph, so it belongs to none.
    own = {name: node for name, node in graph.nodes.items() if not is_general(node) and "\n\n" not in node.description}
    names = _proper_names(graph)
    score = said = {name: _telling(own[name], names) if name in own else -0.5 for name in graph.nodes}
    for _ in range(_ROUNDS):
        score = said | {
            name: _OWN_SAY * said[name] + (1 - _OWN_SAY) * _mean(score, neighbours[name], neighbours)
            for name in own
            if neighbours[name]
        }
    knots = _knots({name for name in own if score[name] > 0 and said[name] >= 0}, neighbours)
    told = {name for knot in knots if len(knot) >= _SMALLEST_CASE for name in knot}
    told |= {name for name in own if _is_particular(own[name], names) and told.intersection(neighbours[name])}
    told |= {name for name, node in own.items() if _CASE_TYPE.search(node.type)}
    titles = tuple(f"{own[name].label.casefold()})" for name in told)
    told |= {name for name, node in own.items() if node.label.casefold().endswith(titles)}  # Lesson (for X)
    for rest in _knots(own.keys() - told, neighbours):  # what leads nowhere but into a case study is part of it
        if len(rest) <= _LARGEST_REST and any(told.intersection(neighbours[name]) for name in rest):
            told |= rest
    return list(_knots(told, neighbours))


def _method(graph: Graph, cases: list[set[str]], neighbours: Neighbours) -> set[str]:
    others = graph.nodes.keys() - set[str]().union(*cases)
    steps = {name for name in others if is_general(graph.nodes[name])}
    typed = {name for name in others if _METHOD_TYPE.search(graph.nodes[name].type)}
    if typed & steps:  # the author has said which they are
        return typed | steps
    in_its_terms = _cited(graph, cases, others) | {name for name in others if role_in(_opening(graph.nodes[name]))}
    near = {name: [each for each in neighbours[name] if each in others] for name in others}
    at_home = {name for name in in_its_terms if 3 * len(in_its_terms.intersection(near[name])) >= len(near[name])}
    core = set[str]().union(*(knot for knot in _knots(steps | at_home, near) if knot & steps))
    while joining := {name for name in others - core if 2 * len(core.intersection(near[name])) > len(near[name])}:
        core |= joining
    return core | typed


def _knots(names: set[str], neighbours: Neighbours) -> Iterator[set[str]]:
    """The groups in which each can be reached from each."""
    left = set(names)
    for name in sorted(names):
        knot, reached = set[str](), {name} & left
        while reached:
            knot |= reached
            left -= reached
            reached = {near for each in reached for near in neighbours[each]} & left
        if knot:
            yield knot


def _opening(node: Node) -> str:
    return f"{node.label} / {node.description[:_OPENING]}"


def _proper_names(graph: Graph) -> set[str]:
    """Words that this graph never writes in lower case. One in a type, such as its author's, is no particular."""
    text = " ".join(node.description for node in graph.nodes.values())
    common = {*re.findall(r"\b[a-z]+", text), *tokens(" ".join(node.type for node in graph.nodes.values()).lower())}
    return {word for word in _CAPITALISED.findall(text) if word.lower() not in common}


def _telling(node: Node, names: set[str]) -> float:
    """1 for a step of the method with particulars, 0 for a node that is only one of the two, and less for the rest."""
    is_step = role_of(node) is not None or "histor" in node.type.casefold()
    return (-0.5, 0, 1)[is_step + _is_particular(node, names)]


def _is_particular(node: Node, names: set[str]) -> bool:
    return bool(_BYGONE.search(_opening(node))) or not names.isdisjoint(re.findall(r"\w+", _opening(node)))


def _mean(values: Mapping[str, float], of: Collection[str], neighbours: Neighbours) -> float:
    """A hub says little about each of its neighbours."""
    weights = {name: 1 / len(neighbours[name]) for name in sorted(of)}
    return sum(values.get(name, 0) * weight for name, weight in weights.items()) / sum(weights.values())


def _cited(graph: Graph, cases: list[set[str]], others: Collection[str]) -> set[str]:
    """The nodes whose names, of two words or more, stand in the texts of several case studies."""
    labels = {name: f" {' '.join(words)} " for name in others if len(words := terms(graph.nodes[name].label)) > 1}
    counts: Counter[str] = Counter()
    for case in cases:
        told = " ".join(f"{graph.nodes[name].label} {graph.nodes[name].description}" for name in case)
        text = f" {' '.join(terms(told))} "
        counts.update(name for name, label in labels.items() if label in text)
    return {name for name, count in counts.items() if count > 1}
