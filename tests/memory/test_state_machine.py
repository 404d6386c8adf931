"""No entry lost and none doubled, whatever happens in whatever order."""

import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from beckmann_agent.settings import load_settings
from beckmann_agent.storage.text import read_text
from tests.memory.folders import OpenMemory, append, failing_at, numbers, size, tier_files, write
from tests.support.doubles import FakeClock

LIMIT = 16
SHAPES = [
    "- note {}\n",
    "- parent {}\n  - child\n",
    "- pinned {} #pinned\n",
    "- counted {} (used 2x)\n",
    "\nA paragraph {}.\n\n",
    "\n## Topic\n- topical {}\n",
    "\n## 2026-12-01 — day\n**Lesson:** dated {}\n\n---\n\n",
    "\n| a | b |\n|---|---|\n| row | {} |\n\n",
    "\nRun this:\n\n```\n# {}\n- not a bullet\n```\n\n",
]
crashes = st.none() | st.integers(0, 24)
picks = st.integers(0, 1000)


class SharedFolder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp(dir=os.environ["HOME"]))
        places = {f"{name}_dir": self.home / name for name in ("memory", "state", "outbox", "workspace")}
        self.settings = load_settings(hot_limit=LIMIT, decay="all", memory_quiet=0, **places)
        self.hot = self.settings.memory_dir / "memory.md"
        write(self.hot, "# Memory\n\n")
        self.memory, self.clock = OpenMemory(self.settings), FakeClock()
        self.expected, self.issued = set(), 0

    def mark(self):
        self.issued += 1
        self.expected.add(self.issued)
        return f"N{self.issued}x"

    def attempt(self, work, crash):
        with failing_at(10**6 if crash is None else crash) as calls:
            work(self.clock.advance(seconds=1))
        if crash is not None and len(calls) > crash:
            self.memory.close()
            self.memory = OpenMemory(self.settings)
        self.memory.reconcile(self.clock())

    @rule(
        shapes=st.lists(st.sampled_from(SHAPES), min_size=1, max_size=8),
        name=st.sampled_from(["", "", "projects/p.md"]),
    )
    def someone_appends(self, shapes, name):
        path = self.hot.parent / name if name else self.hot
        path.parent.mkdir(exist_ok=True)
        append(path, "".join(shape.format(self.mark()) for shape in shapes))
        self.memory.reconcile(self.clock())

    @rule(pick=picks, deletes=st.booleans())
    def someone_edits(self, pick, deletes):
        notes = [
            (path, found)
            for path in tier_files(self.hot.parent)
            for found in re.finditer(r"(?m)^- note N(\d+)x\n", read_text(path))
        ]
        if notes:
            path, found = notes[pick % len(notes)]
            path.write_text(found.string.replace(found[0], "" if deletes else f"- note N{found[1]}x, edited\n"))
            self.expected -= {int(found[1])} if deletes else set()
            self.memory.reconcile(self.clock())

    @rule()
    def someone_saves_an_old_copy(self):
        old = self.hot.read_text()
        self.memory.tidy(self.clock.advance(seconds=1))
        self.hot.write_text(old + f"- note {self.mark()}\n")
        self.memory.reconcile(self.clock())

    @rule(crash=crashes, project=st.sampled_from([None, "p"]))
    def remember(self, crash, project):
        text = f"remembered {self.mark()}"
        self.attempt(lambda now: self.memory.remember(text, now=now, project=project), crash)
        if crash is not None:
            self.memory.remember(text, now=self.clock(), project=project)

    @rule(pick=picks, times=st.integers(1, 3))
    def use(self, pick, times):
        entries = [entry for _, entry in self.memory.tiers.entries()]
        for _ in range(times if entries else 0):
            self.memory.note_uses([entries[pick % len(entries)].text], self.clock.advance(hours=1))

    @rule(days=st.sampled_from([1, 8, 31, 95]))
    def time_passes(self, days):
        self.clock.advance(days=days)

    @rule(crash=crashes)
    def tidy(self, crash):
        self.attempt(self.memory.tidy, crash)
        assert crash is not None or size(self.hot) <= self.memory.tiers.limit()

    @rule(crash=crashes)
    def heartbeat(self, crash):
        self.attempt(self.memory.review, crash)

    @rule(crash=crashes)
    def undo(self, crash):
        change = self.memory.tiers.undoable()
        if change and change.kind != "add":
            self.attempt(self.memory.undo, crash)

    @invariant()
    def each_entry_is_there_once(self):
        assert numbers(self.hot.parent) == Counter(self.expected)

    def teardown(self):
        self.memory.close()
        shutil.rmtree(self.home)


@pytest.mark.parametrize("examples", [8, pytest.param(150, marks=pytest.mark.slow)])
def test_no_entry_is_lost_or_doubled(examples):
    run_state_machine_as_test(SharedFolder, settings=hypothesis.settings(max_examples=examples, stateful_step_count=30))
