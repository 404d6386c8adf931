"""Each hit's date, project and history, through `Agent` and the real splitter."""

import os
from datetime import date, timedelta

import pytest

from beckmann_agent import Agent
from beckmann_agent.language.dates import Period
from beckmann_agent.search.records import Earlier

STAMP = "<!-- beckmann: user 2026-09-01 -->"


@pytest.fixture
def agent(settings, clock):
    clock.now = clock.now.replace(year=2026, month=12, day=1)
    with Agent.open(settings, clock=clock) as agent:
        yield agent


@pytest.fixture
def write(settings, clock):
    def write(name, *lines):
        path = settings.workspace_dir / name[1:] if name[0] == "~" else settings.memory_dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        os.utime(path, (clock.now.timestamp(),) * 2)
        return path

    return write


@pytest.mark.parametrize(
    ("name", "text", "day"),
    [
        ("memory.md", f"## 2026-01-01\n- A quokka {STAMP}", "2026-09-01"),
        ("memory.md", "- [2026-03-04] A quokka", "2026-03-04"),
        ("domains/zoo.md", "# Since 2025-01-01\n## 4 March 2026\n- A quokka", "2026-03-04"),
        ("~notes/diary-2025.md", "## Tuesday 4 March\n- A quokka", "2025-03-04"),
        ("~notes/diary.md", "## 24 December\n- A quokka", "2025-12-24"),
        ("~notes/zoo.md", "---\ndate: 2026-03-04\n---\n- A quokka", "2026-03-04"),
        ("~memory/2026-03-04.md", "- A quokka was born on 1 May 2020", "2026-03-04"),
        ("~memory/2026-03-04.md", "- 2026-08-01: the quokka is due", "2026-03-04"),
        ("~MEMORY.md", "- Decision: Buy a quokka (memory/2026-03-04.md)", "2026-03-04"),
        ("memory.md", "- The quokka came on 4 March 2026", None),
        ("memory.md", "## 4 March 2027\n- A quokka", None),
        ("~notes/zoo.md", "---\ndate: [\n---\n- A quokka", None),
    ],
)
def test_a_hit_has_the_day_on_which_it_was_said(agent, write, name, text, day):
    write(name, text)
    [hit] = agent.search("quokka")
    assert (str(hit.date), hit.dated) == (day or "2026-12-01", bool(day))


def test_first_sight_outlives_a_move_a_counter_and_the_index(agent, write, settings, clock):
    write("memory.md", "- A quokka")
    agent.search("quokka")
    clock.advance(days=30)
    write("memory.md", "- A wombat")
    write("domains/zoo.md", "- A quokka (used 2x)")
    for _ in range(2):
        assert [agent.search(word)[0].date for word in ("quokka", "wombat")] == [date(2026, 12, 1), date(2026, 12, 31)]
        clock.advance(days=30)
        write("memory.md", "- A wombat")
        (settings.state_dir / "search.db").unlink()


def test_an_old_file_is_as_old_as_its_last_save(agent, write, clock):
    write("memory.md", "- A quokka")
    clock.advance(days=30)
    assert agent.search("quokka")[0].date == date(2026, 12, 1)


@pytest.mark.parametrize(("days", "expected"), [(2, date(2026, 12, 1)), (30, date(2026, 12, 31))])
def test_a_line_that_returns_after_long_is_said_anew(agent, write, clock, days, expected):
    for line in ("- A quokka", "- A wombat"):
        write("memory.md", line)
        agent.search("quokka")
    clock.advance(days=days)
    write("memory.md", "- A quokka")
    assert agent.search("quokka")[0].date == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("projects/acme.md", "- Deploy to Frankfurt"),
        ("archive/projects/acme.md", "- Deploy to Frankfurt"),
        ("memory.md", "## From projects/acme.md\n- Deploy to Frankfurt"),
        ("~memory/2026-03-04.md", "- 10:00 Decision [project acme]: Deploy to Frankfurt"),
        ("~notes/plan.md", "---\nproject: acme\n---\n- Deploy to Frankfurt"),
    ],
)
def test_projects_stay_apart(agent, write, name, text):
    write(name, text)
    write("projects/garden.md", "- Deploy to the Pi")
    write("domains/ops.md", "- Never deploy on Fridays")
    for project, expected in (("garden", {"garden", None}), ("Acme", {"acme", None}), (None, {"acme", "garden", None})):
        assert {hit.project for hit in agent.search("deploy", project=project)} == expected


def test_a_heading_names_a_project_once_that_exists(agent, write):
    write("~memory/2026-03-04.md", "## Acme", "- Deploy to Frankfurt")
    assert agent.search("Frankfurt")[0].project is None
    write("projects/acme.md", "- Tabs")
    assert agent.search("Frankfurt")[0].project == "acme"


def test_history_comes_with_what_replaced_it_and_on_request(agent, write):
    write("memory.md", f"- I live in Porto {STAMP}")
    write(
        "archive/superseded.md",
        f"- ~~I live in Riga~~ (2026-03-02, from memory.md, said 2025-01-01, superseded by “I live in Tartu”) {STAMP}",
        f"- ~~I live in Tartu~~ (2026-09-01, from memory.md, said 2026-03-02, superseded by “I live in Porto”) {STAMP}",
    )
    [hit] = agent.search("Where do I live?")
    assert hit.supersedes == (Earlier("I live in Tartu", date(2026, 3, 2)), Earlier("I live in Riga", date(2025, 1, 1)))
    found = [(hit.text, hit.superseded) for hit in agent.search("Where do I live?", history=True)]
    assert set(found) == {("I live in Porto", False), ("I live in Tartu", True), ("I live in Riga", True)}


def test_neighbours_share_the_heading(agent, write):
    write("domains/zoo.md", "## A", "- Ant", "## B", "- Bat", "- Quokka", f"- {'Long cat. ' * 200}End", "- Dog", "- X")
    near = agent.parts.index.around(agent.search("quokka")[0], agent.parts.main, 2)
    assert [hit.text[-3:] for hit in near] == ["Bat", "End", "Dog"]


def test_days_are_listed_and_asked_for_from_today(agent, write, clock):
    today = clock.now.date()
    for back in (1, 2, 20):
        write(f"~memory/{today - timedelta(days=back)}.md", f"- Swam {back} lengths")
    write("memory.md", "- Swam, undated")
    listed = agent.parts.index.during(Period(today.toordinal() - 2, today.toordinal()), agent.parts.main)
    assert [hit.text for hit in listed] == ["Swam 2 lengths", "Swam 1 lengths"]
    assert agent.search("How far did I swim 20 days ago?")[0].text == "Swam 20 lengths"


def test_the_value_that_holds_now_comes_first_unless_the_past_is_asked_about(agent, write):
    write("~memory/2026-06-08.md", "- The staging port is 5433.", "- Mira lives in Tartu.", "- Invoice 12 is paid.")
    later = "- The staging port is 6544.", "- Mira moved from Tartu to Porto.", "- Invoice 13 is paid."
    write("~memory/2026-11-23.md", *later)
    first = {
        "What is the staging port?": "6544",
        "Where does Mira live?": "Porto",
        "What was the staging port in June?": "5433",
        "Is invoice 12 paid?": "12",
    }
    assert [query for query, word in first.items() if word not in agent.search(query, limit=1)[0].text] == []


def test_a_new_amount_comes_first_but_not_someone_elses(real_embedder_env, embedder, clock):
    with Agent.open(clock=clock) as agent:
        (daily := agent.settings.workspace_dir / "memory").mkdir(parents=True)
        (daily / "2026-05-04.md").write_text("- Rent is 900 euros a month.\n")
        (daily / "2026-10-02.md").write_text("- The landlord raised the rent to 980 euros.\n")
        (daily / "2026-11-02.md").write_text("- Mira's rent is 700 euros a month.\n")
        assert "980" in agent.search("How much is my rent?")[0].text
