"""The two ways to change a shared file's bytes, and how each is finished after a crash.

Under a lease the file is rewritten in place, behind a redo file. While someone keeps it open, a new file is swapped
in, and the old one stays under a hidden name until that writer has gone; what it writes there is carried over.
"""

import hashlib
import json
import operator
import os
import stat
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from beckmann_agent.storage.bounded import MOST_BYTES, open_descriptor, read_file
from beckmann_agent.storage.files import TEMPORARY_PREFIX, write_atomic, write_new
from beckmann_agent.storage.shared import leases

PREFIX = ".beckmann-shared-"
OPENING_TIME = 0.5  # seconds for an `open` that had found the old file before the swap
_MOST_SIDE_BYTES = 4 * MOST_BYTES  # a redo file holds the old bytes and the new
UNKNOWN_WRITER_TIME = 86400  # how long an old file must lie unchanged where leases cannot tell of writers


def read_all(descriptor: int) -> bytes:
    data = b""
    while chunk := os.pread(descriptor, max(1 << 16, os.fstat(descriptor).st_size), len(data)):
        data += chunk
    return data


def append(path: Path, data: bytes) -> None:
    """Append through a descriptor of its own, where no lease is held."""
    descriptor = open_descriptor(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    try:
        append_to(descriptor, data)
    finally:
        os.close(descriptor)


def append_to(descriptor: int, data: bytes) -> None:
    """All of it or, on a full disk, none."""
    size, written = os.lseek(descriptor, 0, os.SEEK_END), 0
    try:
        while written < len(data):
            written += os.write(descriptor, data[written:])
    except OSError:
        if written and os.fstat(descriptor).st_size == size + written:
            os.ftruncate(descriptor, size)
        raise
    os.fsync(descriptor)


def in_place(path: Path, descriptor: int, old: bytes, new: bytes) -> None:
    """The new bytes are padded to the old length, so that the file reads well even before it is cut to size."""
    redo = redo_file(path)
    write_atomic(redo, b"1 %d\n" % len(old) + old + new)
    try:
        _write_at_start(descriptor, _padded(new, old))
    except OSError:
        _write_at_start(descriptor, old)
        os.ftruncate(descriptor, len(old))
        redo.unlink()
        raise
    os.ftruncate(descriptor, len(new))
    os.fsync(descriptor)
    redo.unlink()


def swap(path: Path, old: bytes, new: bytes, status: os.stat_result) -> bool:
    """False if this file system can neither swap nor link, and nothing was changed."""
    kept = _side_file(path, f"{time.time_ns()}.old")
    write_new(kept, new)
    kept.chmod(stat.S_IMODE(status.st_mode))
    with suppress(OSError):
        os.chown(kept, status.st_uid, status.st_gid)
    _save_note(kept, {"version": 1, "name": path.name, "staged": kept.stat().st_ino} | _summary(old))
    if leases.exchange(kept, path):
        return True
    staged = kept.replace(kept.with_suffix(".new"))
    try:
        os.link(path, kept)
    except OSError:
        staged.unlink()
        kept.with_suffix(".json").unlink()
        return False
    staged.replace(path)
    return True


def unfinished(folder: Path) -> list[str]:
    """The names of our side files here."""
    try:
        return sorted(name for name in os.listdir(folder) if name.startswith((PREFIX, TEMPORARY_PREFIX)))  # noqa: PTH208 - much quicker
    except OSError:
        return []


def sweep(folder: Path, names: list[str], older_than: float) -> None:
    """Remove the half-written files that a killed process has left."""
    for name in names:
        with suppress(OSError):
            if name.startswith(TEMPORARY_PREFIX) and time.time() - (folder / name).lstat().st_mtime > older_than:
                (folder / name).unlink()


def side_files(path: Path, names: Iterable[str]) -> list[str]:
    prefix = _side_file(path, "").name
    return [name for name in names if name.startswith(prefix)]


def mended(path: Path, current: bytes) -> bytes:
    """The bytes that an interrupted rewrite was to leave, with whatever has been appended since."""
    try:
        head, _, body = read_file(redo_file(path), _MOST_SIDE_BYTES).partition(b"\n")
    except FileNotFoundError:
        return current
    length = int(head.split()[1])
    old, new = body[:length], body[length:]
    padded = _padded(new, old)
    if current.startswith(old):
        return current
    done = sum(takewhile(bool, map(operator.eq, current, padded)))
    if current[done : len(old)] != old[done:] or len(current) < len(old):
        return current  # it was finished, or someone has saved the file since
    return new + current[max(done, len(old)) :]


def redo_file(path: Path) -> Path:
    return _side_file(path, "redo")


def drain(path: Path, names: list[str], *, scrub: bool = False) -> None:
    """Carry over what was written to swapped-out files. `scrub` then blanks what they hold, for `forget`."""
    for stem in dict.fromkeys(name.rpartition(".")[0] for name in names if name.endswith((".old", ".new", ".json"))):
        kept = path.with_name(stem + ".old")
        try:
            note = json.loads(read_file(kept.with_suffix(".json"), _MOST_SIDE_BYTES))
            inode = kept.stat().st_ino
            swapped = inode != note["staged"] and not (path.exists() and inode == path.stat().st_ino)
        except FileNotFoundError:
            swapped = False
        if not swapped or _drain_one(path, kept, note, scrub):
            for suffix in (".old", ".new", ".json"):
                kept.with_suffix(suffix).unlink(missing_ok=True)


def _drain_one(path: Path, kept: Path, note: dict[str, Any], scrub: bool) -> bool:
    """True when nothing more can arrive."""
    writers = leases.has_writers(kept)
    age = time.time() - int(kept.name.split(".")[-2]) / 1e9
    idle = time.time() - kept.stat().st_mtime
    finished = age > OPENING_TIME if writers is False else writers is None and min(age, idle) > UNKNOWN_WRITER_TIME
    data = read_file(kept, _MOST_SIDE_BYTES)
    live = read_file(path, _MOST_SIDE_BYTES) if path.exists() else b""
    if "carrying" in note:  # we died between noting a carry and noting its end
        size, length, summary = note.pop("carrying")
        if _news(data[: summary["length"]], note)[:length] in live[size:]:
            note |= summary
        _save_note(kept, note)
    if writers is not False:
        data = data[: max(note["length"], _whole_lines(data))]
    if (news := _news(data, note)) and (writers is not True or _extends(data, note)) and (live or age > OPENING_TIME):
        _save_note(kept, note | {"carrying": [len(live), len(news), _summary(data)]})
        starts_line = not _extends(data, note) or _whole_lines(data[: note["length"]]) == note["length"]
        append(path, (b"\n" if starts_line and _whole_lines(live) < len(live) and b"\0" not in live else b"") + news)
        note |= _summary(data)
        _save_note(kept, note)
    if scrub and not finished and _extends(data, note):
        blank = b"\n".rjust(note["length"]) if note["length"] else b""
        with kept.open("r+b") as file:
            file.write(blank)
        _save_note(kept, note | _summary(blank))
    return finished


def _news(data: bytes, note: dict[str, Any]) -> bytes:
    """The tail of a file that grew; the new lines of one that was saved whole."""
    if _extends(data, note):
        return data[note["length"] :]
    known = Counter(note["lines"])
    fresh = []
    for line in _lines(data):
        known[_digest(line)] -= 1
        if known[_digest(line)] < 0:
            fresh.append(line)
    return b"".join(fresh)


def _extends(data: bytes, note: dict[str, Any]) -> bool:
    return bool(_digest(data[: note["length"]]) == note["digest"])


def _summary(data: bytes) -> dict[str, Any]:
    return {"length": len(data), "digest": _digest(data), "lines": [_digest(line) for line in _lines(data)]}


def _line_end(data: bytes) -> bytes:
    if b"\0" not in data:
        return b"\n"
    return b"\n\0" if data[1::2].count(0) > data[::2].count(0) else b"\0\n"


def _lines(data: bytes) -> list[bytes]:
    end = _line_end(data)
    *whole, last = data.split(end)
    return [line + end for line in whole] + ([last] if last else [])


def _whole_lines(data: bytes) -> int:
    end = _line_end(data)
    return data.rfind(end) + len(end) if end in data else 0


def _padded(new: bytes, old: bytes) -> bytes:
    end = _line_end(old)
    missing = (len(old) - len(new)) // len(end)
    return new + end.replace(b"\n", b" ") * (missing - 1) + end if missing > 0 else new


def _write_at_start(descriptor: int, data: bytes) -> None:
    written = 0
    while written < len(data):
        written += os.pwrite(descriptor, data[written:], written)


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def _side_file(path: Path, suffix: str) -> Path:
    return path.with_name(f"{PREFIX}{_digest(os.fsencode(path.name))}.{suffix}")


def _save_note(kept: Path, note: dict[str, Any]) -> None:
    write_atomic(kept.with_suffix(".json"), json.dumps(note))
