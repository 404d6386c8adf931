"""A graph that is released in several files, each named graph_Part_N_of_M.json."""

import re
from pathlib import Path

from beckmann_agent.graph.errors import GraphLoadError
from beckmann_agent.storage.markup import shorten

PART_NAME = re.compile(r"(graph_part_)(\d{1,4})(_of_(\d{1,4})\.json)", re.IGNORECASE)
INCOMPLETE = "Install the skill again, or set `graph` to a folder that has all the parts of one release."


def all_names(part: re.Match[str]) -> list[str]:
    """The names of a release's parts in order, spelled like this one."""
    width = len(part[2]) if part[2].startswith("0") else 1
    return [f"{part[1]}{number:0{width}}{part[3]}" for number in range(1, int(part[4]) + 1)]


def parts_in(folder: Path, named: str = "") -> list[Path]:
    """All parts of the release that has the part `named`, or of the newest: an upgrade may leave older ones behind."""
    try:
        found = [part for file in sorted(folder.iterdir()) if (part := PART_NAME.fullmatch(file.name))]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        cause = f"The graph's folder {folder} cannot be read: {error.strerror}."
        raise GraphLoadError(cause, "Check its permissions.") from None
    if not found:
        return []
    wanted = PART_NAME.fullmatch(named) or max(found, key=lambda part: int(part[4]))
    total = int(wanted[4])
    files: dict[int, Path] = {}
    for part in (part for part in found if int(part[4]) == total):
        if int(part[2]) in files or not 1 <= int(part[2]) <= total:
            cause = f"The graph in {folder} has parts 1 to {total}, once each, so {part[0]} is one too many."
            raise GraphLoadError(cause, "Number the parts anew, or move that file away.")
        files[int(part[2])] = folder / part[0]
    if files and (missing := [name for number, name in enumerate(all_names(wanted), 1) if number not in files]):
        cause = f"The graph in {folder} lacks {len(missing)} of its {total} parts: {shorten(', '.join(missing), 300)}."
        raise GraphLoadError(cause, INCOMPLETE)
    return [files[number] for number in sorted(files)]
