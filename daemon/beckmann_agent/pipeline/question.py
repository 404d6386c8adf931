"""A question with its options, checked once for every way in."""

import re
import secrets
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from beckmann_agent.errors import UsageError
from beckmann_agent.outbox.result import Category
from beckmann_agent.storage.files import checked_name

MAX_QUESTION_BYTES = 256 * 1024
_PASTED = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\ufeff]")
YES_WORDS, NO_WORDS = ("yes", "y", "true", "on", "1"), ("no", "n", "false", "off", "0")
Consent = Literal["yes", "no", "later", "reuse"]


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    consent: Consent | None = None
    fresh: bool = False
    project: str | None = None
    persona: str | None = None
    thread: str | None = None
    name: str | None = None  # in the outbox
    category: Category | None = None  # as offered, so that the answer agrees with its offer
    earlier: str = ""  # the exchange that this follows up
    follows: str | None = None  # that exchange's analysis
    near: str | None = None  # the analysis that its offer showed
    rejected: str = ""  # an earlier answer that the user wants replaced
    preface: str = ""  # a line of ours that opens the answer
    patient: bool = False  # a queued question: another rate limit postpones it and writes nothing

    def __post_init__(self) -> None:
        if not re.search(r"[^\s\u200b-\u200f\u2060]", self.text):
            raise UsageError("The question is empty.", "Write the question as plain text.")
        if len(self.text) > MAX_QUESTION_BYTES:
            raise UsageError(f"The question is over {MAX_QUESTION_BYTES // 1024} KiB.", "Shorten it.")
        for what in ("project", "persona", "thread"):
            if (value := getattr(self, what)) is not None:
                checked_name(value, what)


def consent_from(escalate: object) -> Consent | None:
    """Only a clear yes is one: the string "no" is true to Python."""
    return None if escalate in (None, "", "ask") else "yes" if flag(escalate, "escalate") else "no"


def flag(value: object, key: str) -> bool:
    word = str(value).strip().rstrip(".,;!").lower() if isinstance(value, str | int) else ""
    if word not in (*YES_WORDS, *NO_WORDS):
        cause = f"`{key}` is {str(value)[:40]!r}, which is neither yes nor no."
        raise UsageError(cause, f"Write `{key}: yes` or `{key}: no`.")
    return word in YES_WORDS


def clean_text(text: str) -> str:
    """Without what comes along when text is pasted from a terminal or a web page, and without lone surrogates."""
    return _PASTED.sub("", text.encode(errors="replace").decode()).replace("\xa0", " ").strip()


def new_id() -> str:
    return f"q-{secrets.token_hex(6)}"


def derived_id(*parts: object) -> str:
    """The same id whenever the same thing is met again, which is what makes work safe to repeat after a crash."""
    return f"q-{sha256(ascii(parts).encode()).hexdigest()[:12]}"
