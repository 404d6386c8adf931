"""Runs a converted language model."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from tokenizers import Tokenizer

from beckmann_agent.models.protocol import ModelUnavailableError, OnText, Prompt
from beckmann_agent.models.replies import end_of_sentences, loop_start
from beckmann_agent.models.running.store import MANIFEST
from beckmann_agent.models.running.wire import Message
from beckmann_agent.models.worker.form import Form
from beckmann_agent.models.worker.network import Network
from beckmann_agent.models.worker.starts import Starts

_READ_AT_ONCE = 256  # tokens: more gains no speed, and costs memory and the chance to cancel
_DRAFTS = ((6, 7), (3, 3))  # after so many tokens that stood in the text before, so many more are tried


class Generator:
    def __init__(self, folder: Path, *, cancelled: Callable[[], bool]) -> None:
        self._folder = folder
        self._manifest = json.loads((folder / MANIFEST).read_bytes())
        self._cancelled = cancelled
        self._starts = Starts(folder / "starts")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._loaded: Network | None = None

    def handle(self, request: Message, on_text: OnText) -> Message:
        prompt = Prompt(**request["prompt"])
        window = min(request["window"], self._manifest["positions"])
        if self._loaded is None or self._loaded.capacity < window:
            self._loaded = None  # so that two are never in memory
            self._loaded = Network(self._folder, self._manifest["cache"], window)
        network, most = self._loaded, max(1, min(prompt.max_tokens, window // 2))
        form = (
            Form(prompt.schema, self._folder, network.vocabulary_size, self._manifest["ends"])
            if prompt.schema
            else None
        )
        prefix, rest, prompt_cut = self._fit(prompt, window - most)
        restored = prompt.impersonal and self._starts.restore(prefix, network)
        network.begin(prefix + rest, 0 if prompt.impersonal else len(prefix))
        known, times = len(network.tokens), [time.monotonic()]
        stream = self._tokenizer.decode_stream(
            ids=rest[-4:], skip_special_tokens=True
        )  # it holds back half a character
        reply, complete = prompt.opening.rstrip(" "), False
        for token in self._tokens(network, prefix + rest, most, form):
            times.append(time.monotonic())
            text = stream.step(token) or ""
            end = None if form else _end(reply + text, prompt)
            if text := text if end is None else text[: max(0, end - len(reply))]:
                reply += text
                on_text(text)
            if complete := end is not None or token in self._manifest["ends"]:
                break
        if prompt.impersonal and not restored and len(network.tokens) >= len(prefix):
            self._starts.save(prefix, network)
        return {
            "prompt_tokens": len(prefix) + len(rest),
            "completion_tokens": len(times) - 1,
            "cut_off": not complete,
            "prompt_cut": prompt_cut,
            "lead": form and form.lead,
            "tokens_read": len(prefix) + len(rest) - known,
            "reading_seconds": times[:2][-1] - times[0],
            "writing_seconds": times[-1] - times[:2][-1],
            "device": network.device,
        }

    def _tokens(self, network: Network, text: list[int], most: int, form: Form | None) -> Iterator[int]:
        """The likeliest token each time. Reading a few costs little more than one, so guesses are checked too."""
        limit = len(text) + most
        while len(text) < limit and not self._cancelled():
            unread = text[len(network.tokens) :]
            if len(unread) > _READ_AT_ONCE:
                network.read(unread[:_READ_AT_ONCE])
                continue
            forced = form.forced() if form else []
            draft = (forced + _draft(text + forced))[: limit - len(text) - 1]
            for scores, guess in zip(network.read(unread + draft, len(draft) + 1), [*draft, None], strict=True):
                text.append(form.choose(scores) if form else int(scores.argmax()))
                yield text[-1]
                if text[-1] != guess:
                    break
            network.rewind(len(text) - 1)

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


def _draft(text: list[int]) -> list[int]:
    """What followed the last time that the text ran as it does now: answers copy from notes and from the question."""
    for length, count in _DRAFTS:
        tail = text[-length:]
        for start in range(len(text) - length - 1, -1, -1):
            if text[start] == tail[0] and text[start : start + length] == tail:
                return text[start + length : start + length + count]
    return []


def _end(reply: str, prompt: Prompt) -> int | None:
    enough = end_of_sentences(reply, prompt.max_sentences, after=len(prompt.opening))
    return loop_start(reply) if enough is None else enough


def _without_middle(ids: list[int], limit: int) -> list[int]:
    """Instructions and the question stand at the two ends of a text."""
    return ids if len(ids) <= limit else ids[: limit // 2] + ids[len(ids) - (limit - limit // 2) :]
