"""A clock and a language model that tests steer."""

from datetime import UTC, datetime, timedelta

from beckmann_agent.models.protocol import Completion


class FakeClock:
    def __init__(self, now=datetime(2026, 12, 19, 9, 0, tzinfo=UTC)):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)
        return self.now


class ScriptedModel:
    """Replies in order, repeating the last. A reply is a text, a Completion, an error, or a function of the prompt."""

    name = "scripted"

    def __init__(self, *replies, window=4096, strong=False):
        self.replies = list(replies) or ["A scripted reply."]
        self.window = window
        self.strong = strong
        self.prompts = []

    def count_tokens(self, text):
        return len(text) // 4 + 1

    def complete(self, prompt, on_text=None):
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append(prompt)
        if callable(reply):
            reply = reply(prompt)
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            reply = Completion(reply, self.count_tokens(prompt.system + prompt.user), self.count_tokens(reply))
        if on_text:
            on_text(reply.text)
        return reply

    def complete_all(self, prompts):
        return [self.complete(prompt) for prompt in prompts]

    def close(self):
        pass
