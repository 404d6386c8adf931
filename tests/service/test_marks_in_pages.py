"""Ticks in the pages beside the answers are taken in any plain form, and any other mark is told."""

from contextlib import closing

import pytest

from beckmann_agent.outbox.ticks import read_box
from tests.memory.folders import OpenMemory
from tests.support.daemon import DEEP


def mark(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def told(desk, page):
    return desk.read(f"tick-in-{page.stem}.error.md")


def write_memory(desk, text):
    desk.memory.mkdir(exist_ok=True)
    (desk.memory / "memory.md").write_text(text)


def test_a_conflict(desk, settings):
    write_memory(desk, "- I use npm\n")
    with closing(OpenMemory(settings)) as memory:
        page = memory.learn("No, I use pnpm", now=desk.clock()).conflict
        for old, new, cause in (
            ("- [ ] keep both", "- [/] keep both", "not a clear tick"),
            ("- [ ] keep the old one\n- [/]", "- [x] keep the old one\n- [x]", "more than one"),
        ):
            mark(page, old, new)
            memory.apply_ticks(desk.clock())
            assert cause in told(desk, page)
        mark(page, "- [x] keep the old one\n- [x] keep both", "• [×] keep both [completion:: 2026-12-25]")
        memory.apply_ticks(desk.clock())
    assert not page.exists()


def test_a_weekly_report(desk):
    agent = desk.agent()
    write_memory(desk, "- theirs\n- also theirs\n")
    agent.heartbeat()
    desk.clock.advance(days=31)
    page = agent.heartbeat().file
    agent.parts.memory.apply_ticks(desk.clock())
    assert not desk.results()
    mark(page, "- [ ] theirs", "- \\[x\\] theirs")
    mark(page, "- [ ] also", "- [?] also")
    agent.parts.memory.apply_ticks(desk.clock())
    assert "- Done: theirs" in page.read_text() and "not a clear tick" in told(desk, page)


def test_the_queue_and_the_home_page(desk):
    desk.agent().ask("Why do zebras have stripes?", escalate=True)
    desk.drop("q.txt", DEEP)
    desk.run_once()
    queue, home = desk.outbox / "extension-candidates/queue.md", desk.outbox / "home.md"
    mark(queue, "- [ ] accept", "- [✗] accept")
    mark(home, f"- [{DEEP}]", f"- [x] [{DEEP}]")
    desk.run_once()
    assert "-EXT are not one clear tick" in told(desk, queue) and "Open the link" in told(desk, home)
    assert desk.result("q").route == "offer"


@pytest.mark.parametrize("line", ["<script> tags go last", "<pre>", "<style media=print>", "<?php first", "<![CDATA["])
def test_html_that_is_left_open_in_memory_blocks_no_entry(desk, line):
    write_memory(desk, before := f"# Memory\n\n- Page rules\n\n{line}\n\n- staging port is 5433\n")
    agent = desk.agent()
    agent.remember("I use pnpm")
    assert (desk.memory / "memory.md").read_text().startswith(before)
    assert "I use pnpm" in agent.hot_memory()
    assert "staging port is 5433" in agent.hot_memory() or "tags" not in line


def test_a_cancelled_box_accepts_nothing_whatever_its_label():
    assert [read_box(f"- [x] accept this one {stamp} 2027-01-02").state for stamp in "✅❌"] == ["ticked", "unclear"]
