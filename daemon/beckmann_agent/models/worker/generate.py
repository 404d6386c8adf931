"""Runs a converted language model."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from tokenizers import Tokenizer

from beckmann_agent.models.protocol import ModelUnavailableError, OnText, Prompt
from beckmann_agent.models.running.store import MANIFEST
from beckmann_agent.models.running.wire import Message
from beckmann_agent.models.worker.branches import Branches
from beckmann_agent.models.worker.form import Form
from beckmann_agent.models.worker.network import READ_AT_ONCE, Network, shared_start
from beckmann_agent.models.worker.reply import Reply
from beckmann_agent.models.worker.starts import Starts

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
        """A request has one `prompt`, whose reply is streamed, or several `prompts`, whose replies come at the end."""
        window = min(request["window"], self._manifest["positions"])
        if self._loaded is None or self._loaded.capacity < window:
            self._loaded = None  # so that two are never in memory
            self._loaded = Network(self._folder, self._manifest["cache"], window)
        if "prompt" in request:
            return self._alone(self._loaded, self._reply(request["prompt"], window), on_text)
        replies = [self._reply(each, window) for each in request["prompts"]]
        self._together(self._loaded, replies)
        return {"replies": [reply.record() for reply in replies], "device": self._loaded.device}

    def _reply(self, fields: Message, window: int) -> Reply:
        prompt = Prompt(**fields)
        most = max(1, min(prompt.max_tokens, window // 2))
        return Reply(prompt, most, *self._fit(prompt, window - most), self._tokenizer, self._manifest["ends"])

    def _alone(self, network: Network, reply: Reply, on_text: OnText) -> Message:
        schema = reply.prompt.schema
        form = Form(schema, self._folder, network.vocabulary_size, self._manifest["ends"]) if schema else None
        with self._begun(network, reply, reply.read):
            known, times = len(network.tokens), [time.monotonic()]
            for token in self._tokens(network, [*reply.read], reply.most, form):
                times.append(time.monotonic())
                if text := reply.add(token):
                    on_text(text)
                if reply.complete:
                    break
        return reply.record() | {
            "lead": form and form.lead,
            "tokens_read": len(reply.read) - known,
            "reading_seconds": times[:2][-1] - times[0],
            "writing_seconds": times[-1] - times[:2][-1],
            "device": network.device,
        }

    def _together(self, network: Network, replies: Sequence[Reply]) -> None:
        first = replies[0]
        trunk = first.read[: min(shared_start(first.read, reply.read[:-1]) for reply in replies)]
        needed = len(trunk) + sum(len(reply.read) - len(trunk) + reply.most for reply in replies)
        if not network.can_branch or needed > network.capacity:
            for reply in replies:
                self._alone(network, reply, lambda _: None)
            return
        with self._begun(network, first, trunk):
            while (unread := trunk[len(network.tokens) :]) and not self._cancelled():
                network.read(unread[:READ_AT_ONCE])
        with closing(Branches(network, len(replies))) as branches:
            branches.read([(at, token) for at, reply in enumerate(replies) for token in reply.read[len(trunk) : -1]])
            latest = {at: reply.read[-1] for at, reply in enumerate(replies)}
            while latest and not self._cancelled():
                latest = branches.step(latest)
                for at, token in latest.items():
                    replies[at].add(token)
                latest = {at: token for at, token in latest.items() if replies[at].goes_on}

    @contextmanager
    def _begun(self, network: Network, reply: Reply, tokens: list[int]) -> Iterator[None]:
        """Takes up what was read of `tokens` before, and afterwards keeps impersonal instructions on disk."""
        prefix = reply.prefix
        to_keep = reply.prompt.impersonal and len(tokens) >= len(prefix)
        restored = to_keep and self._starts.restore(prefix, network)
        network.begin(tokens, 0 if to_keep else len(prefix))
        yield
        if to_keep and not restored and len(network.tokens) >= len(prefix):
            self._starts.save(prefix, network)

    def _tokens(self, network: Network, text: list[int], most: int, form: Form | None) -> Iterator[int]:
        """The likeliest token each time. Reading a few costs little more than one, so guesses are checked too."""
        limit = len(text) + most
        while len(text) < limit and not self._cancelled():
            unread = text[len(network.tokens) :]
            if len(unread) > READ_AT_ONCE:
                network.read(unread[:READ_AT_ONCE])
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


def _without_middle(ids: list[int], limit: int) -> list[int]:
    """Instructions and the question stand at the two ends of a text."""
    return ids if len(ids) <= limit else ids[: limit // 2] + ids[len(ids) - (limit - limit // 2) :]
