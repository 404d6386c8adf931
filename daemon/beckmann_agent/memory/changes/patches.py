"""One write to a file, small enough to keep and exact enough to take back."""

import hashlib
from dataclasses import dataclass

from beckmann_agent.memory.markdown.blocks import shared_start
from beckmann_agent.storage.text import Decoded, decode


@dataclass(frozen=True)
class Patch:
    existed: bool
    encoding: str
    bom: bytes
    offset: int
    removed: str
    added: str
    length: int  # of the text afterwards
    digest: str

    @classmethod
    def between(cls, before: bytes | None, after: bytes | None) -> "Patch":
        old = decode(before) if before else Decoded("")
        new = decode(after).text if after else ""
        if new.startswith(old.text):
            offset, removed, added = len(old.text), "", new[len(old.text) :]
        else:
            old_lines, new_lines = old.text.splitlines(keepends=True), new.splitlines(keepends=True)
            head = shared_start(old_lines, new_lines)
            tail = shared_start(old_lines[head:][::-1], new_lines[head:][::-1])
            offset = sum(map(len, old_lines[:head]))
            removed, added = ("".join(lines[head : len(lines) - tail]) for lines in (old_lines, new_lines))
        return cls(before is not None, old.encoding, old.bom, offset, removed, added, len(new), _digest(new))

    def fits(self, data: bytes | None) -> bool:
        """Whether the file is as this write left it, but for lines appended since."""
        text = decode(data).text if data else ""
        return _digest(text[: self.length]) == self.digest and (self.existed or len(text) == self.length)

    def reverted(self, data: bytes | None) -> bytes | None:
        """The bytes as they were, for a file that the patch fits."""
        text = decode(data).text if data else ""
        before = text[: self.offset] + self.removed + text[self.offset + len(self.added) : self.length]
        appended = text[self.length :]
        if appended and before and not before.endswith(("\n", "\r")) and text[: self.length].endswith("\n"):
            before += "\r\n" if "\r\n" in before else "\n"
        return self.bom + (before + appended).encode(self.encoding, "xmlcharrefreplace") if self.existed else None

    def reverted_in(self, text: str) -> str:
        """For a file edited since: take back the lines that this write changed, where they still stand together."""
        added, removed = (part.replace("\r\n", "\n") for part in (self.added, self.removed))
        at = text.rfind(added) if added.strip() else -1
        if at < 0 or (not self.existed and text != added):
            return text
        return text[:at] + removed + text[at + len(added) :]


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
