"""Step 10: the weekly review, and its report in the outbox."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from beckmann_agent.candidates.desk import CandidateDesk
from beckmann_agent.faults import Faults
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.memory.changes.plans import Changes
from beckmann_agent.memory.store import Memory
from beckmann_agent.personas.roster import Personas
from beckmann_agent.proactive.partner import Proactive
from beckmann_agent.storage.files import write_numbered
from beckmann_agent.storage.markup import inline


@dataclass(frozen=True)
class Heartbeat:
    report: str
    actions: list[str]
    diff: str
    file: Path | None


@dataclass(frozen=True)
class WeeklyReview:
    memory: Memory
    personas: Personas
    proactive: Proactive
    candidates: CandidateDesk
    graphs: GraphSource
    outbox_dir: Path
    faults: Faults

    def __call__(self, now: datetime, *, dry_run: bool = False) -> Heartbeat:
        changes = [self.memory.review(now, dry_run=dry_run), self.personas.review(now, dry_run=dry_run)]
        sections = [f"# Weekly review, {now:%Y-%m-%d}", *(each.report for each in changes)]
        notices: list[str] = []
        with self.faults.tolerated("audit and distil the notes", notices):
            sections.append(self.proactive.review(now, self.graphs.peek(), dry_run=dry_run))
        if not dry_run:
            with self.faults.tolerated("collect the extension candidates", notices):
                self.candidates.refresh(now)
        if (self.outbox_dir / "extension-candidates" / "queue.md").exists():
            sections.append("Gaps in the graph are in [the author's queue](../extension-candidates/queue.md).")
        sections += [f"**Note:** {inline(notice)}" for notice in notices]
        report = "\n\n".join(section.strip() for section in sections if section.strip()) + "\n"
        # A second review on one day gets a number, because the first may hold ticks.
        file = None if dry_run else write_numbered(self.outbox_dir / "heartbeat", f"{now:%Y-%m-%d}", ".md", report)
        total = sum(changes, Changes())
        return Heartbeat(report, total.actions, total.diff, file)
