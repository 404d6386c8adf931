"""Suggestions from notes, merging, describing relations, and a bundle with nothing in it."""

import json
import shutil

import jsonpatch
import pytest

from beckmann_agent.candidates.deciding.review import Edits
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.graph.authoring.patch import apply_patch
from beckmann_agent.graph.authoring.saving import save_graph
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.language.needle import Needle
from beckmann_agent.models.protocol import Inference
from tests.candidates.office import CATS, EELS, ICE
from tests.support.commands import in_process, remarks_of
from tests.support.doubles import ScriptedModel

NOTES = {
    "Bee": "Seen in May. A flying insect. It visits [[Clover]] for nectar. It never meets the [[Owl]].",
    "Clover": "---\ntype: Plant\naliases: [trefoil]\n---\nA low herb.",
    "Owl": "---\ntype: Bird\n---\nIt hunts over fields of trefoil.",
}
FACTS = {'"Bee", about "Clover"': "The bee visits the clovers in May", '"Bee", about "Owl"': "Bee meets Owl"}


def reading(prompt):
    if "kind of" in prompt.user:
        return '{"kind_of": "type of insect"}'
    return json.dumps({"fact": next((fact for about, fact in FACTS.items() if about in prompt.user), "none")})


class Doubter:
    def infer(self, pairs):
        return [Inference(-5 if "never" in premise else 5, 0, 0) for premise, _ in pairs]


@pytest.fixture
def author(offices, tmp_path):
    (tmp_path / "user/meadow").mkdir(parents=True)
    for name, text in NOTES.items():
        (tmp_path / f"user/meadow/{name}.md").write_text(text)
    return offices(model=ScriptedModel(reading), graph="meadow")


def suggest(office):
    return list(office.desk.suggest(office.agent.parts.graphs, Doubter, office.clock()))


def test_suggestions_wait_with_their_sentences_and_reach_the_notes_only_by_a_patch(author):
    graphs = author.agent.parts.graphs
    before = graphs.load().content_hash
    typed, visits, missing = found = suggest(author)
    assert [(each.title, each.evidence) for each in found] == [
        ("Bee: type Insect", "A flying insect."),
        ("Bee → visits → Clover", "It visits Clover for nectar."),
        ("Owl → relates to → Clover", "It hunts over fields of trefoil."),
    ]
    assert graphs.load().content_hash == before
    assert "> It hunts over fields of trefoil." in (author.queue / "queue.md").read_text()
    author.desk.reject([missing.id], author.clock())
    author.desk.accept([typed.id], author.clock(), Edits(entity_type="Animal"))
    author.desk.accept([visits.id], author.clock())
    assert suggest(author) == []
    patch = author.export().patch
    assert jsonpatch.apply_patch(graphs.document().files[0].content, patch)["entities"][0]["type"] == "Animal"
    save_graph(apply_patch(graphs.document(), patch), author.root / "meadow")
    assert [edge.triple for edge in graphs.load().edges] == [("Bee", "visits", "Clover"), ("Bee", "relates to", "Owl")]
    assert [each.status for each in author.entries()] == ["closed", "closed", "rejected"]


def test_a_rejected_suggestion_does_not_return_on_a_copy_of_the_notes(author):
    author.desk.reject([each.id for each in suggest(author)], author.clock())
    copy = shutil.copytree(author.root / "meadow", author.root / "copy")
    assert list(author.desk.suggest(GraphSource(author.desk.settings, str(copy)), Doubter, author.clock())) == []


def test_merging_loses_no_accepted_relation(author):
    _, visits, missing = suggest(author)
    author.desk.accept([visits.id], author.clock())
    author.desk.accept([missing.id], author.clock(), Edits(description="Of owls."))
    with pytest.raises(UsageError, match="another relation"):
        author.desk.merge(visits.id, [missing.id], author.clock())
    author.desk.reject([missing.id], author.clock())
    assert author.desk.merge(visits.id, [missing.id], author.clock()).relations == visits.relations


def test_another_agents_record_is_never_a_type(office):
    record = "## [BKM-20261219-900-EXT]\nExtension-Type: new_type\nSuggested-Entity-ID: Eel\n"
    (memory := office.desk.settings.memory_dir).mkdir(parents=True, exist_ok=True)
    (memory / "corrections.md").write_text(record)
    assert [each.kind for each in office.entries()] == ["new_entity"]


def test_a_forgotten_sentence_takes_its_suggestion_along(author):
    suggest(author)
    author.desk.forget(author.agent.parts.main, Needle("for nectar"))
    assert author.files_with("nectar") == [
        "meadow/Bee.md",
        "outbox/extension-candidates/index.html",
    ]  # the graph's text


def test_suggestions_need_a_model(office):
    with pytest.raises(BeckmannError, match="need a language model"):
        suggest(office)


def test_merging_keeps_every_question_and_what_the_author_wrote(office):
    (cats,), (eels,), (ice,) = map(office.record, (CATS[0], EELS, ICE))
    office.desk.accept(
        [eels], office.clock(), Edits("Animals", description="Mine.", relations=["shows=Herd behaviour"])
    )
    with pytest.raises(UsageError, match=f"Swap the order: beckmann candidates merge {eels} {cats}"):
        office.desk.merge(cats, [eels], office.clock())
    office.desk.accept([cats], office.clock())
    merged = office.desk.merge(cats, [eels], office.clock())
    assert (merged.id, merged.count, merged.questions, merged.description) == (cats, 2, [CATS[0], EELS], "Mine.")
    assert (merged.entity_id, "shows", "Herd behaviour") in [each.triple for each in merged.relations]
    assert office.record(EELS) == [cats]
    assert [each.id for each in office.entries()] == [cats, ice]
    assert office.desk.accept([eels], office.clock(), Edits("Animals"))[0].id == cats
    with pytest.raises(UsageError, match="one candidate already"):
        office.desk.merge(eels, [cats], office.clock())


def test_a_relations_description_reaches_the_graph(office):
    ids = office.record(EELS)
    edits = Edits(
        relations=["shows=Herd behaviour", "needs=Tipping point"], relation_descriptions=["herd_behaviour=E=m."]
    )
    assert "`Herd behaviour`: E=m." in office.desk.accept(ids, office.clock(), edits)[0].details()
    with pytest.raises(UsageError, match="They lead to 'Herd behaviour', 'Tipping point'"):
        office.desk.accept(ids, office.clock(), Edits(relation_descriptions=["Of which?"]))
    office.apply()
    assert [edge.description for edge in office.agent.parts.graphs.load().edges[-2:]] == ["E=m.", ""]


def test_a_bundle_of_nothing_is_not_written_and_the_asker_is_shown_what_to_choose(tmp_path):
    in_process("ask", "--deep", EELS)
    (gap,), file = json.loads(in_process("candidates", "list", "--json")), tmp_path / "gaps.json"
    shown = remarks_of("candidates", "export", "--bundle", "--output", file)
    assert f"{gap['id']}  {gap['title']}" in shown and f"candidates accept {gap['id']}" in shown
    assert not file.exists()
    in_process("candidates", "accept", gap["id"])
    assert len(json.loads(in_process("candidates", "export", "--bundle"))["candidates"]) == 1
