"""A model at work on a page, and what the reader must be told of how that went."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from beckmann_agent.errors import BeckmannError
from beckmann_agent.models.protocol import Completion, LanguageModel, OnText, Prompt
from beckmann_agent.pipeline.analysis.page import Page
from beckmann_agent.pipeline.analysis.wording import listed, phrase, plain
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.pipeline.notes.standing import standing_part
from beckmann_agent.storage.markup import shorten


@dataclass
class Writer:
    page: Page
    model: LanguageModel
    background: Background
    failure: str = ""  # why the model gave nothing; it is not asked again
    prompt_cut: bool = False
    no_room: bool = False
    english_only: bool = False  # the question is in a language that the model cannot write
    untranslated: bool = False  # the account is shown in the graph's language
    disputed: str = ""  # the model's quotation of notes that its analysis contradicts
    rejected: list[str] = field(default_factory=list)  # fields that failed verification twice

    def ask(self, prompt: Prompt, on_text: OnText | None = None) -> Completion | None:
        if self.failure:
            return None
        try:
            reply = self.model.complete(prompt, on_text)
        except BeckmannError as error:
            self.failure = error.cause
            return None
        self.prompt_cut |= reply.prompt_cut
        return reply

    def notes(self, standing_budget: int, budget: int) -> str:
        """The background, starting with the part that is the same for every question."""
        count = self.model.count_tokens
        standing, rest = standing_part(self.background, count, standing_budget)
        return f"{standing}\n\n{rest.fit(count, budget - count(standing))[0]}".strip()

    def notices(self) -> Iterator[str]:
        wrote = any(self.page.prose.values())
        if self.failure:
            failed = phrase("notice.failed", cause=shorten(plain(self.failure), 200).rstrip("."))
            yield f"{failed} {phrase('notice.unfinished')}" if wrote else failed
        troubles = {
            "english": self.english_only and wrote,
            "untranslated": self.untranslated,
            "window": self.no_room,
            "cut": self.prompt_cut,
        }
        yield from (phrase(f"notice.{name}") for name, happened in troubles.items() if happened)
        if parts := [phrase(f"part.{name}") for name in dict.fromkeys(self.rejected)]:
            yield phrase("notice.replaced", parts=listed(parts))
