"""One installation with a small graph of its own."""

import json
import uuid

from beckmann_agent.agent import Agent
from beckmann_agent.candidates.desk import CandidateDesk
from beckmann_agent.graph.authoring.patch import apply_patch
from beckmann_agent.graph.finding.retrieval import Retrieval
from beckmann_agent.settings import load_settings

CATS = ["Why do cats purr?", "why do CATS purr", "What makes a cat purr?"]
EELS = "Where do European eels spawn?"
ICE = "What makes glacier ice slippery?"
ENTITIES = [
    ("Feedback loop", "Concept", "An output that returns as an input."),
    ("Tipping point", "Concept", "A threshold past which a system changes state."),
    ("Liar paradox", "Paradox", "A sentence that denies its own truth."),
    ("Tulip mania", "Case study", "A speculative bubble in flower bulbs."),
    ("Herd behaviour", "Mechanism", "People copying each other."),
]
RELATIONS = [("Feedback loop", "leads to", "Tipping point"), ("Tulip mania", "refers to", "Herd behaviour")]


def graph_text(type_key="type", entities=ENTITIES, relations=RELATIONS):
    document = {
        "entities": [dict(zip(("id", type_key, "description"), each, strict=True)) for each in entities],
        "relations": [dict(zip(("subject", "predicate", "object"), each, strict=True)) for each in relations],
    }
    return json.dumps(document, indent=2) + "\n"


class Office:
    def __init__(self, root, clock, *, type_key="type", starter=False, model=None, graph="graph.json"):
        root.mkdir(exist_ok=True)
        self.root, self.clock = root, clock
        self.graph_file = root / graph
        if not self.graph_file.exists():
            self.graph_file.write_text(graph_text(type_key))
        places = {f"{name}_dir": root / name for name in ("inbox", "outbox", "memory", "workspace", "state")}
        self.agent = agent = Agent.open(
            load_settings(graph="" if starter else str(self.graph_file), **places), clock=clock
        )
        self.queue = root / "outbox" / "extension-candidates"
        self.corrections = root / "memory" / "corrections.md"
        self.desk = CandidateDesk(
            agent.settings,
            memory=agent.parts.memory,
            graphs=agent.parts.graphs,
            retriever=agent.parts.retriever,
            embedder=agent.parts.models.embedder,
            model=model or agent.parts.models.language,
            outbox=agent.parts.outbox,
            english=agent.parts.models.graph_embedder,
        )

    def record(
        self,
        question,
        *,
        category="open-science",
        question_id=None,
        covered=False,
        nodes=None,
        asker=None,
        persona=None,
        **found,
    ):
        graph = self.agent.parts.graphs.load()
        retrieval = Retrieval(covered, [graph.nodes[each] for each in nodes or list(graph.nodes)[:3]], **found)
        return self.desk.record_gaps(
            question_id or uuid.uuid4().hex,
            question,
            category,
            graph,
            retrieval,
            now=self.clock(),
            asker=asker,
            scope=self.agent.parts.main.for_persona(persona) if persona else self.agent.parts.main,
        )

    def entries(self, **options):
        return self.desk.entries(self.clock(), **options)

    def accept_all(self):
        return self.desk.accept([entry.id for entry in self.entries() if entry.status == "open"], self.clock())

    def export(self, **options):
        return self.desk.export(self.clock(), **options)

    def apply(self):
        self.graph_file.write_bytes(apply_patch(self.agent.parts.graphs.document(), self.export().patch).data)

    def bundle(self, **options):
        self.accept_all()
        path = self.root / "bundle.json"
        path.write_text(self.desk.bundle(self.export(**options).entries))
        return path

    def notices(self):
        return [path.read_text() for path in sorted((self.root / "outbox").glob("*.notice.md"))]

    def files_with(self, word):
        files = (path for path in self.root.rglob("*") if path.is_file())
        return sorted(str(path.relative_to(self.root)) for path in files if word.encode() in path.read_bytes().lower())
