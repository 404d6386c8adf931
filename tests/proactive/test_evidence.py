import re
from pathlib import Path

import pytest

from beckmann_agent.memory.markdown.provenance import distilled_on, project_of
from beckmann_agent.proactive.workspace.evidence import evidence
from beckmann_agent.search.records import Hit


def known(agent, query):
    return [said for hit in agent.search(query) if (said := evidence(hit))]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("The boiler was serviced", "The boiler was serviced"),
        ("10:32 Date [project acme]: The deadline is 8 January.", "The deadline is 8 January."),
        ("10:32 Correction: No, the deadline is 22 January.", "the deadline is 22 January."),
        ("10:32 Action item (Dana): Dana will book the venue.", "Dana will book the venue."),
        ("10:32 Action item (user): call Tom", "Action item: call Tom"),
        ("10:32 Decision (assistant): I'll use a wrapper.", "assistant: I'll use a wrapper."),
        ("10:32 Asked: I moved to Leipzig. Where is a gym? → Answer (unverified): In Berlin.", "I moved to Leipzig."),
        ("10:32 Asked: What is Tom's number? → Answer (unverified): It is 555.", None),
        ("10:32 Asked: (as noted) → Answer (unverified): It is 555.", None),
        ("10:32 Asked: Is this mail right? Hi Tom, the rate is 85. → Answer (unverified): Yes.", None),
        ("10:32 Asked: Remember that I use npm", None),
        ("10:32 Summary: Turns 1 to 4 filled the window.", None),
    ],
)
def test_of_a_daily_line_only_what_was_stated_is_evidence(line, expected):
    assert evidence(Hit(line, "/workspace/memory/2026-12-19.md", 1, "daily", 0.0)) == expected


@pytest.mark.parametrize("thread", [None, "t"])
def test_neither_our_answer_nor_a_pasted_text_is_evidence_after_a_flush(agent, said, clock, workspace, thread):
    said("What is Tom's number?", "Tom's number is 555.", thread=thread)
    said("Is anything wrong in this mail?\n\nHi Tom,\nmy name is Bob. We decided to charge 85.", thread=thread)
    said("Tom moved to Leipzig. What should I give him?", thread=thread)
    agent.parts.proactive.flush(clock())
    agent.heartbeat()
    assert known(agent, "Tom number charge Bob") == ["Tom moved to Leipzig."]
    assert "Bob" not in (workspace / "USER.md").read_text()


def test_a_statement_beside_a_question_is_known_to_the_next_one(agent, said):
    said("I moved to Leipzig. Where is a good gym?")
    assert known(agent, "Leipzig") == ["I moved to Leipzig."]


def test_the_same_words_are_new_in_another_project_and_tomorrow_on_another_day(agent, said, clock, notes):
    for project in ("acme", "garden"):
        said("We chose Postgres. The engineer comes tomorrow.", project=project)
    clock.advance(days=3)
    said("We chose Postgres. The engineer comes tomorrow.", project="acme")
    agent.parts.proactive.flush(clock())
    assert [notes().count(words) for words in ("[project acme]: We chose", "We chose", "tomorrow")] == [1, 2, 3]


def test_going_back_to_an_earlier_decision_is_noted(agent, said, clock, notes):
    for cache in ("Redis", "Memcached", "Redis", "Redis"):
        said(f"We decided to use {cache} for the cache.")
        clock.advance(minutes=5)
    agent.parts.proactive.flush(clock())
    assert re.findall("Redis|Memcached", notes()) == ["Redis", "Memcached", "Redis"]


def test_hot_memory_and_recent_notes_are_of_one_project_and_date_tomorrow(agent, said, clock, workspace):
    for _ in range(3):
        agent.ask("Remember that the deploy target is Frankfurt", project="acme")
    agent.remember("The boiler engineer comes tomorrow")
    said("We chose Zig.", project="acme")
    (workspace / "memory" / "2026-12-18.md").write_text("## Acme\n- Kickoff held\n\n## Home\n- Bins go out tomorrow\n")
    agent.heartbeat()

    def briefed(project):
        recent = agent.parts.proactive.alignment.recent(agent.parts.main, clock(), project)
        return "\n".join([*agent.parts.memory.most_binding_first(project), recent])

    for project, seen in (("garden", False), ("Acme", True), (None, True)):
        assert [word in briefed(project) for word in ("Frankfurt", "Zig", "Kickoff")] == [seen] * 3
        assert "comes tomorrow (20 December 2026)" in briefed(project)
        assert "go out tomorrow (19 December 2026)" in briefed(project)


@pytest.mark.parametrize(
    ("text", "context", "expected"),
    [
        ("10:32 Action item (Tom) [project big shop]: pay", "Exchanges", "big shop"),
        ("pay", "From projects/acme.md: Billing", "acme"),
        ("pay", "From projects/acme/billing.md", "acme"),
        ("pay", "Project: Atlas › Billing", "Atlas"),
        ("pay", "Garden – week 3", "garden"),
        ("pay", "Project ideas", None),
        ("pay", "From domains/garden.md", None),
        ("Note [project acme] is no tag", "", None),
    ],
)
def test_a_line_names_its_project(text, context, expected):
    assert project_of(text, context, ["garden"]) == expected


def distilled(workspace):
    return [line for line in (workspace / "MEMORY.md").read_text().split("\n") if line.endswith(".md)")]


def test_a_distilled_line_keeps_its_subject_day_and_project(agent, said, workspace):
    (workspace / "memory" / "2026-12-01.md").write_text(
        "# 2026-12-01\n\n- Call with Orla. We agreed on weekly invoices.\n"
        "- **Fenwick:** all well. Deadline is tomorrow.\n"
        "\n## Nordlicht\n\n- Deadline is 18 December.\n\n## Project: atlas\n\n- Logo\n  - Deadline is 18 December.\n"
    )
    said("We chose Zig.", project="acme")
    agent.heartbeat()
    assert distilled(workspace) == [
        "- Decision: Call with Orla › We agreed on weekly invoices. (memory/2026-12-01.md)",
        "- Date: Fenwick › Deadline is tomorrow (2 December 2026). (memory/2026-12-01.md)",
        "- Date: Nordlicht › Deadline is 18 December. (memory/2026-12-01.md)",
        "- Date [project atlas]: Project: atlas › Logo › Deadline is 18 December. (memory/2026-12-01.md)",
        "- Decision [project acme]: We chose Zig. (memory/2026-12-19.md)",
    ]
    assert str(distilled_on(distilled(workspace)[0])) == "2026-12-01"


def test_a_distilled_line_is_evidence_only_once_its_note_is_gone(agent, workspace):
    note = workspace / "memory" / "2026-12-01.md"
    note.write_text("## Nordlicht\n\n- Deadline is tomorrow.\n")
    agent.heartbeat()
    assert known(agent, "Nordlicht deadline") == ["Deadline is tomorrow."]
    note.unlink()
    assert known(agent, "Nordlicht deadline") == ["Nordlicht › Deadline is tomorrow (2 December 2026)."]


@pytest.mark.parametrize(
    "log",
    [
        "user: We chose Zig.\nassistant: No, I'm running it.\n\n## Decisions\n\n- I'll use a wrapper.\nuser: Thanks\n",
        "- **Assistant:** I'll use a wrapper.\n  We decided to wait.\n- We chose Zig.\n",
        "### Assistant\n\nI'll use a wrapper.\n\n### User\n\nWe chose Zig.\n",
        "- Actually, the import works.\n- 10:00 Decision (assistant): I'll use a wrapper.\n- We chose Zig.\n",
    ],
)
def test_an_assistants_words_are_not_distilled(agent, workspace, log):
    (workspace / "memory" / "2026-12-01-fix.md").write_text(log)
    agent.heartbeat()
    assert distilled(workspace) == ["- Decision: We chose Zig. (memory/2026-12-01-fix.md)"]


def test_one_undo_takes_back_a_heartbeat_with_what_it_distilled(agent, said, workspace, clock):
    file, memory = workspace / "MEMORY.md", agent.parts.memory
    before = file.read_text()
    for _ in range(3):
        agent.ask("Remember that the deploy target is Frankfurt", project="acme")
    said("We chose Zig.")
    clock.advance(hours=1)
    agent.heartbeat()
    assert "Zig" in file.read_text() and memory.hot_entries()
    file.write_text(f"Mine\n{file.read_text()}")
    memory.undo(clock())
    assert not memory.hot_entries()
    agent.heartbeat()
    assert file.read_text() == f"Mine\n{before}"


OLD, NEW = "We use Redis for the cache", "We use Memcached for the cache"


@pytest.mark.parametrize(
    ("entry", "file", "text", "promoted"),
    [
        (OLD, "workspace/memory/2026-12-10.md", f"- {NEW}", False),
        (OLD, "workspace/memory/2026-12-10.md", f"- 09:00 Said [project acme]: {NEW}", False),
        (OLD, "workspace/memory/2026-12-10.md", f"- 09:00 Said [project garden]: {NEW}", True),
        (OLD, "workspace/memory/2026-12-10.md", f"- 09:00 Asked: Which? → Answer (unverified): {NEW}", True),
        (OLD, "workspace/memory/2026-11-10.md", f"- {NEW}", True),
        (OLD, "memory/projects/acme.md", f"- {NEW} <!-- beckmann: user 2026-12-01 -->", False),
        (f"~~{OLD}~~", "memory/projects/acme.md", "", False),
        (
            OLD,
            "memory/archive/superseded.md",
            f"- ~~{OLD}~~ (2026-12-10, from projects/acme.md, superseded by your choice)"
            " <!-- beckmann: user 2026-12-10 -->",
            False,
        ),
    ],
)
def test_an_entry_that_is_out_of_date_is_not_promoted(agent, settings, clock, entry, file, text, promoted):
    (settings.memory_dir / "projects" / "acme.md").write_text(f"- {entry} <!-- beckmann: user 2026-12-01 -->\n")
    top, *rest = Path(file).parts
    with getattr(settings, f"{top}_dir").joinpath(*rest).open("a") as opened:
        opened.write(f"{text}\n")
    for _ in range(3):
        agent.parts.memory.note_uses([entry], clock())
    report = agent.heartbeat().report
    assert (bool(agent.parts.memory.hot_entries()), "out of date" not in report) == (promoted, promoted)
