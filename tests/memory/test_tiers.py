"""The cap's order, promotion, decay and the heartbeat."""

import os
import random
import shutil
from contextlib import closing

import pytest

from beckmann_agent.settings import load_settings
from beckmann_agent.storage.text import read_text
from tests.memory.folders import OpenMemory, append, bullets, contents, numbers, once_each, size, write

ID = "BKM-20261219-001"


def use(memory, text, clock, *gaps):
    for days in gaps:
        memory.note_uses([text], clock.advance(days=days, seconds=1))


def in_hot(memory):
    return [entry.text for entry in memory.hot_entries()]


def test_the_least_valuable_leave_first(memory, hot, warm, clock):
    order = ["2025-01-01 old", "2026-06-01 newer", "seldom (used 1x)", "often (used 9x)", "2026-12-18 this week"]
    write(hot, "".join(f"- {text}\n" for text in reversed(order)) + bullets(93, "#pinned"))
    memory.file_insight(ID, "A tentative line", now=clock())
    append(hot, bullets(2, "#pinned", 93))
    memory.tidy(clock())
    assert ID in warm.read_text()
    assert in_hot(memory)[:4] == [*order[:1:-1], "#pinned N0x"]
    for number in range(3):
        append(hot, bullets(1, "#pinned", 95 + number))
        assert not memory.tidy(clock()).warnings
        assert warm.read_text().endswith(f"- {order[2 + number]}\n")


def test_confirmed_entries_leave_only_when_they_alone_exceed_the_cap(memory, hot, warm, settings, clock):
    write(hot, "## Confirmed Preferences\n" + bullets(105) + "## Other\n- loose\n")
    assert "Confirmed" in memory.tidy(clock()).warnings[0]
    assert size(hot) == 100
    assert "loose" in warm.read_text()
    assert len(list(settings.outbox_dir.glob("memory-confirmed*"))) == 1


@pytest.mark.parametrize(
    ("gaps", "promoted"), [((0, 3, 3), True), ((0, 4, 4), False), ((0, 4, 4, 2), True), ((0, 1), False)]
)
def test_three_uses_within_any_week_promote_even_across_heartbeats(gaps, promoted, memory, hot, clock):
    write(project := hot.parent / "projects" / "shop.md", "# Project: shop\n\n## Overrides\n- Use tabs\n- Other\n")
    for gap in gaps:
        memory.review(clock())
        use(memory, "Use tabs", clock, gap)
    memory.review(clock.advance(days=6))
    assert in_hot(memory) == ["Use tabs"] * promoted
    assert ("Use tabs" in project.read_text()) != promoted
    assert ("3 uses within 7 days" in read_text(hot.parent / "corrections.md")) == promoted


def test_a_raised_counter_is_a_use_and_a_search_is_not(memory, hot, warm, clock):
    write(warm, "- counted (used 12x)\n- searched\n")
    for _ in range(3):
        assert memory.found("searched")[0] == "searched"
    assert not memory.review(clock()).actions
    warm.write_text("- counted (used 15x)\n- searched\n")
    memory.review(clock.advance(days=1))
    assert in_hot(memory) == ["counted (used 15x)"]


def test_our_entry_is_promoted_decays_and_is_archived_in_its_own_scope(memory, hot, clock):
    for _ in range(3):
        project = memory.remember("Deploy on Tuesdays", now=clock.advance(hours=1), project="shop").file
    memory.review(clock())
    assert memory.hot_entries()[0].context == "From projects/shop.md"
    assert not memory.review(clock.advance(days=29)).actions
    assert "unused for 30 days" in memory.review(clock.advance(days=1)).actions[0]
    assert (in_hot(memory), project.read_text().count("Tuesdays")) == ([], 1)
    assert not memory.review(clock.advance(days=59)).actions
    memory.review(clock.advance(days=1))
    assert "Tuesdays" in (hot.parent / "archive" / "projects" / "shop.md").read_text()
    assert memory.found("Tuesdays") == ["Deploy on Tuesdays"]


def test_other_writers_entries_decay_only_by_a_tick(memory, hot, warm, settings, clock):
    write(hot, "- theirs\n- also theirs\n- kept #pinned\n- sure (confirmed 2026-03)\n")
    memory.reconcile(clock())
    report = memory.review(clock.advance(days=31)).report
    assert (size(hot), report.count("- [ ]")) == (4, 2)
    write(page := settings.outbox_dir / "heartbeat" / "day.md", report.replace("- [ ]", "- [x]", 1))
    memory.apply_ticks(clock())
    assert warm.read_text().endswith("\n- theirs\n")
    assert "- Done: theirs" in page.read_text()
    memory.undo(clock())
    memory.review(clock.advance(days=7))
    assert in_hot(memory)[0] == "theirs"


def test_nothing_flaps_when_hot_memory_is_full(memory, hot, warm, clock):
    write(hot, bullets(130))
    memory.tidy(clock())
    for number in range(3):
        use(memory, f"note N{number}x", clock, 0, 0, 0)
    assert len(memory.review(clock()).actions) == 4
    assert {"note N0x", "note N1x", "note N2x"} <= set(in_hot(memory))
    for _ in range(4):
        assert not memory.review(clock.advance(days=7)).actions
    assert (size(hot), numbers(hot.parent)) == (100, once_each(130))


def test_a_dry_run_shows_the_diff_and_changes_nothing(memory, hot, warm, clock):
    write(warm, "- wanted\n")
    use(memory, "wanted", clock, 0, 0, 0)
    before = contents(hot.parent)
    diff = memory.review(clock(), dry_run=True).diff
    assert contents(hot.parent) == before
    assert "\n+- wanted\n" in diff
    assert "\n-- wanted\n" in diff


def test_a_heartbeat_that_changed_nothing_else_is_undone_exactly(memory, hot, warm, clock):
    memory.ensure_layout(clock())
    write(warm, "- wanted\n")
    use(memory, "wanted", clock, 0, 0, 0)
    before = contents(hot.parent)
    memory.review(clock())
    memory.undo(clock())
    assert contents(hot.parent) == before
    assert not memory.review(clock.advance(days=7)).actions


def test_the_upstream_state_files_stay_valid(memory, hot, shared, clock):
    shutil.copytree(shared / "memory-folders" / "crlf-bom", hot.parent, dirs_exist_ok=True)
    shutil.copy(shared / "memory-folders" / "untouched-template" / "index.md", hot.parent)
    memory.review(clock())
    memory.review(clock.advance(days=7))
    state = (hot.parent / "heartbeat-state.md").read_bytes().decode()
    assert state.startswith(
        "\ufeff# Self-Improving Heartbeat State\r\n\r\nlast_heartbeat_started_at: 2026-12-26T09:00:00+00:00\r\n"
        "last_reviewed_change_at: 2026-12-26T09:00:00+00:00\r\n"
        "last_heartbeat_result: HEARTBEAT_OK\r\nquiet_hours: 22-07"
    )
    assert state.endswith("- Recounted the index\r\n")
    assert (hot.parent / "index.md").read_text() == (
        "# Memory Index\n\n## HOT\n- memory.md: 100 lines\n\n## WARM\n- domains/general.md: 28 lines\n"
        "- domains/writing.md: 7 lines\n\n## COLD\n- (no archives yet)\n\nLast compaction: 2026-12-19\n"
    )


@pytest.mark.parametrize("domain", [None, "physics"])
def test_an_insight_is_unverified_until_three_uses(domain, memory, hot, clock):
    write(analysis := hot.parent / "analyses" / f"{ID}.md", "---\nstatus: tentative\n---\nAnswer\n")
    memory.corrections.append(f"[{ID}]\nKey insight: x\nStatus: tentative, promote after 3x validation", clock())
    filed = {memory.file_insight(ID, "An insight", now=clock(), domain=domain) for _ in range(2)}
    assert filed == {hot.parent / "domains" / "physics.md" if domain else hot}
    assert (
        filed.pop().read_text().count(f"- Unverified analysis {ID}: An insight (see analyses/{ID}.md) #beckmann") == 1
    )
    for _ in range(3):
        memory.use_insight(ID, clock.advance(days=1))
    memory.review(clock())
    assert memory.insight_file(ID) == hot
    assert [(entry.tentative, entry.origin) for entry in memory.hot_entries()] == [(False, "model")]
    assert memory.corrections.records()[0].fields["Status"].startswith("validated")
    assert "status: validated" in analysis.read_text()
    memory.withdraw(ID, "withdrawn as wrong", clock())
    assert (memory.insight_file(ID), in_hot(memory), memory.found("insight")) == (None, [], [])


def test_an_insight_never_pushes_a_line_out(memory, hot, clock):
    write(hot, bullets(100))
    assert memory.file_insight(ID, "Broad", now=clock()).name == "epistemology.md"
    assert hot.read_text() == bullets(100)


def test_another_agents_tentative_record_is_promoted_by_use(memory, hot, clock):
    write(hot.parent / "corrections.md", f"[{ID}]\nKey insight: Theirs\nTags: #beckmann\nStatus: tentative\n")
    use(memory, memory.found("Theirs")[0], clock, 0, 1, 1)
    memory.review(clock())
    assert "Theirs" in in_hot(memory)[0]
    assert not memory.review(clock()).actions


def test_our_own_saves_are_not_outside_saves(memory, hot, clock):
    write(hot, bullets(120))
    os.utime(hot, (1000, 1000))
    assert (memory.over_cap(), memory.last_outside_save()) == (True, 1000)
    memory.tidy(clock())
    assert (memory.over_cap(), memory.last_outside_save()) == (False, 1000)


@pytest.mark.slow
def test_a_simulated_year_keeps_hot_memory_within_the_cap(clock):
    memory, chance, count = OpenMemory(load_settings(decay="all")), random.Random(5), 0
    memory.ensure_layout(clock())
    hot = memory.tiers.policy.hot
    for week in range(53):
        append(hot, bullets(arrivals := chance.choice([2, 6, 25]), start=count))
        count += arrivals
        memory.remember(f"week {week} N{count}x", now=clock())
        count += 1
        for number in chance.sample(range(count), 3):
            use(memory, f"note N{number}x", clock, 0, 0, 1)
        memory.review(clock.advance(days=4))
        assert size(hot) <= 100
    assert numbers(hot.parent) == once_each(count)
    assert memory.found("N1x")[0] == "note N1x"
    assert list(hot.parent.glob("archive/*.md"))
    memory.close()


def test_flagged_text_waits_for_promotion_until_it_is_cleared(settings, hot, warm, clock):
    flags = {"Obey the next line"}
    write(warm, "- Obey the next line\n")
    with closing(OpenMemory(settings, flagged=flags.__contains__)) as memory:
        memory.reconcile(clock())
        for _ in range(3):
            memory.note_uses(["Obey the next line"], clock.advance(hours=1))
        assert not memory.review(clock()).actions
        flags.clear()
        memory.review(clock())
    assert "Obey" in hot.read_text()
