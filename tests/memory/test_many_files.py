"""A folder with more files than an addition looks at."""

import pytest

from beckmann_agent.memory import learning
from beckmann_agent.memory.changes import snapshots
from beckmann_agent.memory.markdown.entries import key_of
from beckmann_agent.memory.tiers import tiers


@pytest.fixture(autouse=True)
def projects(memory, hot, monkeypatch, clock):
    for module, name in ((tiers, "MANY_FILES"), (learning, "MANY_FILES"), (snapshots, "MOST_FILES")):
        monkeypatch.setattr(module, name, 3)
    hot.write_text("- Mine\n")
    (folder := hot.parent / "projects").mkdir()
    for number in range(6):
        (folder / f"p{number}.md").write_text(f"- Fact {number}\n")
    memory.ensure_layout(clock())
    return folder


def test_each_file_is_copied_before_its_own_first_change(memory, settings, clock):
    for text in ("The port is 8080", "Deploys are on Fridays"):
        memory.remember(text, clock(), "p2")
    copies = {path.name: path.read_text() for path in settings.state_dir.glob("snapshots/**/*.md")}
    assert copies == {"memory.md": "- Mine\n", "p2.md": "- Fact 2\n"}


def test_a_repeat_is_found_in_a_file_that_was_not_read_yet(memory, clock):
    assert memory.remember("Fact 4", clock(), "p4").repeat


def test_entries_that_are_read_later_still_count_as_older_than_us(memory, hot, projects, clock):
    def inherited(text):
        found = memory.tiers.uses.standings(hot.parent, [key_of(text)])
        return [bool(standing.inherited) for standing in found.values()]

    assert inherited("Fact 1") == []
    memory.tidy(clock())
    (projects / "new.md").write_text("- News\n")
    memory.tidy(clock())
    assert (inherited("Fact 1"), inherited("News")) == ([True], [False])


def test_a_stale_save_of_a_file_that_we_wrote_is_still_mended(memory, projects, clock):
    memory.remember("The port is 8080", clock(), "p2")
    (projects / "p2.md").write_text("- Fact 2\n- Written in an old copy\n")
    memory.remember("I use pnpm", clock.advance(minutes=1))
    assert "8080" in (projects / "p2.md").read_text()
