"""What the audit reports. No field ever holds the suspect text, so a finding is safe to print or log."""

from collections.abc import Sequence
from dataclasses import dataclass

from beckmann_agent.screening.scan import fingerprint
from beckmann_agent.storage.markup import code, inline


@dataclass(frozen=True)
class Finding:
    id: str
    kind: str  # injection, hidden-characters, secret, permissions or no-tls
    file: str
    line: int  # from 1; 0 when it is about the whole file
    detail: str
    remedy: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def about_file(kind: str, file: str, detail: str, remedy: str, line: int = 0) -> Finding:
    return Finding(fingerprint(f"{kind} {file} {detail}"), kind, file, line, detail, remedy)


def as_markdown(findings: Sequence[Finding]) -> str:
    if not findings:
        return "No findings."
    lines = [f"- {code(each.id)} {code(each.place)} {inline(each.detail)}. {each.remedy}" for each in findings]
    return "\n".join([*lines, "", "If one is harmless: `beckmann audit clear ID`."])
