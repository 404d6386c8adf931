"""A graph as notes and back, and what people then do to the notes."""

import json
import os
import unicodedata

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.authoring.check import check_graph
from beckmann_agent.graph.authoring.patch import PatchError, additions_patch, apply_patch, type_patch
from beckmann_agent.graph.authoring.saving import save_graph
from beckmann_agent.graph.errors import GraphLoadError, GraphMissingError
from beckmann_agent.graph.loading.document import build_graph, read_document
from beckmann_agent.graph.loading.skill import LAYOUT_FILE, Release
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.graph.notes.names import folded
from beckmann_agent.graph.notes.writing import as_notes
from beckmann_agent.settings import load_settings
from tests.support.commands import in_process, remarks_of


@pytest.fixture
def vault(settings, tmp_path):
    def make(notes, opened=True):
        if opened:
            (tmp_path / "vault/.obsidian").mkdir(parents=True, exist_ok=True)
        for name, text in notes.items():
            (path := tmp_path / "vault" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return GraphSource(settings, str(tmp_path / "vault"))

    return make


def notes_of(content):
    document = read_document([(json.dumps(content).encode(), "graph.json")])
    return as_notes(document, build_graph(document, Release("graph"))).files


def said(source):
    return [(*edge.triple, edge.description) for edge in source.load().edges]


def snapshot(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_real_graph_comes_back_whole_after_obsidian_has_rewritten_every_property(vault, settings, shared):
    real = GraphSource(settings, str(shared / "graph"))
    files = as_notes(real.document(), real.load()).files
    assert len(files) == len(real.load().nodes) + 1
    for name, text in files.items():
        if text.startswith("---\n"):
            _, head, body = text.split("---\n", 2)
            files[name] = f"\ufeff---\n{yaml.safe_dump(yaml.safe_load(head), width=60)}---\n{body}".replace(
                "\n", "\r\n"
            )
    source = vault({unicodedata.normalize("NFD", name): text for name, text in files.items()})
    assert source.document().without_dangling().data == (shared / "graph/graph.json").read_bytes() + b"\n"
    assert (source.load().name, source.load().version) == (real.load().name, "1.0.0")


PIECES = [
    "a",
    "B",
    " ",
    "\n",
    "\r",
    "\t",
    "[[",
    "]]",
    "[",
    "]",
    "::",
    "- ",
    "## ",
    "Relations",
    "---",
    "```",
    "`",
    "%%",
]
PIECES += [
    "&#10;",
    "\xa0",
    "|",
    "/",
    ".",
    ". A",
    "(",
    ")",
    "—",
    "é",
    "e\u0301",
    "\0",
    "\ud800",
    "type:: x",
    "<b>",
    "*",
    "_",
    "#",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
VALUE = TEXT | st.sampled_from([None, True, 7, 1e-7, "007", "no", [], ["a", "[[b]]"], {"a": [1]}])
KEY = TEXT | st.sampled_from(["typ", "type", "scientific status", "description", "aliases", "graph_id", "tags", "ID"])


@st.composite
def graphs(draw):
    names = st.sampled_from(["a", "A", "CON", "x.png", "x.md", "a (conflicted copy)", "n" * 300, 5, "null"])
    ids = st.sampled_from(["ok", *draw(st.lists(TEXT | names, max_size=4))])
    extra = st.dictionaries(KEY, VALUE, max_size=3)
    entity = st.builds(lambda name, more: {"id": name} | more, ids, extra)
    relation = st.builds(
        lambda s, p, o, more: {"subject": s, "predicate": p, "object": o} | more, ids, TEXT, ids, extra
    )
    entities = [{"id": "ok"}, *draw(st.lists(entity | VALUE, max_size=5))]
    return {"entities": entities, "about": draw(VALUE), "relations": draw(st.lists(relation, max_size=5))}


@settings(max_examples=40)
@given(graphs())
@example(
    {
        "entities": [{"id": "A", "description": "```\nopen"}],
        "relations": [{"subject": "A", "predicate": "is", "object": "A"}],
    }
)
def test_any_graph_comes_back_whole(tmp_path_factory, content):
    folder, files = tmp_path_factory.mktemp("notes"), notes_of(content)
    assert len(set(map(folded, files))) == len(files)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    back = GraphSource(load_settings(), str(folder)).document().without_dangling().data
    assert json.dumps(json.loads(back)) == json.dumps(content)


def test_a_graphs_text_runs_nothing_in_obsidian():
    text = "<img src=x> ![](http://example.org/a.png) `$= dv.x` <% tp.y %>\n```dataviewjs\nz\n```"
    note = notes_of({"entities": [{"id": "A", "description": text}], "relations": []})["A.md"]
    assert not [each for each in ("<img", "![", "`", "<%") if each in note]


def test_edits_to_exported_notes_show_at_once_in_the_graphs_own_spelling(vault, content, tmp_path):
    files = notes_of(content)
    source, folder = vault(files), tmp_path / "vault"
    assert source.load().nodes["Tide"].type == "Effect"
    (folder / "Dyke.md").unlink()
    (folder / "Moon.md").unlink()
    vault(
        {
            "Sky/Luna.md": files["Moon.md"].replace("gravity", "pull"),
            "Tide.md": files["Tide.md"].replace("twice", "2 times") + "- feeds:: [[luna]] [status:: metaphor]\n",
        }
    )
    assert said(source) == [
        ("Tide", "leads to", "Überflutung_Küste", ""),
        ("Tide", "feeds", "Luna", ""),
        ("Luna", "triggers", "Tide", "By its pull."),
    ]
    tide, _, luna = source.document().records("entities")
    assert (tide["description"], luna) == (
        "The sea rises and falls 2 times a day.",
        content["entities"][1] | {"id": "Luna"},
    )
    assert source.document().records("relations")[1]["scientific_status"] == "metaphor"


@pytest.mark.parametrize(
    ("text", "relations"),
    [
        ("leads to:: [[B]]", [("leads to", "B", "")]),
        ("- **leads to**:: [[b]], [[Sub/C#Top|it]] — Both.", [("leads to", "B", "Both."), ("leads to", "C", "Both.")]),
        ("- leads_to [[B]] (slowly)", [("leads to", "B", "slowly")]),
        ("-\xa0is\xa0a::\xa0[[B]]", [("is a", "B", "")]),
        ("* is part of [[Bee]]", [("is part of", "B", "")]),
        ("- is a [[B]]\n- Is a kind of [[C]]", [("is a", "B", ""), ("is a kind of", "C", "")]),
        ("- Leads to [[B]]\n- Causes [[C]]", [("leads to", "B", ""), ("causes", "C", "")]),
        ("- leads_to [[B]], blocks [[C]] (often)", [("leads to", "B", ""), ("blocks", "C", "often")]),
        ("- needs [[B]] and is part of [[C]]", [("needs", "B", ""), ("is part of", "C", "")]),
        (
            "- is_a [[B]], not [[C]]",
            [("is a", "B", "is_a B, not C"), ("relates to", "C", "is_a B, not C")],
        ),
        ("leads to::\n\n- [[B]] — Soon.\n- [[C]]", [("leads to", "B", "Soon."), ("leads to", "C", "")]),
        ("- leads to::\n\t- [[B]]\n- [[C]]", [("leads to", "B", ""), ("relates to", "C", "C")]),
        ("up::\n- [[B]]\n\nText.\n- [[C]]", [("up", "B", ""), ("relates to", "C", "C")]),
        ('---\nrelations: {leads_to: "[[B]]", up: [[C]]}\n---\n', [("leads to", "B", ""), ("up", "C", "")]),
        ("- leads to:: [[B]] — It is\n  wrapped.", [("leads to", "B", "It is wrapped.")]),
        ("It is old. leads to:: [[B]]", [("leads to", "B", "")]),
        ("up:: [[B]] down:: [[C]]", [("up", "B", ""), ("down", "C", "")]),
        ("Rain [leads to:: [[B]]] here.", [("leads to", "B", "Rain leads to B here.")]),
        ('---\nleads_to:\n  - "[[B]]"\n  - [[C]]\n---\n', [("leads to", "B", ""), ("leads to", "C", "")]),
        ("---\nup: [[B]], [[C]]\ntype: '[[B]]'\n---\n", [("up", "B", ""), ("up", "C", "")]),
        ("One. It feeds [[B|bees]], e.g. in May. Three.", [("relates to", "B", "It feeds bees, e.g. in May.")]),
        ("It is wrapped before\n[[B]] comes up.", [("relates to", "B", "It is wrapped before B comes up.")]),
        ("- Bought at [[B]]\n- the [[C]]", [("relates to", "B", "Bought at B"), ("relates to", "C", "the C")]),
        (
            "## See also\n- [[B#^x1]]\n\n![[C]]",
            [("relates to", "B", "See also: B"), ("relates to", "C", "See also: C")],
        ),
        ("> [!tip]\n> Ask [the sea](Sub/C.md).", [("relates to", "C", "Ask the sea.")]),
        ("| [[B\\|bee]] | hums |", [("relates to", "B", "bee | hums")]),
        ("`[[B]]` %%[[B]]%% <!-- [[B]] -->\n```\nx:: [[B]]\n```\n![[a.png]] [[#Top]] [[A]] [w](https://b.org/B)", []),
    ],
)
def test_the_ways_to_write_a_link(vault, text, relations):
    source = vault({"A.md": text, "B.md": "---\naliases: Bee, Imme\n---\nText.", "Sub/C.md": "Text."})
    assert [each[1:] for each in said(source)] == relations
    assert [each for each in source.document().remarks if "dangling" in each.kind] == []


def test_a_note_reads_as_obsidian_shows_it(vault):
    text = "---\nid: 20240101\nType: [Idea, Draft]\n---\n# A\nstatus:: Open\n#tag\n\nIt ==needs== [[B|bees]]. ^x1\n"
    node = (
        vault({"A.md": f"{text}\n## Why\nSo.\n```dataview\nLIST\n```\n## Links\nup:: [[B]]", "B.md": ""})
        .load()
        .nodes["A"]
    )
    assert (node.type, node.status, node.description) == ("Idea, Draft", "open", "It needs bees.\n\nWhy:\nSo.")


def test_namesakes_are_told_apart_and_a_link_means_the_nearest(vault):
    source = vault({"x/Plan.md": "X.", "y/Plan.md": "Y.", "y/A.md": "a:: [[plan]]\nb:: [[x/Plan]]\nc:: [[../x/Plan]]"})
    assert [each[2] for each in said(source)] == ["y/Plan", "x/Plan", "x/Plan"]


def test_what_is_no_node_is_reported_with_its_place(vault):
    notes = {
        "A.md": "Text.\n\nup:: [[Gone]]\nSee [[Later]].",
        "A (conflicted copy).md": "Old.",
        "Bad.md": "---\ntype: [\n---\nStill read.",
        "Binary.md": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)),
        "Empty.md": "# Empty\n",
        "Forms/Daily.md": "Today",
        ".obsidian/templates.json": '{"folder": "Forms"}',
        ".trash/Old.md": "Deleted.",
    }
    source = vault(notes)
    assert list(source.load().nodes) == ["A", "Bad", "Empty"]
    found = [each for each in check_graph(source.document()) if each.kind not in ("orphan", "missing-type")]
    assert [(each.kind, each.place(on_one_line=False)) for each in found] == [
        ("unreadable-note", "Bad.md line 1"),
        ("unreadable-note", "Binary.md line 1"),
        ("dangling-relation", "A.md line 3"),
        ("dangling-link", "A.md line 4"),
        ("empty-note", "Empty.md line 1"),
        ("skipped-note", "A (conflicted copy).md line 1"),
        ("skipped-note", "Forms/Daily.md line 1"),
    ]
    assert source.document().without_dangling().content["relations"] == []


def test_the_agents_own_folders_are_no_part_of_a_vault(vault, tmp_path):
    vault({"A.md": "Text.", "out/old.answer.md": "An answer."})
    source = GraphSource(load_settings(outbox_dir=tmp_path / "vault/out"), str(tmp_path / "vault"))
    assert list(source.load().nodes) == ["A"]


@pytest.mark.parametrize("name", ["SKILL.md", "README.md", "CONTRIBUTING.md", "docs/Format.md"])
def test_a_folder_without_its_graph_is_not_taken_for_notes(vault, tmp_path, name):
    with pytest.raises(GraphMissingError):
        vault({"README.md": f"See [this]({name}).", name: "Text."}, opened=False).load()
    assert "entit" in in_process("graph", "from-notes", tmp_path / "vault", tmp_path / "asked.json")


def test_a_link_between_notes_makes_a_vault(vault):
    assert list(vault({"A.md": "On [[B]].", "B.md": "Text."}, opened=False).load().nodes) == ["A", "B"]


def test_no_value_is_dropped_beside_links_or_for_a_name_given_twice(vault):
    text = '---\ntags: [a]\nneeds: ["[[B]]", time]\nmore: {up: "[[B]]", by: me}\n---\n#b #a\n\n#c\n'
    source = vault({"A.md": text, "B.md": ""})
    kept = {"id": "A", "tags": ["a", "b", "c"], "needs": ["time"], "more": {"by": "me"}}
    assert (source.document().records("entities")[0], [each[1] for each in said(source)]) == (kept, ["needs", "up"])


def test_a_note_named_like_an_attachment_is_linked_as_soon_as_it_exists(vault, tmp_path):
    source = vault({"A.md": "reads:: [[Robots.txt]]\n\n![[a.png]]", "B.md": "Text."})
    assert said(source) == []
    vault({"Web/robots.txt.md": "Rules."})
    save_graph(
        apply_patch(source.document(), additions_patch([], [Edge("B", "has", "robots.txt")])), tmp_path / "vault"
    )
    assert said(source) == [("A", "reads", "robots.txt", ""), ("B", "has", "robots.txt", "")]


def test_an_unreadable_folder_is_reported(vault, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("Shut"):
            raise PermissionError(13, "Permission denied")  # root, who may run the tests, can read any folder
        return real(path)

    source = vault({"A.md": "Text.", "Shut/B.md": "Text."})
    monkeypatch.setattr(os, "scandir", scandir)
    (remark,) = source.document().remarks
    assert (remark.kind, remark.note, "Permission denied" in remark.message) == ("unreadable-note", "Shut/", True)


def test_a_renamed_note_keeps_the_kinds_of_its_values(vault, tmp_path):
    entities = [{"id": "A", "code": 1}, {"id": "B", "code": 2}, {"id": "C", "code": "7"}, {"id": "D", "code": 8}]
    relations = [{"subject": "C", "predicate": "p", "object": end, "w": w} for end, w in (("A", 3), ("B", "4"))]
    source = vault(notes_of({"entities": entities, "relations": relations}))
    (tmp_path / "vault/C.md").rename(tmp_path / "vault/Sea.md")
    assert source.document().records("entities")[-1] == {"id": "Sea", "code": "7"}
    assert source.document().records("relations") == [each | {"subject": "Sea"} for each in relations]


def test_a_patchs_keys_and_values_survive_in_notes(vault, tmp_path):
    entity = {"id": "N", "type": "T", "connection to (base)": "x", "code": "7", "sure": False}
    relation = {"subject": "A", "predicate": "has", "object": "N", "weight": 3, "refs": ["a", "b"]}
    patch = [{"op": "add", "path": f"/{to}/-", "value": v} for to, v in (("entities", entity), ("relations", relation))]
    source = vault({"A.md": "Text."})
    save_graph(apply_patch(source.document(), patch), tmp_path / "vault")
    assert entity in source.document().records("entities") and source.document().records("relations") == [relation]
    assert source.load().name == "vault"


def test_a_new_note_takes_no_link_from_an_alias(vault, tmp_path):
    source = vault({"A.md": "up:: [[Levain]], [[a-b]]", "Starter.md": "---\naliases: [levain, a-b]\n---\n"})
    with pytest.raises(PatchError, match="'levain', as an alias of 'Starter'"):
        apply_patch(source.document(), additions_patch([Node("Levain")], []))
    save_graph(apply_patch(source.document(), additions_patch([Node("a/b")], [])), tmp_path / "vault")
    assert said(source) == [("A", "up", "Starter", "")]


def test_one_file_of_patched_notes_says_what_the_notes_would(vault, settings, tmp_path):
    vault({"A.md": "needs:: [[salt]], [[Gone]]\n\nIt comes of [[B]].", "B.md": "Text."})
    patch = additions_patch([Node("Salt")], [Edge("B", "causes", "A", "It comes of B.")])
    (tmp_path / "patch.json").write_text(json.dumps(patch))
    for name in ("new", "new.json"):
        shown = in_process(
            "graph", "apply", tmp_path / "patch.json", "--graph", tmp_path / "vault", "-o", tmp_path / name
        )
        new = GraphSource(settings, str(tmp_path / name))
        assert said(new) == [("A", "needs", "Salt", ""), ("B", "causes", "A", "It comes of B.")]
    assert "A.md line 1: there is no note 'Gone'" in shown and "salt" not in shown


def test_a_copy_keeps_permissions_and_names_what_it_lacks(vault, tmp_path):
    source = vault(NOTES | {".git/HEAD": "x", "Sub/.gitignore": "x"})
    modes = {"A.md": 0o664, "C.md": 0o600, "a.png": 0o755, "Sub": 0o750}
    for name, mode in modes.items():
        (tmp_path / "vault" / name).chmod(mode)
    assert save_graph(apply_patch(source.document(), PATCH), tmp_path / "new").not_copied == [".git", "Sub/.gitignore"]
    assert {name: (tmp_path / "new" / name).stat().st_mode & 0o777 for name in modes} == modes


def test_a_folder_that_changes_its_meaning_is_remarked_on(vault, write, content, tmp_path):
    vault({"A.md": "Text."})
    (patch := tmp_path / "patch.json").write_text("[]")
    folder, other = tmp_path / "vault", tmp_path / "other"
    assert "not the notes" in remarks_of("graph", "apply", patch, "--graph", folder, "-o", folder / "graph.json")
    assert remarks_of("graph", "apply", patch, "--graph", write(content), "-o", f"{other}/") == ""
    assert json.loads((other / "graph.json").read_text()) == content
    assert "means the notes" in remarks_of("graph", "to-notes", other, "--graph", other, "--force")


def test_a_damaged_layout_is_named(vault, content):
    with pytest.raises(GraphLoadError, match=f"{LAYOUT_FILE} cannot be read"):
        vault(notes_of(content) | {LAYOUT_FILE: '{"shapes": 1}'}).load()


PATCH = additions_patch([Node("Storm: 风", "Cause", "Wind.")], [Edge("A", "leads_to", "Storm: 风", "Often 风.")])
PATCH += type_patch("B", 0, "Insect", "type")
NOTES = {
    "A.md": "Café au lait.\r\n\r\n- leads to:: [[B]]\r\n\r\nMore.".encode("cp1252"),
    "Sub/B.md": "---\ntype:\ntags: [x]\n---\nHums.",
    "C.md": b"\xef\xbb\xbfOdd  \r\nends\n",
    "a.png": b"\x89PNG",
    ".obsidian/app.json": "{}",
}


@pytest.mark.parametrize("output", ["new", "vault"])
def test_a_patch_changes_only_the_notes_that_gain_something(vault, settings, tmp_path, output):
    source = vault(NOTES)
    before = snapshot(tmp_path / "vault")
    save_graph(apply_patch(source.document(), PATCH), tmp_path / output)
    after, new = snapshot(tmp_path / output), GraphSource(settings, str(tmp_path / output))
    assert {name for name in after | before if after.get(name) != before.get(name)} == {
        "A.md",
        "Sub/B.md",
        "Storm - 风.md",
    }
    assert after["Sub/B.md"] == b"---\ntype: Insect\ntags: [x]\n---\nHums."
    assert said(new) == [("A", "leads to", "B", ""), ("A", "leads to", "Storm: 风", "Often 风.")]
    assert new.load().nodes["A"].description == "Café au lait.\n\nMore."
    assert output == "vault" or snapshot(tmp_path / "vault") == before
    with pytest.raises(PatchError, match=r"'B' has one at line 1 of Sub/B\.md"):
        apply_patch(new.document(), PATCH)


def test_a_note_that_cannot_take_its_line_stops_the_whole_patch(vault, tmp_path):
    source = vault(NOTES | {"A.md": "```\nnever closed"})
    before = snapshot(tmp_path / "vault")
    with pytest.raises(BeckmannError, match="close its code block"):
        save_graph(apply_patch(source.document(), PATCH), tmp_path / "vault")
    assert snapshot(tmp_path / "vault") == before


def test_the_commands_overwrite_nothing_unasked(write, content, tmp_path):
    graph, folder, back = write(content), tmp_path / "notes", tmp_path / "back.json"
    assert "as 4 notes" in in_process("graph", "to-notes", folder, "--graph", graph)
    (folder / "Tide.md").write_text("Mine, on [[Sun]].")
    with pytest.raises(BeckmannError, match=r"already holds Tide\.md"):
        in_process("graph", "to-notes", folder, "--graph", graph)
    back.write_text("mine")
    with pytest.raises(BeckmannError, match="--force"):
        in_process("graph", "from-notes", folder, back)
    assert (back.read_text(), (folder / "Tide.md").read_text()) == ("mine", "Mine, on [[Sun]].")
    assert "Tide.md line 1: there is no note 'Sun'" in in_process("graph", "from-notes", folder, back, "--force")
    in_process("graph", "to-notes", folder, "--graph", graph, "--force")
    in_process("graph", "from-notes", folder, back, "--force")
    assert json.loads(back.read_text()) == content
