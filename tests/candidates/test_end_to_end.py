import json
import shutil

import pytest

from beckmann_agent.agent import Agent

PHRASINGS = ["Why do zebras have stripes?", "What is the purpose of zebra stripes?", "What are a zebra's stripes for?"]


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
        queue = agent.outbox.root / "extension-candidates" / "queue.json"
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
        [note] = agent.outbox.root.glob("*-covered.notice.md")
        assert all(question in note.read_text() for question in PHRASINGS)

    page = beckmann("graph", "view", answer.name).stdout.strip()
    assert page == str(agent.outbox.root / f"{answer.name}.graph.html")
    assert f'"trail":{{"question":"{PHRASINGS[0]}"' in (agent.outbox.root / page).read_text()


def test_an_export_never_overwrites_another_file(home, beckmann):
    (home / "graph.json").write_text('{"entities": []}')
    assert "not an earlier export" in beckmann("candidates", "export", "-o", home / "graph.json", code=1).stderr
    assert (home / "graph.json").read_text() == '{"entities": []}'
