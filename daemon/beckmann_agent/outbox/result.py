"""What a question comes to."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Route = Literal["memory", "offer", "graph", "standard"]
Category = Literal["open-science", "paradox", "forecast", "strategic", "ai-safety", "epistemological", "none"]
Confidence = Literal["high", "medium", "low"]
Coverage = Literal["subject", "method", "none"]
Basis = Literal["notes", "general", "unknown"]
Reason = Literal[
    "no-trigger", "declined", "later", "graph-missing", "graph-load-failure", "rate-limited", "no-coverage"
]
_FOOT = re.compile(r"^(?:\*\*From (?:memory|your messages)\*\*|No source:|\*Written by )", re.MULTILINE)


@dataclass(frozen=True)
class Result:
    id: str
    question: str
    route: Route
    category: Category
    confidence: Confidence
    answer: str
    reason: Reason | None = None
    nodes: list[str] = field(default_factory=list)
    path: list[list[str]] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    model: str = "none"
    analysis: str | None = None  # the `BKM-…` id that was filed or reused
    project: str | None = None
    persona: str | None = None
    thread: str | None = None
    created: str = ""
    name: str | None = None  # in the outbox, for `reply` and `show`
    basis: Basis | None = None  # of a standard answer
    coverage: Coverage | None = None  # when the graph was consulted; of an offer, what to expect

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def reply_in(answer: str) -> str:
    """What stands above a standard answer's sources."""
    return _FOOT.split(answer)[0]
