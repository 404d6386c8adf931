"""What came of asking a model, beside the prose on the page."""

from dataclasses import dataclass, field

from beckmann_agent.errors import BeckmannError
from beckmann_agent.models.protocol import Completion, LanguageModel, OnText, Prompt


@dataclass
class Attempt:
    model: LanguageModel
    failure: str = ""  # why the model gave nothing; it is not asked again
    prompt_cut: bool = False
    no_room: bool = False
    english_only: bool = False  # the question is in a language that the model cannot write
    disputed: str = ""  # the model's quotation of notes that its analysis contradicts
    rejected: list[str] = field(default_factory=list)  # fields that failed verification twice

    def ask(self, prompt: Prompt, on_text: OnText | None = None) -> Completion | None:
        if self.failure:
            return None
        try:
            reply = self.model.complete(prompt, on_text)
        except BeckmannError as error:
            self.failure = error.cause
        else:
            self.prompt_cut |= reply.prompt_cut
            return reply
        return None
