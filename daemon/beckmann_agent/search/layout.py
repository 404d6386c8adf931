"""What ranking knows of each passage, packed per file so that a process loads a large folder in milliseconds."""

import hashlib
from datetime import date

import numpy as np
from numpy.typing import NDArray

from beckmann_agent.language.words import key

# Stored: a change here needs a migration that empties `files` and `passages`.
ROW = np.dtype(
    [
        ("id", "<i8"),  # its row in `passages`
        ("key", "<i8"),  # digest of all that the row comes from
        ("section", "<i8"),  # digest of its file and headings
        ("sighting", "<i8"),  # its key in `Sightings`; 0 if it needs none
        ("project", "<i8"),  # 0 for none
        ("line", "<i4"),
        ("day", "<i4"),  # when it was said, as `date.toordinal`
        ("about", "<i4"),  # the day that its opening or heading names, or 0
        ("dated", "?"),  # False if `day` is only when it was first seen
        ("secondhand", "?"),
        ("superseded", "?"),
        ("digest", "<i8"),  # digest of its text, which finds its vector
        ("piece", "<i4"),  # from 0; a long entry has a row for each
        ("length", "<i4"),  # in terms
        ("asks", "?"),  # it ends in a question, which the next passage may answer
    ]
)
NO_VECTOR = 0  # as a digest
Flags = NDArray[np.bool_]
Layout = NDArray[np.void]
Scores = NDArray[np.float32]
Numbers = NDArray[np.int64]


def unpack(blob: bytes) -> Layout:
    """Raises ValueError for a hole or noise in the blob, which would otherwise only make passages vanish."""
    rows = np.frombuffer(blob, dtype=ROW)
    if len(rows) and not 0 < rows["day"].min() <= rows["day"].max() <= date.max.toordinal():
        raise ValueError("a layout is garbled")
    return rows


def digest(content: str | bytes) -> int:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "little", signed=True)


def project_digest(project: str | None) -> int:
    return digest(key(project)) if project else 0


class Lookup:
    """Finds many keys at once in an unsorted array."""

    def __init__(self, keys: Numbers) -> None:
        self._order = np.argsort(keys, kind="stable")
        self._sorted = keys[self._order]

    def positions(self, wanted: Numbers) -> Numbers:
        """Where each one is; -1 for those that are absent."""
        if not len(self._sorted):
            return np.full(len(wanted), -1)
        slots = np.minimum(np.searchsorted(self._sorted, wanted), len(self._sorted) - 1)
        return np.where(self._sorted[slots] == wanted, self._order[slots], -1)
