"""Gathers what every prompt is told besides the question."""

from dataclasses import dataclass

from beckmann_agent.faults import Faults
from beckmann_agent.memory.store import Memories
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.pipeline.run import Run
from beckmann_agent.proactive.partner import Proactive


@dataclass(frozen=True)
class Briefing:
    memories: Memories
    proactive: Proactive
    faults: Faults

    def __call__(self, run: Run, project: str | None = None) -> Background:
        """`project` stands in where the question was given none."""
        question, alignment = run.question, self.proactive.alignment
        project = question.project or project
        identity = notes = conversation = ""
        hot: list[str] = []
        with self.faults.tolerated("read the workspace", run.notices):
            identity, notes = alignment.identity(run.scope), alignment.recent(run.scope, run.now(), project)
            if question.thread:
                conversation = self.proactive.conversation(run.scope, question.thread, question.text, run.now())
        with self.faults.tolerated("read hot memory", run.notices):
            memories = map(self.memories.of, run.scope.visible)
            hot = [text for memory in memories for text in memory.most_binding_first(project)]
        return Background(identity, hot, conversation or question.earlier, notes)
