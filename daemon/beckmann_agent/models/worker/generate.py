"""Runs a converted language model."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ctranslate2
from tokenizers import Tokenizer

from beckmann_agent.models.protocol import ModelUnavailableError, OnText, Prompt
from beckmann_agent.models.replies import end_of_sentences
from beckmann_agent.models.running.cores import usable_cores
from beckmann_agent.models.running.store import MANIFEST
from beckmann_agent.models.running.wire import Message

_MAX_THREADS = 8  # writing is bound by memory bandwidth well before that
_CACHED_TOKENS = 2048  # at 0.4 MB a token for the default model
_REPETITION_PENALTY = 1.1


class Generator:
    def __init__(self, folder: Path, *, cancelled: Callable[[], bool]) -> None:
        self._manifest = json.loads((folder / MANIFEST).read_bytes())
        self._cancelled = cancelled
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._model = ctranslate2.Generator(
            str(folder), compute_type="int8", intra_threads=min(usable_cores(), _MAX_THREADS)
        )
        self._cached: set[tuple[int, ...]] = set()

    def handle(self, request: Message, on_text: OnText) -> Message:
        prompt = Prompt(**request["prompt"])
        window = min(request["window"], self._manifest["positions"])
        reply_tokens = max(1, min(prompt.max_tokens, window // 2))
        prefix, rest, prompt_cut = self._fit(prompt, window - reply_tokens)
        tokens_read = len(rest) + (0 if self._remember(prefix) else len(prefix))
        stream = self._tokenizer.decode_stream(ids=rest[-4:], skip_special_tokens=True)
        times = [time.monotonic()]
        reply = prompt.opening.rstrip(" ")
        complete = False

        def step(token: Any) -> bool:
            nonlocal reply, complete
            times.append(time.monotonic())
            text = stream.step(token.token_id) or ""
            if (end := end_of_sentences(reply + text, prompt.max_sentences, after=len(prompt.opening))) is not None:
                text, complete = text[: max(0, end - len(reply))], True
            if text:
                reply += text
                on_text(text)
            return complete or self._cancelled()

        (result,) = self._model.generate_batch(
            [self._tokenizer.decode_tokens(rest)],
            static_prompt=self._tokenizer.decode_tokens(prefix),
            include_prompt_in_result=False,
            max_length=reply_tokens,
            end_token=self._manifest["ends"],
            return_end_token=True,
            repetition_penalty=_REPETITION_PENALTY,
            callback=step,
        )
        written = result.sequences_ids[0]
        return {
            "prompt_tokens": len(prefix) + len(rest),
            "completion_tokens": len(written),
            "cut_off": not complete and written[-1] not in self._manifest["ends"],
            "prompt_cut": prompt_cut,
            "tokens_read": tokens_read,
            "reading_seconds": times[1] - times[0],
            "writing_seconds": times[-1] - times[1],
        }

    def _ids(self, text: str, *, markers: bool = False) -> list[int]:
        encoding = self._tokenizer.encode(
            text.encode(errors="replace").decode(),
            add_special_tokens=False,
            encode_special_tokens=not markers,
            padding=None,
            truncation=None,
        )
        return list(encoding.ids)

    def _fit(self, prompt: Prompt, room: int) -> tuple[list[int], list[int], bool]:
        """The part that calls share, the rest, and whether some text had to go."""
        head, middle, tail = (self._ids(piece, markers=True) for piece in self._manifest["frame"])
        # A word's token starts with its space, so a space left at the end would derail the reply.
        tail += self._ids(prompt.opening.rstrip(" "))
        system, user = self._ids(prompt.system), self._ids(prompt.user)
        room -= len(head) + len(middle) + len(tail)
        if room < 2:
            raise ModelUnavailableError("The model's window is too small for this prompt.", "Raise `model.window`.")
        kept_system = _without_middle(system, max(room // 2, room - len(user)))
        kept_user = _without_middle(user, room - len(kept_system))
        return head + kept_system + middle, kept_user + tail, len(system) + len(user) > room

    def _remember(self, prefix: list[int]) -> bool:
        """Whether the prefix has been read before. CTranslate2 keeps them all, until the model is loaded anew."""
        if tuple(prefix) in self._cached:
            return True
        if self._cached and sum(map(len, self._cached)) + len(prefix) > _CACHED_TOKENS:
            self._model.unload_model()
            self._model.load_model()
            self._cached.clear()
        self._cached.add(tuple(prefix))
        return False


def _without_middle(ids: list[int], limit: int) -> list[int]:
    """Instructions and the question stand at the two ends of a text."""
    return ids if len(ids) <= limit else ids[: limit // 2] + ids[len(ids) - (limit - limit // 2) :]
