"""Remembering, correcting, the corrections log, and forgetting."""

import os
import shutil

import pytest

from beckmann_agent.errors import UsageError
from beckmann_agent.language.lessons import Lesson, parse_lesson
from beckmann_agent.language.needle import Needle
from beckmann_agent.settings import load_settings
from tests.memory.folders import OpenMemory, bullets, size, write


def in_hot(memory):
    return [entry.text for entry in memory.hot_entries()]


@pytest.mark.parametrize(
    ("message", "lesson"),
    [
        ("Remember that I use pnpm.", Lesson("I use pnpm.")),
        ("please remember: tabs, not spaces", Lesson("tabs, not spaces")),
        ("Can you remember that my desk is on floor 3?", Lesson("my desk is on floor 3")),
        ("From now on, answer in German", Lesson("From now on, answer in German")),
        ("记住：我用 pnpm", Lesson("我用 pnpm")),
        ("No, I use pnpm", Lesson("I use pnpm", True)),
        ("No, I use pnpm, not npm.", Lesson("I use pnpm, not npm.", True)),
        ("That's wrong. The port is 8080", Lesson("The port is 8080", True)),
        ("Actually, I live in Oslo", Lesson("I live in Oslo", True)),
        ("不对，我用 pnpm", Lesson("我用 pnpm", True)),
        *(
            (message, None)
            for message in (
                *("no", "No, thanks", "No, just a standard answer", "No one knows why", "Remember", "Actually, why"),
                *("Do you remember my editor?", "Remember that bug? What caused it?", "No, what is dark energy?"),
                *("Remembering names is hard", "Note that x is 3. Write a function for y.", "No, explain it again"),
            )
        ),
    ],
)
def test_a_lesson_is_told_from_a_question(message, lesson):
    assert parse_lesson(message) == lesson


def test_a_new_entry_is_hot_and_searchable_at_once_even_at_the_cap(memory, hot, clock):
    write(hot, bullets(100, "often (used 9x)"))
    os.utime(hot, (0, 0))
    assert memory.remember("I use pnpm", now=clock()).file == hot
    assert (size(hot), in_hot(memory)[-1], memory.found("pnpm")) == (100, "I use pnpm", ["I use pnpm"])


def test_adding_does_not_tidy_a_file_that_someone_is_editing(memory, hot, clock):
    write(hot, bullets(100))
    os.utime(hot, (clock().timestamp() - 5,) * 2)
    memory.remember("I use pnpm", now=clock())
    assert hot.read_text().startswith(bullets(100))


def test_a_repeat_is_a_use_and_a_negation_is_not_a_repeat(memory, hot, clock):
    write(hot, "## Confirmed Preferences\n- Always use tabs (used 2x)\n")
    assert memory.remember("always use tabs.", now=clock()).repeat
    assert not memory.remember("Never use tabs", now=clock()).repeat
    assert not memory.remember("Always use tabs", now=clock(), project="shop").repeat
    assert [entry.confirmed for entry in memory.hot_entries()] == [True, False]


def test_a_correction_supersedes_our_entry_in_its_scope_and_keeps_the_history(memory, hot, settings, clock):
    memory.remember("I use npm", now=clock())
    project = memory.remember("I use npm", now=clock(), project="shop").file
    memory.close()
    shutil.rmtree(settings.state_dir)  # whose entry it is, the file itself says
    kept = memory.learn("No, I use pnpm", now=clock())
    assert (kept.superseded, kept.conflict, in_hot(memory)) == (["I use npm"], None, ["I use pnpm"])
    assert "~~I use npm~~" in (hot.parent / "archive" / "superseded.md").read_text()
    assert "I use npm" in project.read_text()
    assert memory.found("npm").count("I use npm") == 1
    assert memory.learn("No, I use npm", now=clock()).superseded == ["I use pnpm"]
    assert in_hot(memory) == ["I use npm"]


@pytest.mark.parametrize(
    ("choice", "left"),
    [("the new one", ["I use pnpm"]), ("the old one", ["I use npm"]), ("both", ["I use npm", "I use pnpm"])],
)
def test_against_anyone_elses_line_both_stay_until_a_tick(choice, left, memory, hot, clock):
    write(hot, "- I use npm\n")
    page = memory.learn("No, I use pnpm", now=clock()).conflict
    memory.apply_ticks(clock())
    assert in_hot(memory) == ["I use npm", "I use pnpm"]
    page.write_text(page.read_text().replace(f"[ ] keep {choice}", f"[x] keep {choice}"))
    memory.apply_ticks(clock())
    assert (in_hot(memory), page.exists()) == (left, False)


@pytest.mark.parametrize(("text", "project"), [(" \n", None), ("x" * 3000, None), ("fine", "../out")], ids=range(3))
def test_bad_input_is_refused(text, project, memory, clock):
    with pytest.raises(UsageError):
        memory.remember(text, now=clock(), project=project)


def test_flagged_entries_stay_out_of_prompts(settings, hot):
    write(hot, "- fine\n- suspect\n")
    assert in_hot(OpenMemory(settings, flagged=lambda text: text == "suspect")) == ["fine"]


def test_records_are_read_in_others_styles_and_numbered_after_them(memory, hot, clock):
    write(
        hot.parent / "corrections.md",
        "<!--\n[BKM-20260101-001]\nStatus: a sample\n-->\n### [BKM-20261219-004-EXT]\n- **Status:** candidate\n\n"
        + bullets(5000)
        + "```\nunclosed",
    )
    write(hot.parent / "analyses" / "BKM-20261219-005.md", "")
    corrections = memory.corrections
    assert corrections.next_id(clock()) == "BKM-20261219-006"
    corrections.append("[BKM-20261219-006]\nKey insight: a: b\nStatus: tentative", clock())
    corrections.set_status("BKM-20261219-004-EXT", "rejected")
    corrections.append("[BKM-20261219-999]\nStatus: tentative", clock())
    assert corrections.next_id(clock()) == "BKM-20261219-1000"
    assert [record.fields for record in corrections.records()[:2]] == [
        {"Status": "rejected"},
        {"Key insight": "a: b", "Status": "tentative"},
    ]
    assert corrections.records() == OpenMemory(memory.settings).corrections.records()
    assert corrections.path.read_text().count("## 2026-12-19") == 1


def test_a_record_overwritten_by_a_stale_save_comes_back(memory, hot, clock):
    write(log := hot.parent / "corrections.md", "# Corrections Log\n")
    memory.corrections.append("[BKM-20261219-001]\nStatus: tentative", clock())
    write(log, "# Corrections Log\n\n- [09:00] Another agent's line\n")
    memory.reconcile(clock())
    assert [record.id for record in memory.corrections.records()] == ["BKM-20261219-001"]
    write(log, "# Corrections Log\n\n- [09:00] Another agent's line\n")
    memory.reconcile(clock())
    assert memory.corrections.records() == []


def test_repeated_failures_make_one_record(memory, clock):
    for number in range(30):
        memory.corrections.count_failure("#beckmann-load-failure", f"bad JSON \\1 at {number}\n## x", clock())
    text = memory.corrections.path.read_text()
    assert text.count("#beckmann-load-failure") == 1
    assert "at 29 ## x" in text
    assert "Count: 30" in text


def test_an_undecodable_log_is_left_alone(memory, hot, clock):
    (log := hot.parent / "corrections.md").write_bytes(original := "- Всегда отвечай кратко\n".encode() + b"\xff")
    memory.corrections.append("[BKM-20261219-001]\nStatus: tentative", clock())
    assert (log.read_bytes(), len(memory.corrections.records())) == (original, 1)


def test_forget_leaves_no_trace_in_anything_that_we_keep(home, clock):
    settings = load_settings(memory_quiet=0)
    secret = 'The "Quokkadoor" code is <b> 4711'
    root, memory = settings.memory_dir, OpenMemory(settings)
    write(hot := root / "memory.md", f"- {secret}\n  - child\n" + bullets(120))
    write(root / "analyses" / "BKM-20261219-001.md", '---\nquestion: "Is the \\"quokkadoor\\" code safe?"\n---\nNo.\n')
    write(note := settings.workspace_dir / "memory" / "2026-12-19.md", '- kept\n- The\n  "quokkadoor" CODE\n')
    write(answer := settings.outbox_dir / "q.answer.md", secret)
    memory.remember(secret, now=clock(), project="house")
    memory.found("quokkadoor")
    with hot.open("a"):
        memory.tidy(clock())
        forgotten = memory.forget('the "quokkadoor" code')
        holders = [path for path in home.rglob("*") if path.is_file() and b"quokkadoor" in path.read_bytes().lower()]
    assert holders == forgotten.left == [answer]
    assert (len(forgotten.copies), note.read_text()) == (4, "- kept\n")
    memory.undo(clock())
    memory.reconcile(clock())
    assert memory.scope.copies(Needle("quokkadoor")).copies == []
    assert bullets(120) in hot.read_text()
    memory.close()


def test_forget_takes_whole_words(memory, hot):
    write(hot, "- My cat is Tom\n- Sort by category\n")
    memory.forget("cat")
    assert hot.read_text() == "- Sort by category\n"
    with pytest.raises(UsageError):
        memory.forget(" a ")
