import json
from collections import Counter
from itertools import product

import jsonpatch
import pytest

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.authoring.check import check_graph
from beckmann_agent.graph.authoring.patch import PatchError, additions_patch, apply_patch, apply_patch_data
from beckmann_agent.graph.authoring.saving import save_graph
from beckmann_agent.graph.finding.paths import connect
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Edge, Node

STORM = Node("Stürm 风", "Cause", "Strong wind.")
PATCH = additions_patch([STORM], [Edge(STORM.id, "leads to", "Tide", "It piles water up.")], "typ")


@pytest.mark.parametrize("layout", [{"indent": 2}, {"indent": "\t"}, {}, {"separators": (",", ":")}])
@pytest.mark.parametrize("escaped", [True, False])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_the_result_is_what_the_authors_own_tool_would_write(source_of, content, layout, escaped, encoding, line_end):
    def saved(value):
        return json.dumps(value, ensure_ascii=escaped, **layout).replace("\n", line_end).encode(encoding)

    assert apply_patch(source_of(saved(content)).document(), PATCH).data == saved(jsonpatch.apply_patch(content, PATCH))


def test_a_patch_takes_the_targets_spelling(source_of):
    entities = [{"id": "Tide", "type": "T", "scientific status": "established", "description": "D"}]
    document = source_of({"entities": entities, "relations": []}).document()
    patch = additions_patch([Node("B", "U", "E", "metaphor")], [Edge("B", "leads to", "Tide")], "typ")
    result = json.loads(apply_patch(document, patch).data)
    assert result["entities"][1] == {"id": "B", "type": "U", "scientific status": "metaphor", "description": "E"}
    assert result["relations"][0]["object"] == "Tide"


@pytest.mark.parametrize(
    ("operations", "message"),
    [
        (additions_patch([Node("tide")], []), r"operation 1 \(line 2\) adds a duplicate entity.*line 3"),
        (additions_patch([STORM, STORM], []), "operation 2 .* duplicate entity"),
        (additions_patch([], [Edge("Tide", "leads_to", "Überflutung_Küste")]), "duplicate relation"),
        (additions_patch([], [Edge("Tides", "p", "Moon")]), "dangling.*Did you mean 'Tide'"),
        ([{"op": "remove", "path": "/entities/0"}], "does not add"),
        ([{"op": "add", "path": "/entities/-", "value": 3}], 'no text for "id"'),
        ({}, "not a JSON list"),
    ],
)
def test_a_bad_patch_is_refused_with_its_position(source_of, content, operations, message):
    with pytest.raises(PatchError, match=message):
        apply_patch_data(source_of(content).document(), json.dumps(operations, indent=1).encode(), "patch.json")


def test_only_the_source_itself_is_replaced_without_force(source_of, write, content, tmp_path):
    source = source_of(content)
    applied = apply_patch(source.document(), PATCH)
    (other := tmp_path / "notes.json").write_text("mine")
    with pytest.raises(PatchError, match="--force"):
        save_graph(applied, other)
    assert other.read_text() == "mine"
    save_graph(applied, write(content))
    assert STORM.id in source.load().nodes


def test_check_finds_each_kind(source_of, content):
    content["entities"] += [{"id": "Moon", "typ": "Body"}, {"id": "tides"}, {"typ": "Nameless"}]
    content["relations"] += [{"subject": "Sun", "predicate": "leads_to", "object": "Tide"}, content["relations"][0]]
    findings = {finding.kind: finding for finding in check_graph(source_of(content).document())}
    assert {kind: finding.positions for kind, finding in findings.items()} == {
        "unusable-record": ["/entities/6"],
        "dangling-relation": ["/relations/3"],
        "repeated-id": ["/entities/1", "/entities/4"],
        "missing-type": ["/entities/5"],
        "orphan": ["/entities/5"],
        "repeated-relation": ["/relations/0", "/relations/4"],
        "near-duplicate": ["/entities/0", "/entities/5"],
        "predicate-spelling": ["/relations/1", "/relations/3"],
    }
    assert findings["repeated-id"].lines == [8, 23]


def test_check_on_the_first_release(settings, shared):
    counts = Counter(finding.kind for finding in check_graph(GraphSource(settings, str(shared / "graph")).document()))
    assert (counts["repeated-id"], counts["missing-type"], counts["dangling-relation"]) == (16, 7, 0)


def test_paths_say_which_way_the_arrows_run(source_of, content):
    content["entities"].append({"id": "Island"})
    graph = source_of(content).load()
    ways = [
        connect(graph, *ends) for ends in (("moon", "Tide"), ("Tide", "Moon"), ("Moon", "Dyke"), ("Moon", "Island"))
    ]
    assert [way.direction for way in ways] == ["forward", "backward", "mixed", "none"]
    assert ways[2].edges == graph.edges
    with pytest.raises(BeckmannError, match="Did you mean 'Dyke'"):
        connect(graph, "Moon", "Dykke")


def test_the_commands(beckmann, write, content, tmp_path, monkeypatch):
    monkeypatch.setenv("BECKMANN_GRAPH", str(file := write(content)))
    before, new = file.read_bytes(), tmp_path / "new.json"
    beckmann("graph", "apply", "-", "--output", new, stdin=json.dumps(PATCH))
    assert file.read_bytes() == before
    assert json.loads(beckmann("graph", "info", new, "--json").stdout)["entities"] == 5
    assert "0 findings" in beckmann("graph", "check", new, "--strict").stdout
    assert "Moon --[triggers]--> Tide" in beckmann("graph", "path", "Moon", "Tide").stdout


def test_slips_are_found_among_many_ids_wherever_they_fall(source_of):
    ids = ["".join(letters) + " in the long run" for letters in product("bdfgk", "aeiou", "lmnprs", ["ight", "ollow"])]
    slips = {"Thermohaline circulation": "Zhermohaline circulation", "Photosynthesis rate": "Photosynthesis ratte"}
    entities = [{"id": each} for each in (*slips, *ids, *slips.values())]
    found = [each.names for each in check_graph(source_of({"entities": entities, "relations": []}).document())]
    assert [pair for pair in map(list, slips.items()) if pair not in found] == []
