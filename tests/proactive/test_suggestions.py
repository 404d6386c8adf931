import shutil
from datetime import date

import pytest

from beckmann_agent.errors import UsageError
from beckmann_agent.proactive.workspace.events import events

ANALYSIS = "**Answer**\nPerhaps.\n\n**New questions opened**\n- Can a copy be conscious?\n- Who knows?\n"


@pytest.fixture
def tick(agent, settings, clock):
    def tick(name, label, reply=""):
        path = settings.outbox_dir / "suggestions" / f"{name}.md"
        text = path.read_text().replace("## Your reply\n", f"## Your reply\n{reply}\n")
        path.write_text(text.replace(f"- [ ] {label}", f"- [x] {label}"))
        agent.parts.proactive.suggestions.apply_ticks(clock().date())

    return tick


def test_a_month_with_a_birthday_a_repeated_request_and_a_decision_gives_those_three(agent, live, settings):
    agent.ask("Remember that Anna's birthday is on 14 January")
    agent.ask("We decided to move the shop to Hetzner because it is cheaper.", escalate=False)
    for request in (
        "Summarise the sales report",
        "Please summarise the sales report.",
        "Can you summarise the sales report?",
    ):
        live(2)
        agent.ask(request, escalate=False)
    for question in ("How do I list hidden files?", "What is 17 times 3?", "How do I undo a commit?"):
        live(7)
        agent.ask(question)
        agent.heartbeat()
    assert live(4) == ["2026-12-25-repeat", "2027-01-02-follow-up", "2027-01-07-date"]
    repeat, decision, birthday = (path.read_text() for path in sorted(settings.outbox_dir.glob("suggestions/*")))
    assert "2026-12-21, 2026-12-23, 2026-12-25" in repeat and "recurring-patterns.md:" in repeat
    assert "Hetzner" in decision and "outcome-journal.md:" in decision
    assert "Anna" in birthday and "in 7 days" in birthday and "memory.md:" in birthday


def test_12_idle_days_make_no_model_call_and_no_file(agent, live, model, home):
    def files():
        return {path: path.stat().st_mtime_ns for path in (home / "beckmann").rglob("*") if path.is_file()}

    model.strong = True
    agent.ask("My cat Miso needs insulin daily. How do I set a timer?", thread="t")
    live()
    agent.parts.candidates.refresh(agent.now())
    calls, before = len(model.prompts), files()
    for _ in range(2):
        live(6)
        agent.heartbeat()
    assert len(model.prompts) == calls
    assert {path.parent.name for path, _ in files().items() - before.items()} <= {"heartbeat"}


def test_one_draft_a_day_the_most_urgent_first_and_none_twice(agent, live, settings, workspace):
    agent.remember("The tax return is due on 2026-12-24")
    agent.remember("Ben's birthday: Dec 22")
    (workspace / "MEMORY.md").write_text("## Birthdays\n\n- Ben, 22 December\n")
    assert live(10) == ["2026-12-19-date", "2026-12-20-date"]
    assert "Ben" in (settings.outbox_dir / "suggestions" / "2026-12-19-date.md").read_text()


def test_a_dismissal_outlives_the_state_the_draft_and_the_year(agent, live, tick, settings, clock):
    agent.remember("Ben's birthday is 22 December")
    agent.remember("Cleo's anniversary is 23 December")
    tick(live(1)[0], "dismiss")
    shutil.rmtree(settings.state_dir)
    shutil.rmtree(settings.outbox_dir)
    assert live(3) == []
    clock.advance(days=362)
    [name] = live(2)
    assert "Cleo" in (settings.outbox_dir / "suggestions" / f"{name}.md").read_text()


@pytest.mark.parametrize(("label", "drafts"), [("dismiss", 3), ("no more", 1), ("accept", 4)])
def test_dismissals_silence_a_kind(said, live, tick, clock, label, drafts):
    for request in ("Convert the invoices", "Water the garden", "Translate the menu", "Sort my photos") * 3:
        said(request)
    for _ in range(5):
        tick(live()[-1], label)
        clock.advance(days=1)
    assert len(live()) == drafts


def test_accepting_a_repeated_request_schedules_it(said, live, tick, settings):
    for _ in range(3):
        said("Summarise the sales report")
    tick(live()[0], "accept")
    live(6)
    assert list(settings.inbox_dir.glob("*.txt")) == []
    live(1)
    assert [path.read_text() for path in settings.inbox_dir.glob("*.txt")] == ["Summarise the sales report\n"]


def test_a_deep_question_goes_to_the_graph_only_after_a_tick_and_only_once(said, live, tick, settings):
    said("What is consciousness?", ANALYSIS, route="graph", reason=None)
    [name] = live()
    assert list(settings.inbox_dir.glob("deep/*")) == []
    tick(name, "accept")
    [question] = settings.inbox_dir.glob("deep/*")
    assert question.read_text() == "Can a copy be conscious?\n"
    question.unlink()
    tick(name, "accept")
    assert list(settings.inbox_dir.glob("deep/*")) == []


def test_a_question_put_off_comes_back_unless_it_was_analysed(said, live):
    said("What is time?", reason="later")
    said("What is time?", route="graph", reason=None)
    assert live(2) == []
    said("Does free will exist?", reason="later")
    assert live(20) == ["2026-12-22-deep"]


@pytest.mark.parametrize("by_file", [True, False])
def test_a_follow_up_becomes_a_lesson_only_with_a_second_tick(agent, said, live, tick, workspace, clock, by_file):
    said("We decided to move the shop to Hetzner.")
    [name] = live(14)
    reply = "It was cheaper. Next time, test the backups first."
    assert agent.parts.proactive.take_reply(name, reply, clock()) if by_file else tick(name, "accept", reply) is None
    assert live(1) == [name]
    assert reply in (workspace / "notes/areas/outcome-journal.md").read_text()
    assert "backups" not in (workspace / "AGENTS.md").read_text()
    with pytest.raises(UsageError):
        agent.parts.proactive.take_reply(name, "hm", clock())
    tick(name, "accept")
    live(1)
    assert (workspace / "AGENTS.md").read_text().count("- Next time, test the backups first. (after") == 1
    assert list(agent.settings.outbox_dir.glob("*.notice.md")) == []


def test_an_unknown_project_is_asked_about(agent, said, live, workspace, clock):
    for topic in ("colours", "fonts", "margins", "tables", "footers"):
        said(f"Which {topic}?", project="atlas")
    [name] = live()
    agent.parts.proactive.take_reply(name, "A map for cyclists", clock())
    assert "atlas for:** A map for cyclists" in (workspace / "USER.md").read_text()
    assert not agent.parts.proactive.take_reply("some-answer", "yes", clock())


def test_the_wishlist_names_what_was_missing(said, live, workspace):
    said("Please send an email to the landlord")
    said("How do I send an email?")
    said("Why do eels migrate?", reason="no-coverage")
    live()
    assert [line for line in (workspace / "notes/areas/capability-wishlist.md").open() if line[0] == "-"] == [
        "- 2026-12-19 Sending messages: Please send an email to the landlord\n",
        "- 2026-12-19 A graph that covers this: Why do eels migrate?\n",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Anna's birthday is March 14th, 1990", "2027-03-14"),
        ("Birthday of Leo: 29 February", "2027-02-28"),
        ("Die Abgabe ist am 14. März", "2027-03-14"),
        ("妈妈的生日是3月14日", "2027-03-14"),
        ("Passport expires 05.01.2027", "2027-01-05"),
        ("The report is due on Friday", "2026-12-25"),
        ("The deadline is in 2 weeks", "2027-01-02"),
        ("The deadline was 2026-11-01", None),
        ("Sort by due date (corrected 2026-12-24)", None),
        ("We may meet the deadline", None),
        ("Released on 2026-12-24", None),
        ("The 24 December deadline is cancelled", None),
        ("Due on 31 February", None),
    ],
)
def test_dates(text, expected):
    today = date(2026, 12, 19)
    days = [str(day) for event in events(text, today) if (day := event.next_on(today))]
    assert days == ([expected] if expected else [])


def test_a_mark_that_decides_nothing_is_told_and_a_pasted_box_is_no_part_of_the_reply(agent, live, settings, workspace):
    agent.ask("We decided to move the shop to Hetzner because it is cheaper.", escalate=False)
    name = live(15)[0]
    path, error = settings.outbox_dir / f"suggestions/{name}.md", settings.outbox_dir / f"tick-in-{name}.error.md"
    page = path.read_text()
    for line, told in (("- [/] accept", "not a clear tick"), ("- [x] accept", "no reply")):
        path.write_text(page.replace("- [ ] accept", line))
        live()
        assert told in error.read_text()
    path.write_text(page.replace("- [ ] accept", "It went well.\n• [×] accept"))
    live()
    journal = (workspace / "notes/areas/outcome-journal.md").read_text()
    assert "It went well." in journal and "accept" not in journal
