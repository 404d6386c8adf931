"""Makes a model ready, once, however many processes want it."""

import errno
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.models.protocol import ModelUnavailableError, OnText
from beckmann_agent.models.running.store import FORMAT, MANIFEST, SETTING, StoredModel, checksum, seal
from beckmann_agent.models.running.wire import Message, PeerGoneError
from beckmann_agent.models.worker.convert import convert
from beckmann_agent.models.worker.fetch import check_room, fetch
from beckmann_agent.storage.files import sync_folder
from beckmann_agent.storage.locks import is_locked, lock_descriptor


def prepare(request: Message, report: OnText) -> bool:
    """Returns whether there was anything to do."""
    model = StoredModel(request["kind"], request["source"], Path(request["folder"]), request["stands_in"])
    try:
        lock = _lock(model, report)
        try:
            if damage := model.damage():
                report(f"{model.name} is damaged, and is made again: {damage}")
            elif model.ready():
                return False
            _build(model, report)
            return True
        finally:
            os.close(lock)
    except (BeckmannError, PeerGoneError):
        raise
    except Exception as error:
        raise _explained(model, error) from None


def _lock(model: StoredModel, report: OnText) -> int:
    try:
        return lock_descriptor(model.workshop, wait=False)
    except BlockingIOError:
        report(f"Waiting for another process that is preparing {model.name}")
        return lock_descriptor(model.workshop, wait=True)


def _source(model: StoredModel, report: OnText) -> Path:
    if earlier := model.earlier:
        if not (damage := earlier.damage()):
            check_room(model, 0, sum(file.stat().st_size for file in earlier.folder.iterdir()))
            return earlier.folder
        report(f"The earlier copy of {model.name} cannot be carried over: {damage}")
    if model.stands_in:
        raise ModelUnavailableError(f"{model.name} is damaged.", "`beckmann run` downloads the model that replaces it.")
    return fetch(model, report)


def _sweep(model: StoredModel) -> None:
    """The first release left pieces of stopped downloads, which nothing can continue."""
    for workshop in model.workshop.parent.glob(".*.work"):
        if workshop == model.workshop or not is_locked(workshop):
            with suppress(OSError):
                for piece in list(workshop.rglob("*.incomplete")):
                    piece.unlink()


def _build(model: StoredModel, report: OnText) -> None:
    staged = model.workshop / "staged"
    for leftover in (staged, model.folder):
        shutil.rmtree(leftover, ignore_errors=True)
    _sweep(model)
    source = _source(model, report)
    report(f"Converting {model.name} for this machine (once)")
    staged.mkdir()
    try:
        details = convert(model.kind, source, staged)
        files = list(staged.iterdir())
        details["sizes"] = {file.name: file.stat().st_size for file in files}
        details["checksums"] = {file.name: checksum(file) for file in files}
        manifest = {"format": FORMAT[model.kind], "source": model.source} | details
        (staged / MANIFEST).write_text(json.dumps(manifest | {"seal": seal(manifest)}))
        for path in (*staged.iterdir(), staged):
            sync_folder(path)
        staged.rename(model.folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    shutil.rmtree(model.workshop / "download", ignore_errors=True)
    report(f"{model.name} is ready")


def _explained(model: StoredModel, error: Exception) -> ModelUnavailableError:
    remedy = f"Check the setting `{SETTING[model.kind]}`, and the network."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
        remedy = "Make room in `cache_dir`, or set it to a folder that you can write."
    elif isinstance(error, KeyError | ValueError):
        remedy = f"Set `{SETTING[model.kind]}` to another model."
    reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0][:200].rstrip(".")
    return ModelUnavailableError(f"{model.source} could not be prepared: {reason or type(error).__name__}.", remedy)
