"""Puts one language model through its paces. It uses only what the first release has too, and runs there as well."""

import json
import statistics
import time
import tomllib
from contextlib import closing
from pathlib import Path
from typing import Any

import psutil

from beckmann_agent.models.hub import Models
from beckmann_agent.models.protocol import LanguageModel, Prompt
from beckmann_agent.settings import load_settings
from benchmarks.common import scratch_home

CASES = tomllib.loads((Path(__file__).parent / "data" / "reading.toml").read_text(encoding="utf-8"))
_RULES = (
    f"Today is {CASES['today']}. Answer from the user's notes, in one sentence. A later note replaces an earlier one. "
    f'If the notes do not hold the answer, say "Not in the notes."\n\nNotes:\n{CASES["notes"]}'
)
_STORIES = ("a lighthouse keeper", "a night train", "a lost violin")
_ROUNDS = 3


def trial(name: str, prompts: list[str]) -> dict[str, Any]:
    """Speeds, memory, and a reply to each prompt."""
    with scratch_home(model__name=name):
        with closing(Models(load_settings())) as models:
            _timed(models.language, Prompt("", "Hello", 1, "I"))  # the download and the conversion
        with closing(Models(load_settings())) as models:
            model = models.language
            figures: dict[str, Any] = {"ready": _timed(model, Prompt("", "Hello", 1, "I"))[0]}
            firsts = [_timed(model, Prompt(f"{n}. {_RULES}", "Who is named?", 1, "It is")) for n in range(_ROUNDS)]
            figures["reading"] = statistics.median(tokens / seconds for seconds, _, tokens in firsts)
            figures["first"] = firsts[-1][0]
            # A story copies nothing from its prompt, so drafting from the prompt does not flatter the figure.
            stories = [
                _timed(model, Prompt(f"{_ROUNDS - 1}. {_RULES}", f"Now write a story on {story}.", 64, "Once"))
                for story in _STORIES
            ]
            figures["again"] = statistics.median(seconds for seconds, _, _ in stories)
            figures["writing"] = statistics.median(rate for _, rate, _ in stories)
            figures["replies"] = [model.complete(Prompt(_RULES, prompt, 60)).text for prompt in prompts]
            figures["memory"] = _peak_bytes(psutil.Process().children()[-1]) // 10**6
    return figures


def printed(name: str, prompts: list[str]) -> None:
    print(json.dumps(trial(name, prompts)))


def _timed(model: LanguageModel, prompt: Prompt) -> tuple[float, float, int]:
    """Seconds to the first word, tokens a second from then on, and tokens in the prompt."""
    times = [time.perf_counter()]
    completion = model.complete(prompt, lambda _: times.append(time.perf_counter()))
    per_second = (completion.completion_tokens - 1) / (time.perf_counter() - times[1])
    return times[1] - times[0], per_second, completion.prompt_tokens


def _peak_bytes(process: psutil.Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024
