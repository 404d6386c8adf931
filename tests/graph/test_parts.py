import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from beckmann_agent import Agent
from beckmann_agent.graph.authoring.check import check_graph
from beckmann_agent.graph.authoring.patch import PatchError, additions_patch, apply_patch, type_patch
from beckmann_agent.graph.authoring.saving import save_graph
from beckmann_agent.graph.errors import GraphLoadError, GraphMissingError
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import SKILL_NAME, Edge, Node
from beckmann_agent.settings import load_settings

PATCH = additions_patch([Node("Storm", "Cause", "Strong wind.")], [Edge("Storm", "leads to", "Tide")])


def publish(content, skill, total, encoding="utf-8"):
    """As the skill is released: a relation stands in the parts of both its ends."""
    (folder := skill / "Results-and-Tools").mkdir(parents=True, exist_ok=True)
    (skill / "package.json").write_text(json.dumps({"name": SKILL_NAME, "version": "3.1.0"}))
    (folder / "graph_overview.json").write_text('{"entities": [{"id": "Overview"}], "relations": []}')
    count = len(content["entities"])
    for index in range(total):
        entities = content["entities"][index * count // total : (index + 1) * count // total]
        ids = {entity["id"] for entity in entities}
        relations = [each for each in content["relations"] if ids & {each["subject"], each["object"]}]
        part = {"_meta": {"segment_index": index + 1, "segment_total": total}, "entities": entities}
        file = folder / f"graph_Part_{index + 1}_of_{total}.json"
        file.write_text(json.dumps(part | {"relations": relations}, indent=2, ensure_ascii=False), encoding)
        file.with_name(f"{file.stem}_summary.md").write_text("# Summary\n")
    return folder


@pytest.fixture
def skill(home):
    return home / ".claude/skills" / SKILL_NAME


@pytest.fixture
def real(shared):
    return json.loads((shared / "graph/graph.json").read_bytes())


@pytest.mark.parametrize("total", [1, 3, 12])
def test_the_real_graph_in_parts_is_the_whole_graph(settings, shared, real, skill, total):
    whole = GraphSource(settings, str(shared / "graph"))
    folder = publish(real, skill, total, "utf-8-sig")
    for named in ("", skill, skill.parent, folder, folder / f"graph_Part_{total}_of_{total}.json"):
        source = GraphSource(settings, str(named))
        graph = source.load()
        assert list(graph.nodes.items()) == list(whole.load().nodes.items())
        assert sorted(graph.edges, key=repr) == sorted(whole.load().edges, key=repr)
        assert (graph.name, graph.version, len(source.document().records("relations"))) == (SKILL_NAME, "3.1.0", 599)
    found, expected = ([each.kind for each in check_graph(one.document())] for one in (source, whole))
    assert found == expected


def test_repeats_that_are_not_a_crossing_stay(settings, content, skill):
    content["relations"].append(content["relations"][0])
    file = publish(content, skill, 4) / "graph_Part_2_of_4.json"
    part = json.loads(file.read_text())
    part["relations"].append(content["relations"][1] | {"description": "At spring tide."})
    file.write_text(json.dumps(part, indent=2))
    source = GraphSource(settings)
    assert source.load().edges[1].description == "At spring tide."
    assert [[name[11] for name in each.parts] for each in check_graph(source.document())] == [["1", "1"], ["1", "2"]]


def test_the_newest_release_wins_and_changes_are_picked_up(settings, content, write, skill):
    source = GraphSource(settings)
    write(content, skill)
    for total, added in ((9, "Storm"), (10, "Surge"), (10, "Ebb")):
        assert source.load() is source.load()
        content["entities"].append({"id": added})
        folder = publish(content, skill, total)
        assert added in source.load().nodes
    assert "Surge" not in GraphSource(settings, str(folder / "graph_Part_2_of_9.json")).load().nodes


def test_a_missing_part_is_named_and_nothing_stands_in(settings, content, write, skill):
    write(content, skill)
    publish(content, skill, 2)
    file = publish(content, skill, 11) / "graph_Part_10_of_11.json"
    file.unlink()
    for named in ("", skill, file, file.with_name("graph_Part_1_of_11.json")):
        with pytest.raises(GraphLoadError, match=r"lacks 1 of its 11 parts: graph_Part_10_of_11\.json"):
            GraphSource(settings, str(named)).load()


@pytest.mark.parametrize("name", ["graph_Part_3_of_2.json", "graph_Part_0_of_2.json", "graph_Part_1_of_3.json"])
def test_a_part_that_does_not_exist_is_not_taken_for_the_others(settings, content, skill, name):
    with pytest.raises(GraphLoadError, match=f"{name} is missing"):
        GraphSource(settings, str(publish(content, skill, 2) / name)).load()


def test_a_skill_without_any_part_is_not_the_starter(settings, skill):
    (skill / "Results-and-Tools").mkdir(parents=True)
    with pytest.raises(GraphMissingError):
        GraphSource(settings).load()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("graph_Part_2_of_2.json", '{"entities": [\n{} {}]}', r"graph_Part_2_of_2\.json is not valid JSON at line 2"),
        ("graph_Part_2_of_2.json", None, r"graph_Part_2_of_2\.json is only a copy of graph_Part_1_of_2"),
        ("graph_Part_3_of_2.json", "{}", r"graph_Part_3_of_2\.json is one too many"),
        ("graph_Part_02_of_2.json", "{}", "one too many"),
    ],
)
def test_a_wrong_part_is_named(settings, content, skill, name, text, message):
    folder = publish(content, skill, 2)
    (folder / name).write_text(text or (folder / "graph_Part_1_of_2.json").read_text())
    with pytest.raises(GraphLoadError, match=message):
        GraphSource(settings).load()


def test_a_parts_url_brings_the_others(settings, content, skill):
    folder = publish(content, skill, 3)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=skill.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{SKILL_NAME}/{folder.name}/graph_Part_2_of_3.json?key=hidden"
        graph = GraphSource(settings, url).load()
        assert (graph.name, graph.content_hash) == (SKILL_NAME, GraphSource(settings).load().content_hash)
        with pytest.raises(GraphLoadError, match=r"graph_Part_4_of_3\.json \(HTTP 404"):
            GraphSource(settings, url.replace("2_of", "4_of")).load()
        (folder / "graph_Part_3_of_3.json").unlink()
        with pytest.raises(GraphLoadError, match=r"graph_Part_3_of_3\.json \(HTTP 404"):
            GraphSource(settings, url).load()
        server.shutdown()


def test_a_patch_never_replaces_a_part(settings, content, skill):
    folder = publish(content, skill, 2)
    document = GraphSource(settings).document()
    with pytest.raises(PatchError, match="Name another --output"):
        save_graph(apply_patch(document, PATCH), folder / "graph_Part_2_of_2.json", force=True)
    with pytest.raises(PatchError, match=r"line 7 of graph_Part_2_of_2\.json"):
        apply_patch(document, additions_patch([Node("Überflutung_Küste")], []))
    assert GraphSource(settings).document() == document


def test_the_commands(beckmann, content, skill, tmp_path):
    content["entities"].append({"id": "Island", "typ": "Place"})
    publish(content, skill, 2)
    assert "Parts:      2\nEntities:   5\nRelations:  3\n" in beckmann("graph", "info").stdout
    assert "graph_Part_2_of_2.json line 17: 'Island' is in no relation" in beckmann("graph", "check").stdout
    assert "3 steps apart" in beckmann("graph", "path", "Moon", "Dyke").stdout
    assert json.loads(beckmann("graph", "view", "--json").stdout)["relations"] == 3
    assert f"{SKILL_NAME} v3.1.0 (5 nodes, 3 relations)" in beckmann("doctor").stdout
    beckmann("graph", "apply", "-", "--output", tmp_path / "new.json", stdin=json.dumps(PATCH))
    new = json.loads((tmp_path / "new.json").read_text())
    assert {section: records[:-1] for section, records in new.items()} == content


def test_a_deep_question_is_answered_from_the_parts(real, skill, clock):
    publish(real, skill, 12)
    with Agent(load_settings()) as agent:
        result = agent.ask("Is free will an illusion, given the Libet experiment?", escalate=True)
    assert result.route == "graph"
    assert f"Source: {SKILL_NAME}, version 3.1.0" in result.answer


@pytest.mark.parametrize(
    ("place", "beside", "name"),
    [
        ("tides/graph.json", {}, "tides"),
        ("work/coast.json", {}, "coast"),
        ("work/graph.json", {"package.json": '{"name": "sea-graph"}'}, "sea-graph"),
        ("work/graph.json", {"SKILL.md": "---\r\nversion: 1.0\r\nname: 'sea-skill'\r\n---\r\n"}, "sea-skill"),
        (f"{SKILL_NAME}/coast.json", {"package.json": json.dumps({"name": SKILL_NAME, "version": "3.1.0"})}, "coast"),
    ],
)
def test_an_own_graph_has_its_own_name(settings, content, tmp_path, place, beside, name):
    (file := tmp_path / place).parent.mkdir()
    for each, text in (beside | {file.name: json.dumps(content)}).items():
        file.with_name(each).write_text(text)
    graph = GraphSource(settings, str(file)).load()
    assert graph.name == name
    assert graph.version != "3.1.0"


def test_a_copy_of_the_real_graph_keeps_its_name_and_the_released_hash(settings, shared, tmp_path):
    graph = GraphSource(settings, str(shutil.copy(shared / "graph/graph.json", tmp_path / "download.json"))).load()
    assert (graph.name, graph.content_hash) == (SKILL_NAME, "a09ffa227f85a434")


@pytest.mark.parametrize("in_place", [False, True])
def test_a_patch_changes_only_the_parts_that_gain_something(settings, content, skill, tmp_path, in_place):
    del content["entities"][1]["typ"]
    folder, output = publish(content, skill, 4, "utf-16"), skill if in_place else tmp_path / "new"
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    patch = PATCH + type_patch("Moon", 1, "Body", "type")
    save_graph(apply_patch(GraphSource(settings).document(), patch), output)
    after = {file.name: file.read_bytes() for file in (output / folder.name).iterdir()}
    assert sorted(name[11] for name in before if after[name] != before[name]) == ["1", "2", "4"]
    new = GraphSource(settings, str(output))
    assert (new.load().version, len(new.document().records("relations"))) == ("3.1.0", 4)
    assert new.document().records("entities")[1] == content["entities"][1] | {"typ": "Body"}
