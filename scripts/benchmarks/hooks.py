"""What the hooks of coding agents capture and recall, and how long a prompt's hook takes.

Options: --tuning, --words (no daemon and no encoders), --show (each miss), --no-briefing (only that part),
--speed (the time alone), --no-speed.
"""

import json
import subprocess
import sys
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from beckmann_agent.language.words import key
from beckmann_agent.settings import load_settings
from beckmann_agent.storage.markup import inline
from beckmann_agent.wiring import Parts
from benchmarks.common import percentile, report, scratch_home
from benchmarks.daemon_process import daemon

DATA = Path(__file__).parent / "data" / "hooks"
Conversation = dict[str, Any]


@dataclass
class Tally:
    show: bool
    counts: Counter[tuple[str, bool]] = field(default_factory=Counter)

    def add(self, measure: str, is_right: bool, about: str) -> None:
        self.counts[measure, is_right] += 1
        if self.show and not is_right:
            print(f"    miss ({measure}): {about[:300]!r}")

    def report(self, measure: str, target: str = "") -> None:
        right = self.counts[measure, True]
        report(measure, f"{right}/{right + self.counts[measure, False]}", target)


def main(arguments: list[str]) -> None:
    half = "tuning" if "--tuning" in arguments else "held-out"
    if "--speed" not in arguments:
        embedder = {"embedder": "none"} if "--words" in arguments else {}
        for name in (half, f"large-{half}"):
            for is_briefed in [False] if "--no-briefing" in arguments else [True, False]:
                print(f"  {name}, {'whole conversations' if is_briefed else 'with no briefing at the start'}")
                with scratch_home(model__backend="none", **embedder) as home:
                    _quality(home, _load(name), Tally("--show" in arguments), is_briefed=is_briefed)
    if not {"--tuning", "--words", "--no-speed"} & set(arguments):
        _speed([*_load("held-out"), *_load("large-held-out")])


def _quality(home: Path, conversations: list[Conversation], tally: Tally, *, is_briefed: bool) -> None:
    """All projects are in one memory, so each has the others' notes to keep out, and a freelancer's daily life."""
    (life := home / "self-improving/domains/life.md").parent.mkdir(parents=True)
    lines = (DATA.parent / "notes/freelancer.txt").read_text(encoding="utf-8").splitlines(keepends=True)
    life.write_text("".join(line for line in lines if line.startswith("- ")), encoding="utf-8")
    folders = [_set_up(home, each) for each in conversations]
    with closing(Parts(load_settings())) as parts:
        for conversation, folder in zip(conversations, folders, strict=True):

            def hook(name: str, folder: Path = folder, **fields: str) -> str:
                said = parts.hooks.answer("claude", _event(name, folder, **fields), "", _at_once, _at_once)
                return str(json.loads(said)["hookSpecificOutput"]["additionalContext"]) if said else ""

            context, notes = hook("SessionStart", source="startup") * is_briefed, set(_captured(parts))
            if not is_briefed:
                parts.hooks.conversations.lose_context(f"claude/{folder.name}")
            for turn in conversation["turn"]:
                context += (given := hook("UserPromptSubmit", prompt=turn["user"]))
                _judge_recall(tally, conversation, turn, given, context)
                new = [text for text in _captured(parts) if text not in notes]
                notes.update(new)
                if is_briefed and any("keep" in each for each in conversation["turn"]):
                    _judge_captures(tally, turn, new)
    if tally.counts["captures worth keeping", True]:
        tally.report("captures worth keeping", "90 %")
        tally.report("corrections and decisions caught", "80 %")
        tally.report("preferences caught")
    tally.report("needed note given by that prompt", "85 %")
    tally.report("nothing given where no note bears", "90 %")


def _at_once(work: Callable[[], None]) -> None:
    work()


def _judge_recall(tally: Tally, conversation: Conversation, turn: dict[str, Any], given: str, context: str) -> None:
    texts = {note["id"]: note["text"] for note in conversation["notes"]}
    if needed := [texts[name] for name in turn.get("needs", ())]:
        is_there = all(key(text) in key(context) for text in needed)
        tally.add("needed note given by that prompt", is_there, f"{turn['user']} -> {needed}")
    elif "fine" not in turn:
        tally.add("nothing given where no note bears", not given, f"{turn['user'][:100]} -> {given[110:]}")


def _judge_captures(tally: Tally, turn: dict[str, Any], captured: list[str]) -> None:
    def overlaps(one: str, other: str) -> bool:
        return key(one) in key(other) or key(other) in key(one)

    for text in captured:
        tally.add("captures worth keeping", any(overlaps(text, each) for each in turn.get("keep", ())), text)
    for wanted in turn.get("keep", ()):
        measure = "preferences caught" if turn["kind"] == "preference" else "corrections and decisions caught"
        tally.add(measure, any(overlaps(text, wanted) for text in captured), wanted)


def _speed(conversations: list[Conversation]) -> None:
    program, times = str(Path(sys.executable).with_name("beckmann")), []
    with daemon(model__backend="none") as running:
        folders = [_set_up(running.home, each) for each in conversations]
        for conversation, folder in zip(conversations, folders, strict=True):
            start = _event("SessionStart", folder, source="startup")
            subprocess.run([program, "hook", "claude"], input=start, text=True, check=True, capture_output=True)
            time.sleep(3)  # the first prompt is typed
            for turn in conversation["turn"]:
                event, began = _event("UserPromptSubmit", folder, prompt=turn["user"]), time.monotonic()
                subprocess.run([program, "hook", "claude"], input=event, text=True, check=True, capture_output=True)
                times.append(time.monotonic() - began)
                time.sleep(0.3)
    report(f"a prompt's hook as a whole process, median of {len(times)} (ms)", round(percentile(times, 0.5) * 1000))
    report("the same, p95 (ms)", round(percentile(times, 0.95) * 1000), "150")


def _load(name: str) -> list[Conversation]:
    return list(tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))["conversation"])


def _set_up(home: Path, conversation: Conversation) -> Path:
    folder, notes = home / "code" / conversation["project"], home / "self-improving" / "projects"
    (folder / ".git").mkdir(parents=True)
    notes.mkdir(parents=True, exist_ok=True)
    lines = "".join(f"- {inline(note['text'])}\n" for note in conversation["notes"])
    (notes / f"{folder.name}.md").write_text(f"# {folder.name}\n\n{lines}", encoding="utf-8")
    return Path(folder)


def _event(name: str, folder: Path, **fields: str) -> str:
    return json.dumps({"hook_event_name": name, "session_id": folder.name, "cwd": str(folder), **fields})


def _captured(parts: Parts) -> Iterator[str]:
    return (entry.text for _, entry in parts.memory.tiers.entries() if entry.via)
