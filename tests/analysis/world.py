"""A small graph, a retrieval over it, and prose that is true to both."""

import re
from dataclasses import replace
from datetime import date

from markdown_it import MarkdownIt

from beckmann_agent.graph.finding.retrieval import Retrieval
from beckmann_agent.graph.model import Edge, Graph, Node
from beckmann_agent.language.tongues import answer_tongue
from beckmann_agent.models.protocol import ModelUnavailableError
from beckmann_agent.outbox.ticks import ticked
from beckmann_agent.pipeline.analysis.case import Case
from beckmann_agent.pipeline.analysis.compose import analyse
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.notes.background import Background
from tests.support.doubles import ScriptedModel

QUESTION = "Why do wider roads never end our traffic jams?"
SECTIONS = [
    "## Graph-Grounded Answer",
    "**Problem framing**",
    "**Relevant graph nodes used:**",
    "**Reasoning path**",
    "**Answer**",
    "**Confidence and limits**",
    "**New questions opened**",
]
NODES = [
    Node("Road_widening", "Low-complexity solution", "Extra lanes make driving cheaper in time.", "established"),
    Node("Induced demand", "Mechanism", "New capacity attracts new trips until the road is full.", "established"),
    Node("Stau, täglich", "Outcome", "Congestion returns within 10 years.", "hypothesis"),
    Node("Road pricing", "High-complexity solution", "A toll at peak hours makes drivers weigh the delay they cause."),
    Node("Moon Landing", "Event", "It has nothing to do with roads."),
]
EDGES = [
    Edge("Road_widening", "leads to", "Induced demand", "Faster trips invite more of them."),
    Edge("Induced demand", "is_reversed_into", "Stau, täglich"),
    Edge("Road pricing", "protects against", "Induced demand"),
]
PROSE = {
    "verdict": "Each new lane makes driving quicker, which draws more cars. Price the rush hour instead.",
    "framing": "The question assumes that the number of trips is fixed.",
    "why": "- `Road_widening`: It is what your city keeps doing.\n- `Road pricing`: It is the one thing left to try.",
    "account": "The graph holds that `Road_widening` leads to `Induced demand`, so new trips fill the extra lanes.",
    "shortcut": "Everyone expects more space to mean less waiting, and the space itself draws the cars.",
    "way": "Charge for the peak, as `Road pricing` describes, and spend the money on buses.",
    "options": "- Toll the bridge at rush hour.\n- Give one lane to buses.",
    "step": "Ask the council for last year's counts.",
    "check": "Count vehicles before and after a lane opens.",
    "established": "Transport economists have measured this effect in many cities.",
    "unseen": "Land use and housing costs are absent.",
    "questions": "- Who pays when the peak is priced?\n- Where do the trips go that a toll deters?",
    "level": "The problem becomes how to share scarce road space fairly.",
    "insight": "New capacity attracts new trips until it is full.",
}
BRANCHES = "- If tolls come, peaks flatten.\n- If lanes keep growing, so does the traffic."


def make_graph(nodes=NODES, edges=EDGES, **changes):
    graph = Graph("roads", "2.1.0", "abc", False, "graph.json", {node.id: node for node in nodes}, list(edges))
    return replace(graph, **changes)


def retrieve(graph, **changes):
    found = Retrieval(covered=True, nodes=list(graph.nodes.values())[:4], chains=[graph.edges[:2], graph.edges[2:3]])
    return replace(found, **changes)


def by_method(graph, **changes):
    steps = {"shortcut": "Road_widening", "reversal": "Induced demand"}
    return retrieve(graph, covered=False, by_method=True, steps=steps, **changes)


def with_node(index, **changes):
    return make_graph([replace(node, **changes) if place == index else node for place, node in enumerate(NODES)])


def no_model():
    model = ScriptedModel(ModelUnavailableError("No model is set."))
    model.name = "none"
    return model


def labelled(**changes):
    return "\n".join(f"{name.upper()}: {text}" for name, text in (PROSE | changes).items() if text is not None)


def strong(*replies, window=32_000):
    return ScriptedModel(*(replies or [labelled()]), strong=True, window=window)


def nothing_flagged(text):
    return False


def no_verifier():
    return None


def dossier_of(graph=None, retrieval=None, category="strategic", question=QUESTION, flagged=nothing_flagged, **case):
    graph = graph or make_graph()
    case = Case(date(2026, 12, 19), answer_tongue(question), **case)
    return Dossier(question, category, graph, retrieval or retrieve(graph), flagged, case)


def run(model=None, *, graph=None, retrieval=None, category="strategic", question=QUESTION, hot=(), **options):
    """Analyse, and check what must hold of every answer."""
    graph = graph or make_graph()
    pieces = []
    background, verifier = options.pop("background", Background(hot=hot)), options.pop("verifier", None)
    dossier = dossier_of(graph, retrieval, category, question, **options)
    analysis = analyse(dossier, model or no_model(), background, lambda: verifier, pieces.append)
    assert "".join(pieces) == analysis.markdown
    assert_sound(analysis, graph)
    return analysis


def assert_sound(analysis, graph):
    text = analysis.markdown
    assert [line for line in text.splitlines() if line in SECTIONS] == SECTIONS
    blocks = MarkdownIt().parse(text)
    spans = [span for block in blocks for span in block.children or []]
    assert [block.type for block in blocks].count("heading_open") == 1
    assert [block.info for block in blocks if block.type == "fence"] == ["mermaid"] * bool(analysis.path)
    assert not {token.type for token in blocks + spans} & {"html_block", "html_inline", "link_open", "image", "hr"}
    citable = {*analysis.nodes, *(predicate for _, predicate, _ in analysis.path)}
    assert {" ".join(span.content.split()) for span in spans if span.type == "code_inline"} <= {
        " ".join(name.split()) for name in citable
    }
    assert set(analysis.nodes) <= set(graph.nodes)
    assert set(map(tuple, analysis.path)) <= {edge.triple for edge in graph.edges}
    assert not ticked(text)
    assert "[BKM-" not in text
    for line in memory_lines(analysis):
        assert len(line.splitlines()) == 1
        assert not re.search(r"\[BKM-|#beckmann|#pinned", line)


def memory_lines(analysis):
    return [analysis.key_insight, analysis.new_level, analysis.reflection, analysis.lesson]


def everything(analysis):
    return "\n".join([analysis.markdown, *memory_lines(analysis), *analysis.notices])


def section(analysis, heading):
    after = analysis.markdown.split(f"{heading}\n")[1]
    following = SECTIONS[SECTIONS.index(heading) + 1 :]
    return after.split(following[0])[0] if following else after


def new_questions(analysis):
    return re.findall(r"(?m)^- (.*)", section(analysis, SECTIONS[-1]))
