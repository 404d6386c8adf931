"""The language model that runs on this machine's CPU."""

from dataclasses import asdict

from beckmann_agent.models.protocol import Completion, ModelUnavailableError, OnText, Prompt
from beckmann_agent.models.records import Records
from beckmann_agent.models.replies import continued
from beckmann_agent.models.running.local import LocalModel


class EmbeddedBackend:
    def __init__(self, local: LocalModel, records: Records, window: int) -> None:
        self._local = local
        self._records = records
        self._window = window

    def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        self._local.require()
        written = text = ""

        def hear(piece: str) -> None:
            nonlocal written, text
            written += piece
            if written.strip():  # the opening alone is no reply
                shown, text = len(text), continued(prompt.opening, written).rstrip()
                if on_text and text[shown:]:
                    on_text(text[shown:])

        done = self._local.call({"prompt": asdict(prompt), "window": self._window}, hear)
        self._records.note_speed(self._local.key, "reading", done["tokens_read"], done["reading_seconds"])
        self._records.note_speed(self._local.key, "writing", done["completion_tokens"] - 1, done["writing_seconds"])
        if not text:
            raise ModelUnavailableError("The model wrote nothing.")
        return Completion(text, done["prompt_tokens"], done["completion_tokens"], done["cut_off"], done["prompt_cut"])

    def close(self) -> None:
        self._local.close()
