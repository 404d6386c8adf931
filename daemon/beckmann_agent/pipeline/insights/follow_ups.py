"""Whether a message stays with the case of the deep answer before it. Only then does that answer's yes cover it."""

from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.faults import Faults
from beckmann_agent.memory.analyses.insights import file_of
from beckmann_agent.memory.analyses.stored import StoredAnalysis, read_analysis
from beckmann_agent.models.protocol import EmbedderSource
from beckmann_agent.outbox.deep_page import prose_in
from beckmann_agent.pipeline.run import Run
from beckmann_agent.pipeline.triage.continuity import is_same_case


@dataclass(frozen=True)
class FollowUps:
    embedder: EmbedderSource
    cache_dir: Path
    faults: Faults

    def __call__(self, run: Run) -> StoredAnalysis | None:
        question = run.question
        before = question.follows if question.earlier else run.turns[-1].analysis if run.turns else None
        if not before or question.consent not in (None, "yes"):
            return None
        with self.faults.tolerated("read the analysis that this follows", run.notices):
            stored = read_analysis(file_of(run.scope, before))
            if stored and not stored.status.withdrawn:
                said = [*filter(None, (stored.case, stored.question)), *prose_in(stored.answer)]
                return stored if is_same_case(question.text, said, self.embedder(), self.cache_dir) else None
        return None
