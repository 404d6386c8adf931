"""The change from the former default language model to the present one, and the folders that are left unused."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from beckmann_agent.models.profile import local_models, stand_in
from beckmann_agent.models.running.local import tell
from beckmann_agent.models.running.store import DEFAULTS, amount, locate
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import write_new
from beckmann_agent.storage.locks import is_locked
from beckmann_agent.storage.markup import fenced
from beckmann_agent.storage.templates import fill

Notice = Callable[[str, str], object]  # puts a name and its Markdown in the outbox


def announce(settings: Settings, notice: Notice) -> None:
    """Say once that the default model will change, and once that it has."""
    new = locate("language", "", settings.cache_dir)
    coming, changed = (settings.state_dir / "told" / name for name in ("new-default-model", "new-model-ready"))
    if old := stand_in(settings):
        size = amount(new.download_size)
        page = fill("models/templates/new-default.md", new=new.name, old=old.name, size=size, source=old.source)
        _once(coming, page, notice)
        return
    due = coming.exists() and not changed.exists() and new in local_models(settings) and new.ready()
    if due and (unused := unused_folders(settings)):
        size, command = removal(unused)
        page = fill("models/templates/changed-over.md", new=new.name, size=size, command=fenced(command, "sh"))
        _once(changed, page, notice)


def unused_folders(settings: Settings) -> list[Path]:
    """The default encoders always count as used, because a flag or another shell may switch them on."""
    encoders = [locate(kind, "", settings.cache_dir) for kind in DEFAULTS if kind != "language"]
    models = [*local_models(settings), *encoders, *filter(None, [stand_in(settings)])]
    models += [model.earlier for model in models if model.earlier and not model.ready()]
    used = {folder for model in models for folder in (model.folder, model.workshop)}
    root = settings.cache_dir / "models"
    ours = {*root.glob("*-????????-v[0-9]"), *root.glob(".*-????????-v[0-9].work")}
    return sorted(folder for folder in ours - used if _size(folder) and not is_locked(folder))


def removal(folders: list[Path]) -> tuple[str, str]:
    """The space that they take, and the command that frees it."""
    return amount(sum(map(_size, folders))), shlex.join(["rm", "-r", *map(str, folders)])


def _size(folder: Path) -> int:
    with suppress(OSError):
        return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())
    return 0


def _once(mark: Path, page: str, notice: Notice) -> None:
    with suppress(OSError):  # another process was first, or the next call tries again
        if not mark.exists():
            write_new(mark, "")
            try:
                notice(mark.name, page)
            except OSError:
                mark.unlink()
                raise
            tell(page)
