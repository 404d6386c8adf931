"""The gate in front of prompts and promotion: what is suspect stays out until the user clears it."""

import hashlib
import re

from beckmann_agent.screening.scan import Flag, scan
from beckmann_agent.settings import Settings
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import UndecodableError, read_text

_CLEARED_LINE = re.compile(r"^[-*+] ([0-9a-f]{12}(?: [0-9a-f]{12})*)\b", re.MULTILINE)
_MOST_CACHED = 4096


class Screen:
    def __init__(self, settings: Settings) -> None:
        self.cleared_file = settings.workspace_dir / "CLEARED.md"
        self._cleared: tuple[Stamp | None, frozenset[str]] = (None, frozenset())
        self._scans: dict[bytes, list[Flag]] = {}

    def flagged(self, text: str) -> bool:
        """Whether the text holds an injected instruction, hidden characters or a secret, and is not cleared."""
        key = hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()
        found = self._scans.get(key)
        if found is None:
            if len(self._scans) >= _MOST_CACHED:
                self._scans = {}
            found = self._scans[key] = scan(text)
        return bool(found) and not self.cleared().issuperset(flag.id for flag in found)

    def cleared(self) -> frozenset[str]:
        """The ids that start the bullets of CLEARED.md."""
        try:
            if (current := stamp(self.cleared_file)) != self._cleared[0]:
                lines = _CLEARED_LINE.findall(read_text(self.cleared_file))
                self._cleared = (current, frozenset(" ".join(lines).split()))
        except (OSError, UndecodableError):
            return frozenset()
        return self._cleared[1]
