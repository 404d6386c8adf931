"""Change files that people and other agents edit too, keeping encoding, line ends, mode and symlinks."""

import errno
import fcntl
import os
import re
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage.bounded import MOST_BYTES, open_descriptor, read_file
from beckmann_agent.storage.files import write_new, writing
from beckmann_agent.storage.locks import folder_lock
from beckmann_agent.storage.shared import leases, rewriting
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import Decoded, UndecodableError, decode, naming

LEASE_PATIENCE = 0.2  # seconds; outlasts a reader or a save, so that only a file kept open is swapped
APPEND_PATIENCE = 0.02
SAVE_TIME = 0.5  # how long a file may be missing while an editor saves it by renaming
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")

# Given the present bytes, or None for a missing file; returns the new bytes, or None for no file.
BytesChange = Callable[[bytes | None], bytes | None]


def edit_text(path: Path, change: Callable[[str], str]) -> bool:
    """Apply `change` to the file's text (`\\n` line ends, "" if missing), and say whether it changed anything.

    `change` runs again, with other openers held back, if the file is saved meanwhile: keep it quick and pure.
    """
    finish(path)
    first = read_bytes(path)
    with naming(path):
        result = with_text(first, change)
    return result != first and edit_bytes(path, lambda data: result if data == first else with_text(data, change))


def append_text(path: Path, text: str, *, header: str = "") -> None:
    """Add whole lines at the end. `header` starts a new or empty file. The cost does not grow with the file."""
    text = text.removesuffix("\n") + "\n"
    real = _real(path)
    with _turn(real):
        _finish(real, thorough=False)
        style = _styles.get(real)
        if style is None or style.stamp != stamp(real) or not (text.isascii() or style.encoding.startswith("utf")):
            edit_bytes(real, lambda data: with_text(data, lambda old: _ended(old or header) + text), APPEND_PATIENCE)
            _remember_style(real)
            return
        data = text.replace("\n", style.line_end).encode(style.encoding, "xmlcharrefreplace")
        rewriting.append(real, data)
        if (after := stamp(real)) and after.size == style.stamp.size + len(data):
            _styles[real] = style._replace(stamp=after)


def with_text(data: bytes | None, change: Callable[[str], str], line_end: str = "\n") -> bytes | None:
    """The bytes after a change to their text. Lines that stay keep their own ends; `line_end` is for a new file."""
    decoded = decode(data) if data else Decoded("")
    before = decoded.text.replace("\r\n", "\n").replace("\r", "\n")
    after = change(before)
    if after == before:
        return data
    text = _with_line_ends(after, decoded.text, line_end)
    if decoded.encoding.startswith("utf"):
        return decoded.bom + text.encode(decoded.encoding, "replace")
    if decoded.encode(decoded.text) == data:  # some code pages have two codes for one character
        for wording in (text, _new_lines_in_ascii(text, decoded.text)):
            result = wording.encode(decoded.encoding, "xmlcharrefreplace")  # Markdown reads `&#20013;` as the character
            with suppress(UndecodableError):
                if decode(result).text == result.decode(decoded.encoding):
                    return result
    raise UndecodableError(f"The file is in {decoded.encoding}, and would no longer read the same after this change.")


def _new_lines_in_ascii(text: str, original: str) -> str:
    """One foreign name can make a short file look like another code page. Lines in ASCII cannot."""
    known = set(original.splitlines())
    return "".join(
        line if line.rstrip("\r\n") in known else line.encode("ascii", "xmlcharrefreplace").decode()
        for line in text.splitlines(keepends=True)
    )


def edit_bytes(path: Path, change: BytesChange, patience: float = LEASE_PATIENCE) -> bool:
    """`change` runs while every other `open` of the file waits, this process's too: it must not open the file."""
    real = _real(path)
    with _turn(real):
        _finish(real, thorough=False)
        for _ in range(50):
            if (changed := _attempt(real, change, patience)) is not None:
                return changed
    raise BeckmannError(f"{path} is being saved again and again, and was left alone.", "Try again in a moment.")


def read_bytes(path: Path, limit: int = MOST_BYTES) -> bytes | None:
    """None for a missing file, after giving an editor that has renamed it the time to finish."""
    deadline = time.monotonic() + SAVE_TIME
    while True:
        try:
            return read_file(path, limit)
        except FileNotFoundError:
            if not being_saved(path) or time.monotonic() > deadline:
                with suppress(FileNotFoundError):
                    return read_file(path, limit)
                return None
        time.sleep(0.005)


def being_saved(path: Path) -> bool:
    """Whether an editor has just renamed the file to its backup name."""
    backup = stamp(path.with_name(path.name + "~"))
    return backup is not None and time.time_ns() - backup.changed < 10e9


def finish(path: Path, *, scrub: bool = False) -> None:
    """Complete an interrupted rewrite, and carry over what a writer has added to a swapped-out copy."""
    real = _real(path)
    if rewriting.side_files(real, rewriting.unfinished(real.parent)):
        with _turn(real):
            _finish(real, thorough=True, scrub=scrub)


def finish_folder(folder: Path, *, scrub: bool = False) -> None:
    """`finish` for every file in a folder; one listing when there is nothing to do."""
    names = rewriting.unfinished(folder)
    rewriting.sweep(folder, names, older_than=5 if scrub else 60)
    if any(name.startswith(rewriting.PREFIX) for name in names):
        for path in list(folder.iterdir()):
            if rewriting.side_files(path, names):
                finish(path, scrub=scrub)


def _finish(real: Path, *, thorough: bool, scrub: bool = False) -> None:
    if (redo := rewriting.redo_file(real)).exists():
        while _attempt(real, lambda data: data and rewriting.mended(real, data), LEASE_PATIENCE) is None:
            time.sleep(0.005)
        redo.unlink(missing_ok=True)
    if thorough:
        rewriting.drain(real, rewriting.side_files(real, rewriting.unfinished(real.parent)), scrub=scrub)


def _attempt(path: Path, change: BytesChange, patience: float) -> bool | None:
    """Whether the file changed; None if someone else got in between."""
    seen = read_bytes(path)
    if seen is None:
        return _create(path, change(None))
    try:
        descriptor = open_descriptor(path, os.O_RDWR)
    except FileNotFoundError:
        return None
    try:
        leased = leases.take_lease(descriptor, patience)
        old, status, named = rewriting.read_all(descriptor), os.fstat(descriptor), stamp(path)
        if named is None or named.inode != status.st_ino or not (leased or old.startswith(seen)):
            return None
        new = change(old)
        if new == old:
            return False
        if new is None and leased and not path.is_symlink():
            path.unlink()
            return True
        _write(path, descriptor, leased, old, new or b"")
        named = stamp(path)
        return None if leased and (named is None or named.inode != status.st_ino) else True
    finally:
        leases.release_lease(descriptor)
        os.close(descriptor)


def _write(path: Path, descriptor: int, leased: bool, old: bytes, new: bytes) -> None:
    if new.startswith(old):
        fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)
        rewriting.append_to(descriptor, new[len(old) :])
    elif leased or not rewriting.swap(path, old, new, os.fstat(descriptor)):
        rewriting.in_place(path, descriptor, old, new)
    else:
        _finish(path, thorough=True)


def _create(path: Path, content: bytes | None) -> bool | None:
    if content is None:
        return False
    try:
        write_new(path, content)
    except FileExistsError:
        return None
    return True


class _Style(NamedTuple):
    stamp: Stamp
    encoding: str
    line_end: str


_styles: dict[Path, _Style] = {}


def _remember_style(real: Path) -> None:
    before = stamp(real)
    with suppress(UndecodableError, OSError):
        decoded = decode(read_file(real))
        if before and before == stamp(real) and decoded.text.endswith(("\n", "\r")):
            if len(_styles) > 256:
                _styles.clear()
            _styles[real] = _Style(before, decoded.encoding, usual_line_end(decoded.text))


@contextmanager
def _turn(real: Path) -> Iterator[None]:
    """Our own threads and processes take turns, which keeps the side files of a folder consistent."""
    try:
        with folder_lock(real.parent), naming(real), writing(real):
            yield
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        raise BeckmannError(f"{real} cannot be written: {error.strerror}.", "Check its permissions.") from error


def _real(path: Path) -> Path:
    """A link to a device stays as it is named, so that its refusal names it and no lock is taken in /dev."""
    real = Path(os.path.realpath(path))
    return path if real != path and real.exists() and not real.is_file() else real


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def usual_line_end(text: str, default: str = "\n") -> str:
    both = text.count("\r\n")
    counts = Counter({"\r\n": both, "\n": text.count("\n") - both, "\r": text.count("\r") - both})
    return counts.most_common(1)[0][0] if counts.total() else default


def _with_line_ends(text: str, original: str, default: str) -> str:
    usual = usual_line_end(original, default)
    if not re.search(r"[\r\n]", original.replace(usual, "")):
        return text.replace("\n", usual)
    old = [(line, end) for line, end in _LINE.findall(original) if end]
    *lines, last = text.split("\n")
    shared = 0  # the common tail is matched from the back, so that equal lines further up cannot take its ends
    while shared < min(len(old), len(lines)) and old[-1 - shared][0] == lines[-1 - shared]:
        shared += 1
    ends: dict[str, deque[str]] = defaultdict(deque)
    for line, end in old[: len(old) - shared]:
        ends[line].append(end)
    head = [line + (ends[line].popleft() if ends[line] else usual) for line in lines[: len(lines) - shared]]
    return "".join(head + [line + end for line, end in old[len(old) - shared :]]) + last
