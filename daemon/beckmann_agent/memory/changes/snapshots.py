"""A copy of a folder as we found it, kept before our first change to it."""

import shutil
from datetime import datetime
from pathlib import Path

from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.scope import Scope
from beckmann_agent.storage import markup
from beckmann_agent.storage.bounded import RefusedFileError, read_file
from beckmann_agent.storage.files import make_dirs, write_atomic
from beckmann_agent.storage.listing import markdown_files

SNAPSHOTS = "snapshots"


def keep_snapshot(scope: Scope, state_dir: Path, outbox: Outbox, now: datetime | None) -> None:
    """Once per folder. A folder that had nothing in it gets an empty snapshot, and no notice."""
    root, name = scope.root, scope.snapshot_name
    target = state_dir / SNAPSHOTS / name
    if target.is_dir():
        return
    staged = target.with_name(f".{name}.partial")
    shutil.rmtree(staged, ignore_errors=True)
    make_dirs(staged)
    copied = 0
    for path in markdown_files(root):
        if scope.may_write(path) and not any(map(path.is_relative_to, (scope.analyses, state_dir))):  # those are ours
            try:
                data = read_file(path)
            except (FileNotFoundError, PermissionError, RefusedFileError):
                continue
            write_atomic(staged / path.relative_to(root), data)
            copied += 1
    staged.replace(target)
    if copied:
        outbox.notice(
            "memory-snapshot",
            f"# A snapshot of your memory folder\n\nBefore changing anything in {markup.code(str(root))}"
            f"{f' on {now:%Y-%m-%d}' if now else ''}, beckmann copied its {markup.counted(copied, 'Markdown file')} to "
            f"{markup.code(str(target))}.\n\n`beckmann memory history` lists the changes since, and "
            "`beckmann memory undo` takes one back.\n",
        )
