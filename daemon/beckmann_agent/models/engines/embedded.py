"""The language model that runs on this machine."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from beckmann_agent.models.protocol import Completion, ModelUnavailableError, OnText, Prompt
from beckmann_agent.models.records import Records
from beckmann_agent.models.replies import continued
from beckmann_agent.models.running.local import LocalModel


class EmbeddedBackend:
    """`stand_in` writes until `wanted` is ready. `announce` tells the user of that, if it has not yet been said."""

    def __init__(
        self,
        wanted: LocalModel,
        stand_in: LocalModel | None,
        records: Records,
        window: int,
        announce: Callable[[], None],
    ) -> None:
        self._wanted = wanted
        self._stand_in = stand_in
        self._records = records
        self._window = window
        self._announce = announce

    @property
    def name(self) -> str:
        """Of the model that wrote last, here or in the daemon: a reply may outlast the change from one to the other."""
        if self._stand_in is None:
            return self._wanted.stored.name
        return max(self._stand_in, self._wanted, key=lambda model: self._records.last_run(model.key)).stored.name

    def current(self) -> LocalModel:
        return self._stand_in if self._stand_in and not self._wanted.stored.ready() else self._wanted

    def change_over(self) -> None:
        """Tell the user what is due, and let the stand-in's worker go once it is not needed."""
        self._announce()
        if self._stand_in:
            self._stand_in.reap()
            if self.current() is self._wanted:
                self._stand_in.dismiss()

    def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        self.change_over()
        local = self.current()
        local.require()
        written = text = ""

        def hear(piece: str) -> None:
            nonlocal written, text
            written += piece
            if written.strip():  # the opening alone is no reply
                shown, text = len(text), continued(prompt.opening, written).rstrip()
                if on_text and text[shown:]:
                    on_text(text[shown:])

        done = {}
        try:
            done = local.call({"prompt": asdict(prompt), "window": self._window}, hear)
        finally:
            if text:  # also when the caller has read enough
                self._records.note_run(local.key, done.get("device"))
        self._records.note_speed(local.key, "reading", done["tokens_read"], done["reading_seconds"])
        self._records.note_speed(local.key, "writing", done["completion_tokens"] - 1, done["writing_seconds"])
        if not text:
            raise ModelUnavailableError("The model wrote nothing.")
        counts = done["prompt_tokens"], done["completion_tokens"]
        return Completion(text, *counts, done["cut_off"], done["prompt_cut"], done.get("lead"))

    def complete_all(self, prompts: Sequence[Prompt]) -> list[Completion]:
        self.change_over()
        local = self.current()
        local.require()
        done = local.call({"prompts": [*map(asdict, prompts)], "window": self._window})
        self._records.note_run(local.key, done["device"])
        return [
            Completion(continued(prompt.opening, reply.pop("written")).rstrip(), **reply)
            for prompt, reply in zip(prompts, done["replies"], strict=True)
        ]

    def close(self) -> None:
        for local in filter(None, (self._stand_in, self._wanted)):
            local.close()
