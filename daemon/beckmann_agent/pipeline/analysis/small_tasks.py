"""The rounds of small tasks that make up one answer."""

from dataclasses import dataclass, replace

from beckmann_agent.graph.finding.roles import Role
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.wording import PROMPTS
from beckmann_agent.storage.markup import code
from beckmann_agent.storage.templates import table

TASKS = f"{PROMPTS}/small_tasks.toml"
_MOST_READ = 3  # nodes


@dataclass(frozen=True)
class Task:
    name: str
    field: str
    ask: str
    opening: str
    sentences: int = 1
    items: int = 0
    step: Role | None = None
    leads: bool = False
    builds: bool = False
    apart: bool = False
    blind: bool = False
    needs_notes: bool = False
    node: str | None = None  # beside which it is shown
    reads: tuple[str, ...] = ()  # the nodes whose text it is given

    @property
    def is_trimmed(self) -> bool:
        return self.sentences == 1 and not self.asks

    @property
    def asks(self) -> bool:
        return self.name in ("general", "question")


def rounds_for(dossier: Dossier) -> list[list[Task]]:
    rounds = [[_placed(_task(name), dossier) for name in names] for names in table(TASKS)["forms"][dossier.form]]
    rounds = [[task for task in tasks if dossier.case.notes or not task.needs_notes] for tasks in rounds]
    described = tuple(name for name, node in dossier.nodes.items() if node.description)
    placed = {task.node for tasks in rounds for task in tasks}
    placed |= {name for name in described if any(each.startswith(code(name)) for each in dossier.case.reasons)}
    left = [name for name in described if name not in placed]
    if dossier.coverage != "subject":
        rounds[1] += [replace(_task("analogy" if n == dossier.analogy else "why"), node=n, reads=(n,)) for n in left]
        return rounds
    rounds[0] = rounds[0] if dossier.form == "follow_up" else [_task("applied")]
    rounds[1] += [replace(_task("bearing"), node=name) for name in left if name in described[:_MOST_READ]]
    rounds = [[task if task.apart else replace(task, reads=described[:_MOST_READ]) for task in each] for each in rounds]
    rounds[-1] += [replace(_task("account"), reads=described[:1])] * bool(described)
    return rounds


def _task(name: str) -> Task:
    return Task(name, **table(TASKS)["tasks"][name])


def _placed(task: Task, dossier: Dossier) -> Task:
    node = dossier.steps.get(task.step) if task.step else None
    return replace(task, field="why", node=node) if node else task
