"""The embedded language model's speed and memory. Arguments: a model's name, instead of the default."""

import time
from contextlib import closing

import psutil

from beckmann_agent.models.hub import Models
from beckmann_agent.models.protocol import LanguageModel, Prompt
from beckmann_agent.settings import load_settings
from benchmarks.common import report, scratch_home

NOTES = " ".join(
    f"The garden's bed {letter} holds beans and needs water at dawn." for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"
)


def main(arguments: list[str]) -> None:
    with scratch_home(model__name="".join(arguments[:1])), closing(Models(load_settings())) as models:
        model = models.language
        report("first word, with the worker's start (s)", _timed(model, Prompt("", "Hello", 1, "I"))[0])
        first, _, read = _timed(model, Prompt(NOTES, "What grows in the garden?", 1, "It has"))
        report(f"reading {read} tokens (tokens a second)", read / first)
        again, per_second, _ = _timed(model, Prompt(NOTES, "Write a long story about the garden.", 48))
        report("first word after those tokens (s)", first)
        report("first word when the system message is repeated (s)", again)
        report("writing (tokens a second)", per_second)
        report("worker's memory (MB)", psutil.Process().children()[-1].memory_info().rss // 10**6)


def _timed(model: LanguageModel, prompt: Prompt) -> tuple[float, float, int]:
    """Seconds to the first word, tokens a second from then on, and tokens in the prompt."""
    times = [time.perf_counter()]
    completion = model.complete(prompt, lambda _: times.append(time.perf_counter()))
    per_second = (completion.completion_tokens - 1) / (time.perf_counter() - times[1])
    return times[1] - times[0], per_second, completion.prompt_tokens
