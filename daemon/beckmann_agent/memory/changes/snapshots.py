"""A copy of a folder as we found it, kept before our first change to it."""

import shutil
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path

from beckmann_agent.memory import upstream
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.scope import Scope
from beckmann_agent.storage import markup
from beckmann_agent.storage.bounded import RefusedFileError, read_file
from beckmann_agent.storage.files import make_dirs, write_atomic
from beckmann_agent.storage.listing import markdown_files

SNAPSHOTS = "snapshots"
MOST_FILES = 500  # of a larger folder, each is copied just before its own first change
_ONE_BY_ONE = ".one-by-one"


def keep_snapshot(scope: Scope, state_dir: Path, outbox: Outbox, now: datetime | None) -> None:
    """Once per folder. A folder that had nothing in it gets an empty snapshot, and no notice."""
    root, name = scope.root, scope.snapshot_name
    target = state_dir / SNAPSHOTS / name
    if target.is_dir():
        return
    staged = target.with_name(f".{name}.partial")
    shutil.rmtree(staged, ignore_errors=True)
    make_dirs(staged)
    files = list(islice(_writable(scope, state_dir), MOST_FILES + 1))
    if many := len(files) > MOST_FILES:
        files = [scope.hot, scope.weight_history, *(root / name for name in upstream.FILES)]
        write_atomic(staged / _ONE_BY_ONE, "")
    copied = sum(_copy(path, staged / path.relative_to(root)) for path in files)
    staged.replace(target)
    if copied or many:
        place, when = markup.code(str(root)), f" on {now:%Y-%m-%d}" if now else ""
        count = markup.counted(copied, "Markdown file")
        done = (
            f"{place} has over {MOST_FILES} Markdown files. Before its first change to any of them, beckmann copies it"
            if many
            else f"Before changing anything in {place}{when}, beckmann copied its {count}"
        )
        outbox.notice(
            "memory-snapshot",
            f"# A snapshot of your memory folder\n\n{done} to {markup.code(str(target))}.\n\n"
            "`beckmann memory history` lists the changes since, and `beckmann memory undo` takes one back.\n",
        )


def keep_original(scope: Scope, state_dir: Path, path: Path) -> None:
    """Before the first change to a file, in a folder that was too large to be copied whole."""
    target = state_dir / SNAPSHOTS / scope.snapshot_name
    if (target / _ONE_BY_ONE).exists() and path.is_relative_to(scope.root) and path.parent != scope.analyses:
        copy = target / path.relative_to(scope.root)
        if not copy.exists():
            _copy(path, copy)


def _writable(scope: Scope, state_dir: Path) -> Iterator[Path]:
    """Without listing the subfolders that are only read."""
    root, seen = scope.root, set()
    for top, deep in scope.searched_folders.items():
        if top.is_relative_to(root) or (deep and root.is_relative_to(top)):
            for path in markdown_files(top if top.is_relative_to(root) else root, deep=deep):
                is_ours = any(map(path.is_relative_to, (scope.analyses, state_dir)))
                if path not in seen and not is_ours and scope.may_write(path):
                    seen.add(path)
                    yield path


def _copy(path: Path, copy: Path) -> bool:
    try:
        data = read_file(path)
    except (FileNotFoundError, PermissionError, RefusedFileError):
        return False
    write_atomic(copy, data)
    return True
