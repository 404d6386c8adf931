import json
import shutil

import pytest

from beckmann_agent.agent import Agent
from beckmann_agent.graph.authoring.patch import apply_patch
from tests.candidates.office import graph_text
from tests.support.daemon import wait_for

PHRASINGS = ["Why do cats purr?", "What is the purpose of purring in cats?", "What makes a cat purr?"]


@pytest.mark.parametrize("embedder_name", ["none", pytest.param("default", marks=pytest.mark.slow)])
def test_from_three_questions_to_an_answer_from_the_new_node(shared, home, monkeypatch, beckmann, embedder_name):
    graph = home / "skill" / "graph.json"
    shutil.copytree(shared / "graph", graph.parent, copy_function=shutil.copyfile)
    graph.parent.chmod(0o700)
    monkeypatch.setenv("BECKMANN_GRAPH", str(graph))
    if embedder_name == "default":
        monkeypatch.delenv("BECKMANN_EMBEDDER")
    original, patch, output = graph.read_text(), home / "patch.json", home / "new.json"

    with Agent.open() as agent:
        assert [agent.ask(question, escalate=True).reason for question in PHRASINGS] == ["no-coverage"] * 3
        queue = agent.parts.outbox.root / "extension-candidates" / "queue.json"
        [candidate] = json.loads(beckmann("candidates", "list", "--json").stdout)
        assert candidate["count"] == 3
        assert json.loads(queue.read_text())["candidates"] == [candidate]
        beckmann("candidates", "accept", candidate["id"])
        exported = beckmann("candidates", "export").stdout
        assert not any(question in exported for question in PHRASINGS)

        patch.write_text(exported.replace('"op": "add",', '"op": "add"', 1))
        assert "line 4" in beckmann("graph", "apply", patch, "--output", output, code=1).stderr
        assert not output.exists()
        patch.write_text(exported)
        beckmann("graph", "apply", patch, "--output", output)
        assert graph.read_text() == original

        graph.write_text(output.read_text()[:5000])
        assert "line " in beckmann("candidates", "export", code=1).stderr
        assert json.loads(queue.read_text())["candidates"][0]["status"] == "accepted"
        output.replace(graph)

        answer = agent.ask(PHRASINGS[0], escalate=True)
        assert (answer.route, answer.nodes[0]) == ("graph", candidate["entity_id"])
        [closed] = json.loads(beckmann("candidates", "list", "--all", "--json").stdout)
        assert (closed["id"], closed["status"]) == (candidate["id"], "closed")
        [note] = agent.parts.outbox.root.glob("*-covered.notice.md")
        assert all(question in note.read_text() for question in PHRASINGS)

    page = beckmann("graph", "view", answer.name).stdout.strip()
    assert page == str(agent.parts.outbox.root / f"{answer.name}.graph.html")
    assert f'"trail":{{"question":"{PHRASINGS[0]}"' in (agent.parts.outbox.root / page).read_text()


@pytest.mark.slow
def test_the_daemon_takes_a_tick_and_closes_on_a_changed_graph(home, monkeypatch, desk):
    (home / "graph.json").write_text(graph_text())
    monkeypatch.setenv("BECKMANN_GRAPH", str(home / "graph.json"))
    monkeypatch.setenv("BECKMANN_RESCAN_INTERVAL", "0.3")
    desk.start_thread()
    desk.drop("deep/cat.txt", PHRASINGS[0])
    queue, candidate_id = "extension-candidates/queue.md", "BKM-20261219-001-EXT"
    wait_for(lambda: candidate_id in desk.wait(queue))
    desk.tick(queue, f"accept {candidate_id}")
    wait_for(lambda: "1 accepted" in desk.read(queue))
    agent = desk.agent()
    patched = apply_patch(agent.parts.graphs.document(), agent.parts.candidates.export(agent.now()).patch)
    agent.close()
    (home / "graph.json").write_bytes(patched.data)
    assert "cat.answer.md" in desk.wait(f"{candidate_id}-covered.notice.md")


def test_an_export_never_overwrites_another_file(home, beckmann):
    (home / "graph.json").write_text('{"entities": []}')
    assert "not an earlier export" in beckmann("candidates", "export", "-o", home / "graph.json", code=1).stderr
    assert (home / "graph.json").read_text() == '{"entities": []}'
