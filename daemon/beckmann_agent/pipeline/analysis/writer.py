"""A model at work on a page, and what the reader must be told of how that went."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from beckmann_agent.errors import BeckmannError
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.tongues import ENGLISH, tongue_of
from beckmann_agent.models.protocol import Completion, LanguageModel, OnText, Prompt
from beckmann_agent.models.replies import writes_only_english
from beckmann_agent.pipeline.analysis.checks import Field
from beckmann_agent.pipeline.analysis.page import Page
from beckmann_agent.pipeline.analysis.wording import plain, prompt_text
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.pipeline.notes.standing import standing_part
from beckmann_agent.storage.markup import shorten

_VERBATIM = re.compile(r"`[^`]+`|(?<![\d.,])\d{2,}(?![\d.,]\d)")
_TRANSLATION = Field("translation", "", sentences=20)


@dataclass
class Writer:
    page: Page
    model: LanguageModel
    background: Background
    failure: str = ""  # why the model gave nothing; it is not asked again
    prompt_cut: bool = False
    no_room: bool = False
    english_only: bool = False  # the question is in a language that the model cannot write
    untranslated: bool = False
    rejected: bool = False  # something that the page needs failed verification twice
    disputed: str = ""  # the model's quotation of notes that its analysis contradicts

    def ask(self, prompt: Prompt, on_text: OnText | None = None) -> Completion | None:
        return next(iter(self.ask_all([prompt], on_text)), None)

    def ask_all(self, prompts: Sequence[Prompt], on_text: OnText | None = None) -> list[Completion]:
        """Empty if the model fails. Only a single reply is streamed."""
        if self.failure or not prompts:
            return []
        try:
            replies = self.model.complete_all(prompts) if prompts[1:] else [self.model.complete(prompts[0], on_text)]
        except BeckmannError as error:
            self.failure = error.cause
            return []
        self.prompt_cut |= any(reply.prompt_cut for reply in replies)
        return replies

    def translated(self, texts: Sequence[str]) -> list[str]:
        """Verified prose in the answer's language, with the same ids and numbers; failing that, as it is."""
        tongue = self.page.dossier.tongue
        foreign = [text for text in texts if tongue_of(text) != tongue] if tongue != ENGLISH else []
        if foreign and writes_only_english(self.model.name):
            self.english_only, foreign = True, []
        replies = self.ask_all([self._to_translate(text) for text in foreign])
        found = {text: said for text, reply in zip(foreign, replies, strict=False) if (said := self._kept(text, reply))}
        self.untranslated |= len(found) < len(foreign)
        self.page.originals |= {said: text for text, said in found.items()}
        return [found.get(text, text) for text in texts]

    def notes(self, standing_budget: int, budget: int) -> str:
        """The background, starting with the part that is the same for every question."""
        count = self.model.count_tokens
        standing, rest = standing_part(self.background, count, standing_budget)
        return f"{standing}\n\n{rest.fit(count, budget - count(standing))[0]}".strip()

    def notices(self) -> Iterator[str]:
        phrase = self.page.dossier.phrase
        if self.failure:
            yield phrase("notice.failed", cause=shorten(plain(self.failure), 200).rstrip("."))
        troubles = {
            "english": self.english_only,
            "untranslated": self.untranslated,
            "window": self.no_room,
            "cut": self.prompt_cut,
            "replaced": self.rejected,
        }
        yield from (phrase(f"notice.{name}") for name, happened in troubles.items() if happened)

    def _to_translate(self, text: str) -> Prompt:
        names = " Leave each name in backticks as it is." * ("`" in text)
        text = re.sub(r"(?<=\b[Tt]he )graph\b", "knowledge graph", text)  # or it comes back as a picture
        user = prompt_text("small_translate", language=self.page.dossier.tongue, text=text, names=names)
        return Prompt("You are a translator.", user, 2 * self.model.count_tokens(text), "", len(sentences(text)))

    def _kept(self, text: str, reply: Completion) -> str:
        said = "".join(self.page.verifier.verify(_TRANSLATION, reply.text).prose) if not reply.cut_off else ""
        is_faithful = {*_VERBATIM.findall(said)} == {*_VERBATIM.findall(text)} and tongue_of(said) != tongue_of(text)
        return said if is_faithful else ""
