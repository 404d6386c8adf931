import json

import jsonpatch
import pytest

from beckmann_agent.candidates.deciding.review import Edits
from beckmann_agent.errors import BeckmannError
from tests.candidates.office import CATS, EELS, ENTITIES, ICE, graph_text


@pytest.mark.parametrize("type_key", ["typ", "type"])
def test_the_patch_holds_accepted_candidates_with_their_edits(offices, clock, type_key):
    office = offices(type_key=type_key)
    edits = Edits("Purring", "mechanism", "A low hum.", relations=["is a=feedback_loop"])
    office.desk.accept(office.record(CATS[0]), clock(), edits)
    office.desk.reject(office.record(EELS), clock())
    office.record(ICE)
    patched = jsonpatch.apply_patch(json.loads(office.graph_file.read_text()), json.loads(office.export().patch_text))
    assert patched["entities"][len(ENTITIES) :] == [
        {"id": "Purring", type_key: "Mechanism", "description": "A low hum."}
    ]
    assert list(patched["relations"][-1].values())[:3] == ["Purring", "is a", "Feedback loop"]


def test_questions_are_exported_only_on_request(office):
    for question in CATS:
        office.record(question, asker="my-file")
    office.accept_all()
    for with_questions in (False, True):
        made = office.export(with_questions=with_questions)
        assert "Met 3 times" in made.report
        for text in (made.report, office.desk.bundle(made.entries)):
            assert [question in text for question in CATS] == [with_questions] * 3
            assert "my-file" not in text


def test_gaps_in_the_starter_graph_are_kept_apart(offices):
    on_starter = offices(starter=True)
    on_starter.record(CATS[0])
    on_starter.accept_all()
    assert on_starter.export().patch[0]["value"]["scientific_status"] == "open question"
    office = offices()
    office.record(CATS[0])
    office.record(EELS)
    office.accept_all()
    assert [entry.graph.starter for entry in office.export().entries] == [False, False]
    assert "1 accepted candidate for the starter graph" in office.export().notes[0]
    assert [entry.graph.starter for entry in office.export(starter=True).entries] == [True]


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (Edits(entity_id="tulip_mania"), "already has the node 'Tulip mania'"),
        (Edits(entity_id="Purring"), "already accepted"),
        (Edits(description=" "), "empty"),
        (Edits(relations=["Tulip mania"]), "PREDICATE=NODE"),
        (Edits(relations=["is=Tulip manic"]), "Did you mean 'Tulip mania'"),
    ],
)
def test_a_bad_edit_changes_nothing(office, clock, edits, message):
    office.desk.accept(office.record(CATS[0]), clock(), Edits(entity_id="Purring"))
    ids = office.record(EELS)
    before = office.entries()
    with pytest.raises(BeckmannError, match=message):
        office.desk.accept(ids, clock(), edits)
    assert office.entries() == before


def test_one_unknown_id_accepts_none(office, clock):
    with pytest.raises(BeckmannError, match="no candidate 'BKM-20261219-002-EXT'"):
        office.desk.accept([*office.record(CATS[0]), "BKM-20261219-002-EXT"], clock())
    assert office.export().patch == []


def test_a_relation_to_a_node_that_has_gone_is_left_out(office):
    office.record(CATS[0])
    office.accept_all()
    office.graph_file.write_text(graph_text(entities=ENTITIES[1:], relations=[]))
    assert "no node 'Feedback loop'" in office.export().notes[0]
    office.apply()
    assert [edge.triple for edge in office.agent.parts.graphs.load().edges] == [
        ("Cats purr", "refers to", "Tipping point")
    ]


@pytest.mark.parametrize("type_key", ["typ", "type"])
@pytest.mark.parametrize("with_questions", [False, True])
def test_three_senders_one_author(offices, clock, type_key, with_questions):
    asked = [[EELS] * 9 + [CATS[0]], [CATS[1], ICE], ["Why do dogs howl?", CATS[2], ICE]]
    bundles = []
    for number, questions in enumerate(asked):
        sender = offices(f"sender-{number}", type_key=("typ", "type")[number % 2])
        for question in questions:
            sender.record(question)
        bundles.append(sender.bundle(with_questions=with_questions))
        assert "BKM-20261219-001-EXT" in bundles[-1].read_text()
    author = offices("author", type_key=type_key)
    author.graph_file.write_text(graph_text(type_key, [*ENTITIES, ("Howling", "Concept", "Why dogs howl.")]))
    author.desk.reject(author.record(ICE), clock())

    outcomes = [each.outcome for each in author.desk.import_bundles(bundles, clock())]
    assert outcomes == ["new", "new", "merged", "rejected", "covered", "merged", "rejected"]
    queue = author.entries()
    assert [(entry.status, entry.senders, entry.count) for entry in queue] == [
        ("open", 3, 3),
        ("open", 1, 9),
        ("closed", 1, 1),
        ("rejected", 3, 3),
    ]
    assert {each.outcome for each in author.desk.import_bundles(bundles[::-1], clock())} == {"known"}
    assert author.entries() == queue
    author.accept_all()
    author.apply()
    assert json.loads(author.graph_file.read_text())["entities"][-2][type_key] == "Concept"
    assert [entry.status for entry in author.entries()] == ["closed"] * 3 + ["rejected"]
    assert author.notices() == []


def test_a_newer_bundle_replaces_an_older_one_and_ones_own_adds_nothing(offices, clock, tmp_path):
    sender, author = offices("sender"), offices("author")
    sender.record(CATS[0])
    older = sender.bundle().rename(tmp_path / "older.json")
    sender.record(CATS[1])
    for office in (author, sender):
        office.desk.import_bundles([older, sender.bundle(), older], clock())
        assert [(entry.senders, entry.count) for entry in office.entries()] == [(1, 2)]


def test_starter_gaps_and_unnamed_ones_do_not_reach_the_authors_queue(offices, clock):
    beginner, discreet, author = offices("beginner", starter=True), offices("discreet"), offices("author")
    beginner.record(CATS[0])
    discreet.record(EELS, persona="home")
    merged = author.desk.import_bundles([beginner.bundle(), discreet.bundle()], clock())
    assert ([each.outcome for each in merged], author.entries()) == (["starter", "unfit"], [])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:90], r"line \d+, column \d+"),
        (lambda _: "[]", "not a bundle"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer"),
        (lambda text: text.replace('"count": 1', '"count": -1'), "/candidates/0/count"),
        (lambda text: text.replace('"refers to"', '" "'), "lacks its subject, predicate or object"),
    ],
)
def test_one_damaged_bundle_imports_nothing(offices, clock, tmp_path, damage, message):
    sender, author = offices("sender"), offices("author")
    sender.record(CATS[0])
    (tmp_path / "bad.json").write_text(damage(sender.bundle().read_text()))
    with pytest.raises(BeckmannError, match=message):
        author.desk.import_bundles([sender.bundle(), tmp_path / "bad.json"], clock())
    assert author.entries() == []


def test_a_bundle_that_fits_two_senders_gaps_joins_them(offices, clock):
    questions = [
        "Why do tabby cats purr?",
        "Why do cats purr at night?",
        "Do tabby cats purr at night?",
    ]
    senders = [offices(f"sender{number}") for number in range(3)]
    for sender, question in zip(senders, questions, strict=True):
        sender.record(question)
    author, bundles = offices("author"), [sender.bundle() for sender in senders]
    outcomes = [[each.outcome for each in author.desk.import_bundles(bundles, clock())] for _ in range(2)]
    assert outcomes == [["new", "new", "merged"], ["known"] * 3]
    assert [(entry.senders, entry.count) for entry in author.entries()] == [(3, 3)]
