"""Step 10: the weekly review, and its report in the outbox."""

from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.outbox.folder import numbered
from beckmann_agent.pipeline.rooms import Rooms, side_effect
from beckmann_agent.storage.files import write_new


@dataclass(frozen=True)
class Heartbeat:
    report: str
    actions: list[str]
    diff: str
    file: Path | None


def review(rooms: Rooms, *, dry_run: bool = False) -> Heartbeat:
    now = rooms.now()
    memory = rooms.memory.review(now, dry_run=dry_run)
    personas = rooms.personas.review(now, dry_run=dry_run)
    sections = [f"# Weekly review, {now:%Y-%m-%d}", memory.report, personas.report]
    with side_effect("audit and distil the notes"):
        sections.append(rooms.proactive.review(now, rooms.graphs.peek(), dry_run=dry_run))
    if not dry_run:
        with side_effect("collect the extension candidates"):
            rooms.candidates.refresh(now)
    if (rooms.outbox.root / "extension-candidates" / "queue.md").exists():
        sections.append("Gaps in the graph are in [the author's queue](../extension-candidates/queue.md).")
    report = "\n\n".join(section.strip() for section in sections if section.strip()) + "\n"
    file = None if dry_run else _keep(rooms.outbox.root / "heartbeat", f"{now:%Y-%m-%d}", report)
    return Heartbeat(report, [*memory.actions, *personas.actions], memory.diff + personas.diff, file)


def _keep(folder: Path, day: str, report: str) -> Path:
    """A second review on one day gets a number, because the first may hold ticks."""
    paths = (folder / f"{name}.md" for name in numbered(day))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == report.encode())
    if not path.exists():
        write_new(path, report)
    return path
