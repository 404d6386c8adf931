import json
import os

import pytest

from beckmann_agent.graph.authoring.check import check_graph
from beckmann_agent.graph.errors import GraphLoadError, GraphMissingError
from beckmann_agent.graph.loading.source import GraphSource


def test_the_first_release_keeps_all_its_text(settings, shared):
    source = GraphSource(settings, str(shared / "graph"))
    graph = source.load()
    assert (graph.version, graph.type_key, len(graph.nodes), graph.starter) == ("1.0.0", "typ", 375, False)
    for entity in source.document().records("entities"):
        assert entity["description"].strip() in graph.nodes[entity["id"]].description


@pytest.mark.parametrize("key", ["scientific_status", "scientific status"])
def test_later_releases_have_type_and_status(source_of, key):
    entities = [{"id": "A", "type": "T", key: "metaphor"}, {"id": "B", "description": None}]
    relations = [{"subject": "A", "predicate": "p", "object": "B", key: "Hypothesis"}]
    graph = source_of({"entities": entities, "relations": relations}).load()
    assert (graph.nodes["A"].type, graph.nodes["A"].status, graph.edges[0].status) == ("T", "metaphor", "hypothesis")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encoding_and_layout_do_not_change_the_graph(source_of, content, encoding):
    plain = source_of(content).load()
    text = json.dumps(content, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    assert source_of(text.encode(encoding)).load() == plain


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package.json", '{"version": "2.10.0"}'),
        ("SKILL.md", "---\nname: x\nmetadata:\n  version: '2.10.0'\n---\n"),
        ("CHANGELOG.md", "# Changes\n## [2.9.0] - 2026-01-02\n## v2.10.0\n## 01.02.2026\n"),
    ],
)
def test_the_version_is_read_beside_the_file(settings, write, content, name, text):
    source = GraphSource(settings, str(write(content).parent))
    assert source.load().version == "unknown"
    write(content).with_name(name).write_text(text)
    assert source.load().version == "2.10.0"


def test_an_installed_skill_replaces_the_starter(settings, home, write, content):
    source = GraphSource(settings)
    assert source.load().starter
    write(content, home / ".openclaw/workspace/skills/beckmann-knowledge-graph")
    assert "Tide" in source.load().nodes


def test_a_change_is_picked_up_and_a_named_graph_never_becomes_the_starter(source_of, write, content):
    source = source_of(content)
    first = source.load()
    assert source.load() is first
    content["entities"].append({"id": "Storm"})
    file = write(content)
    assert "Storm" in source.load().nodes
    assert source.load().content_hash != first.content_hash
    file.unlink()
    with pytest.raises(GraphMissingError):
        source.load()
    assert source.peek() is None
    os.mkfifo(file)
    with pytest.raises(GraphLoadError, match="not a regular file"):
        source.load()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"entities": [\n{"id": "A"} {}]}', "line 2, column 13"),
        (b'{"entities": [{"id": "A', "ends too early"),
        (b"[" * 100_000, "too deep"),
        (b'{"entities": []}', 'no list "relations"'),
        (b'{"entities": [3], "relations": []}', 'has an "id"'),
        (b'{"entities": [], "relations": [],\n"entities": []}', "second list .* line 2"),
    ],
    ids=range(6),
)
def test_a_broken_file_says_where(source_of, data, message):
    with pytest.raises(GraphLoadError, match=message):
        source_of(data).load()


def test_the_starter_graph_is_complete_and_clean(settings):
    source = GraphSource(settings)
    graph = source.load()
    assert len(graph.nodes) >= 80
    assert len(graph.edges) >= 150
    assert all(part.description and part.status for part in (*graph.nodes.values(), *graph.edges))
    assert check_graph(source.document()) == []


def test_unusable_records_are_counted_and_control_codes_dropped(source_of, content):
    content["entities"] += [{"typ": "Nameless"}, {"id": "Sun", "description": "\x1b[32mHot.\x1b[0m\x00"}]
    content["relations"].append({"subject": "sun ", "predicate": "warms", "object": "Tide"})
    graph = source_of(content).load()
    assert (graph.left_out, len(graph.edges), graph.nodes["Sun"].description) == (2, 3, "Hot.")
