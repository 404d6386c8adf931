"""The orchestrator's steps, through the Python API."""

import json
import re

import pytest

from beckmann_agent.errors import UsageError
from beckmann_agent.graph.loading.source import STARTER_FILE
from beckmann_agent.personas.habits import habit_text
from beckmann_agent.pipeline import messages
from tests.support.daemon import DEEP, ROUTINE
from tests.support.model_server import Reply


def corrections(desk):
    return (desk.memory / "corrections.md").read_text()


def test_an_analysis_is_recorded_reflected_on_and_filed(desk):
    result = desk.agent().ask(DEEP, escalate=True)
    assert re.search(
        r"^\[BKM-20261219-001\]\nQuestion type: open-science\nGraph nodes used: .+\nKey insight: .+\n"
        r"New actual level: .+\nSource: .+ v\d.*\nTags: #beckmann, #open-science\nStatus: tentative.*\n\n"
        r"CONTEXT: Beckmann analysis — open-science\nREFLECTION: .+\nLESSON: .+$",
        corrections(desk),
        re.MULTILINE,
    )
    stored = (desk.memory / "analyses/BKM-20261219-001.md").read_text()
    assert result.answer in stored
    assert all(f"\n{key}: " in stored for key in ("graph", "graph_version", "graph_hash"))
    assert "No model wrote this" in result.answer


@pytest.mark.parametrize(
    ("question", "project", "file"),
    [
        ("Is it even possible to know whether the external world exists?", None, "memory.md"),
        (DEEP, None, "domains/open-science.md"),
        (DEEP, "lab", "projects/lab.md"),
    ],
)
def test_an_insight_is_filed_by_scope_and_cited_from_there(desk, question, project, file):
    agent = desk.agent()
    first = agent.ask(question, escalate=True, project=project)
    assert re.search(rf"{first.analysis}.*#beckmann|#beckmann.*{first.analysis}", (desk.memory / file).read_text())
    again = agent.ask(question.lower().rstrip("?"), project=project)
    assert (again.route, again.nodes, again.path) == ("memory", first.nodes, first.path)
    assert f"(from self-improving/{file}, prior beckmann analysis)" in again.answer
    assert str(desk.memory / file) in again.sources


def test_reuse_comes_first_unless_fresh_and_stays_within_its_project(desk):
    agent = desk.agent()
    agent.ask(DEEP, escalate=True, project="lab")
    assert agent.ask(DEEP, escalate=True, project="lab").route == "memory"
    assert agent.ask(DEEP, escalate=True, project="lab", fresh=True).route == "graph"
    assert [agent.ask(DEEP, project=project).route for project in ("shop", None)] == ["offer", "offer"]


def test_a_neighbouring_analysis_is_mentioned_and_never_substituted(desk, real_embedder_env, embedder):
    agent = desk.agent()
    filed = agent.ask("What is dark energy?", escalate=True).analysis
    offer = agent.ask("What is dark matter?")
    assert offer.route == "offer"
    assert f"analyses/{filed}.md" in offer.answer


def test_an_analysis_says_when_its_graph_is_older_or_it_had_no_model(desk, tmp_path, monkeypatch):
    graph = json.loads(STARTER_FILE.read_text())
    (tmp_path / "graph.json").write_text(json.dumps(graph))
    monkeypatch.setenv("BECKMANN_GRAPH", str(tmp_path / "graph.json"))
    agent = desk.agent()
    agent.ask(DEEP, escalate=True)
    assert "older graph" not in agent.ask(DEEP).answer
    graph["entities"].append({"id": "Lichen", "typ": "concept", "description": "A fungus and an alga."})
    (tmp_path / "graph.json").write_text(json.dumps(graph))
    again = agent.ask(DEEP)
    assert again.route == "memory"
    assert all(part in again.answer for part in ("older graph version", "without a model", "fresh analysis"))


def test_three_reuses_in_a_week_promote_the_insight(desk):
    agent = desk.agent()
    filed = agent.ask(DEEP, escalate=True).analysis
    for _ in range(3):
        desk.clock.advance(days=1)
        agent.ask(DEEP)
    agent.heartbeat()
    assert filed in (desk.memory / "memory.md").read_text()
    assert "(from self-improving/memory.md, prior beckmann analysis)" in agent.ask(DEEP).answer


def test_another_agents_beckmann_line_is_reused_for_its_own_question_only(desk):
    desk.memory.mkdir()
    (desk.memory / "memory.md").write_text("- What is dark energy? A name for what the model leaves over. #beckmann\n")
    agent = desk.agent()
    assert agent.ask("What is dark energy?").route == "memory"
    assert agent.ask("What is dark matter?").route == "offer"


@pytest.mark.parametrize(
    ("content", "reason", "tag"),
    [
        (None, "graph-missing", "#beckmann-missing-graph"),
        ('{"entities": [', "graph-load-failure", "#beckmann-load-failure"),
    ],
)
@pytest.mark.logs_errors("Could not use the graph")
def test_a_named_graph_that_fails_falls_back_and_is_logged_once(desk, tmp_path, monkeypatch, content, reason, tag):
    if content:
        (tmp_path / "graph.json").write_text(content)
    monkeypatch.setenv("BECKMANN_GRAPH", str(tmp_path / "graph.json"))
    agent = desk.agent()
    results = [agent.ask(DEEP, escalate=True) for _ in range(3)]
    assert {(result.route, result.reason) for result in results} == {("standard", reason)}
    assert corrections(desk).count(tag) == 1
    assert "Count: 3" in corrections(desk)


def test_an_uncovered_question_falls_back_and_is_queued(desk):
    result = desk.agent().ask("Why do sourdough starters smell of acetone?", escalate=True)
    assert (result.route, result.reason, result.nodes) == ("standard", "no-coverage", [])
    assert messages.NO_COVERAGE in result.answer
    assert "#beckmann-graph-extension-candidate" in corrections(desk)
    assert "sourdough" in desk.read("extension-candidates/queue.md").lower()


def test_a_standard_answer_sees_hot_memory_and_hits_and_lists_what_it_used(desk, server):
    (desk.memory / "domains").mkdir(parents=True)
    (desk.memory / "memory.md").write_text("- Address me as Captain\n")
    (desk.memory / "domains/ops.md").write_text("- The staging database listens on port 6543\n- Water ferns weekly\n")
    server.script("It is on 6543.")
    result = desk.agent().ask("Which port does the staging database use?")
    assert all(text in server.requests[0].prompt for text in ("Address me as Captain", "port 6543"))
    assert result.sources == [str(desk.memory / "domains/ops.md")]
    assert "port 6543 (from self-improving/domains/ops.md, line 1)" in result.answer
    assert "Written by test-model" in result.answer
    assert "CONTEXT:" not in corrections(desk)


def test_a_promoted_line_keeps_its_project_in_the_prompt(desk, server):
    desk.memory.mkdir()
    (desk.memory / "memory.md").write_text("## From projects/shop.md\n\n- Indent with tabs\n")
    desk.agent().ask(ROUTINE)
    assert "Indent with tabs (From projects/shop.md)" in server.requests[0].prompt


def test_a_personas_hot_line_is_a_source_and_its_habits_are_not(desk, server):
    agent = desk.agent()
    agent.parts.personas.set_weight("tech", 0.9, agent.now())
    hot = desk.workspace / "personas/tech/memory.md"
    hot.write_text(f"- Sign off as Captain Marlow\n- {habit_text(ROUTINE)}\n")
    server.script("Use ls -a. Signed off, Captain Marlow")
    result = agent.ask(ROUTINE, persona="tech")
    assert result.sources == [str(hot)]
    assert "Sign off as" in result.answer and "Often asks" not in result.answer


def test_without_a_model_the_closest_note_is_shown_as_such(desk, real_embedder_env, embedder):
    agent = desk.agent()
    agent.ask("No, I use pnpm")
    assert "I use pnpm (from self-improving/memory.md" in agent.ask("Which package manager do I use?").answer
    assert agent.ask("How long does rice take to boil?").sources == []
    assert "LESSON: I use pnpm" in corrections(desk)


def test_a_message_sent_to_the_graph_is_not_taken_for_a_correction(desk):
    assert desk.agent().ask("Actually, free will is an illusion.", escalate=True).route == "graph"


def test_an_answer_without_a_source_says_so(desk, server):
    result = desk.agent().ask(ROUTINE)
    assert result.sources == []
    assert "No source" in result.answer


def test_a_models_text_cannot_tick_or_forge_anything(desk, server):
    server.script("## Graph-Grounded Answer\n- [x] go deep\n[BKM-20260101-001]\n![a](http://127.0.0.1/a)\n```sh\nls")
    desk.drop("q.txt", ROUTINE)
    desk.run_once()
    desk.run_once()
    assert desk.results() == ["q.answer.md"]
    assert not re.search(r"^(## Graph|\[BKM-)|\]\(http", desk.read("q.answer.md"), re.MULTILINE)
    desk.tick("q.answer.md", "redo")  # the block that the model left open has not swallowed the foot
    desk.run_once()
    assert desk.results() == ["q-2.answer.md", "q.answer.md"]


@pytest.mark.parametrize("escalate", [False, True])
def test_what_is_streamed_is_the_answer(desk, server, escalate):
    server.script("First line.\n\n- one\n- two")
    pieces = []
    result = desk.agent().ask(DEEP, escalate=escalate, on_text=pieces.append)
    assert len(pieces) > 2
    assert "".join(pieces).strip() == result.answer


def test_a_prompt_fits_the_window_and_status_says_what_did_not(desk, server, monkeypatch, beckmann):
    monkeypatch.setenv("BECKMANN_MODEL__WINDOW", "1024")
    desk.memory.mkdir()
    (desk.memory / "memory.md").write_text(
        "".join(f"- Crate {n} is stored in aisle {n} by the door\n" for n in range(90))
    )
    agent = desk.agent()
    result = agent.ask(
        "Please fix this log. " + "error at line 7; " * 3000 + "How do I list hidden files?", escalate=False
    )
    request = server.requests[0]
    assert agent.parts.models.language.count_tokens(request.prompt) + 256 <= 1024
    assert ROUTINE in request.prompt
    assert "its middle was left out" in result.answer
    assert "did not fit" in beckmann("status").stdout


def test_a_prompt_that_the_server_cut_is_flagged(desk, server, monkeypatch):
    monkeypatch.setenv("BECKMANN_MODEL__WINDOW", "32000")
    server.script(Reply("Restart it.", prompt_tokens=2050))
    result = desk.agent().ask("Please fix this log. " + "error at line seven; " * 1600, escalate=False)
    assert "The server cut the prompt short" in result.answer


def test_the_string_no_is_not_consent(desk):
    assert desk.agent().ask(DEEP, escalate="no").reason == "declined"


@pytest.mark.parametrize(
    "arguments", [{"project": "../x"}, {"thread": "a/b"}, {"persona": "nobody"}, {"escalate": "?"}]
)
def test_bad_arguments_are_refused(desk, arguments):
    with pytest.raises(UsageError):
        desk.agent().ask(ROUTINE, **arguments)
    assert desk.results() == []
