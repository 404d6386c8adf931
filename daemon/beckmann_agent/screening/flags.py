"""What the last audit found in each file, so that an unchanged file is not scanned again. It holds no text."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from beckmann_agent import __version__
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.stamps import stamp


class Flagged(NamedTuple):
    id: str
    line: int
    kind: str
    detail: str


class SavedFlags:
    def __init__(self, state_dir: Path) -> None:
        self._scanned, self._found = state_dir / "scanned.json", state_dir / "flags.json"

    def current(self) -> list[tuple[str, Flagged]]:
        """Without those of a file that is gone."""
        found = load_record(self._found).get("files", {})
        return [(file, Flagged(*each)) for file, flags in found.items() if Path(file).exists() for each in flags]

    def update(self, scans: Mapping[Path, Callable[[Path], Iterable[Flagged]]]) -> list[tuple[str, Flagged]]:
        known = load_record(self._scanned).get(__version__, {})
        scanned: dict[str, list[Any]] = {}
        for path, scan in scans.items():
            version = [*found] if (found := stamp(path)) and found.settled() else None
            before, flags = known.get(str(path), (None, []))
            scanned[str(path)] = [version, flags if version and version == before else [[*each] for each in scan(path)]]
        flagged = {file: flags for file, (_, flags) in scanned.items() if flags}
        with suppress(OSError):  # the next audit then only takes longer
            save_record(self._scanned, {__version__: scanned})
            save_record(self._found, {"files": flagged} if flagged else {})
        return [(file, Flagged(*each)) for file, flags in flagged.items() for each in flags]
