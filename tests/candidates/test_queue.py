import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import pytest

from beckmann_agent.candidates.deciding.closing import unanswered
from beckmann_agent.candidates.deciding.queue import schema
from beckmann_agent.candidates.deciding.review import Edits
from beckmann_agent.candidates.finding.likeness import likeness
from beckmann_agent.errors import BeckmannError
from tests.candidates.office import CATS, EELS, ENTITIES, ICE, RELATIONS, graph_text

PUBLISHED = Path(__file__).parents[2] / "docs" / "queue.schema.json"
FOREIGN = """
[{id}]
Question type: paradox
Tags: #beckmann, #beckmann-graph-extension-candidate
Extension-Type: {kind}
Suggested-Entity-ID: {name}
Suggested-Entity-Type: riddle
Suggested-Description: Written by
  another agent.
Source: beckmann-knowledge-graph v1.0.0
Status: candidate for next graph update
"""


def append(path, text):
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write(text)


def stamps(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*") if path.is_file()}


def test_phrasings_merge_and_a_question_counts_once(office):
    ids = [office.record(question, question_id=question) for question in [*CATS, *CATS, "Why do dogs howl?"]]
    assert len({each[0] for each in ids[:6]}) == 1
    assert [(entry.count, len(entry.questions)) for entry in office.entries()] == [(3, 3), (1, 1)]
    assert office.corrections.read_text().count("-EXT]") == 2


def test_a_phrasing_that_fits_two_candidates_joins_them(office, clock):
    [first], [second] = office.record("Why do old tabby cats purr?"), office.record("Why do cats purr loudly at night?")
    assert first != second
    assert office.record("Why do old tabby cats purr loudly at night?") == [first]
    assert [(entry.id, entry.count) for entry in office.entries()] == [(first, 3)]
    assert f"Status: merged into {first}" in office.corrections.read_text()
    assert [entry.id for entry in office.desk.accept([second], clock())] == [first]


def test_ranking_weighs_how_often_against_how_lately(office, clock):
    for question in CATS:
        office.record(question)
    clock.advance(days=30)
    office.record(EELS)
    assert [(entry.count, entry.score) for entry in office.entries()] == [(3, 1.5), (1, 1)]
    clock.advance(days=60)
    office.record(ICE)
    assert [entry.questions[0] for entry in office.entries()] == [ICE, CATS[0], EELS]


def test_queue_json_follows_the_published_schema(office, clock):
    office.record(CATS[0])
    office.desk.reject(office.record(EELS), clock(), "out of scope")
    office.record("Both?", covered=True, unlinked=[("Feedback loop", "Liar paradox")])
    office.desk.refresh(clock())
    queue, published = json.loads((office.queue / "queue.json").read_text()), json.loads(PUBLISHED.read_text())
    assert published == schema(), "copy queue.schema.json from a queue folder to docs/"
    jsonschema.validate(queue, published)
    assert (queue["version"], len(queue["candidates"])) == (1, 3)


def test_an_idle_refresh_writes_nothing_in_any_process(offices, clock):
    office = offices()
    office.record(CATS[0])
    office.desk.refresh(clock())
    before = stamps(office.root)
    clock.advance(days=3)
    for desk in (office.desk, offices().desk):
        desk.refresh(clock())
    assert stamps(office.root) == before


def test_decisions_outlive_the_state_folder_the_outbox_and_the_log(offices, clock):
    office = offices()
    office.desk.reject(office.record(CATS[0]), clock(), "out of scope")
    office.desk.accept(office.record(EELS), clock(), Edits(entity_id="Eel migration"))
    before = office.entries()
    for folder in ("state", "outbox"):
        shutil.rmtree(office.root / folder, ignore_errors=True)
    office.corrections.unlink()
    office = offices()
    assert office.entries() == before
    assert "Eel migration" in (office.queue / "queue.md").read_text()
    office.record(CATS[2])
    assert office.record(ICE) == ["BKM-20261219-003-EXT"]
    assert sorted((entry.status, entry.count) for entry in office.entries()) == [
        ("accepted", 1),
        ("open", 1),
        ("rejected", 2),
    ]


def test_ticks_in_queue_md_decide_and_a_stale_copy_undoes_nothing(office, clock):
    [cats], [eels], [ice] = (office.record(question) for question in (CATS[0], EELS, ICE))
    office.desk.refresh(clock())
    page = (office.queue / "queue.md").read_text()
    for label in (f"accept {cats}", f"reject {eels}", f"accept {ice}", f"reject {ice}"):
        page = page.replace(f"[ ] {label}", f"[x] {label}")
    (office.queue / "queue.md").write_text(page)
    assert {entry.id: entry.status for entry in office.entries()} == {cats: "accepted", eels: "rejected", ice: "open"}
    office.desk.reject([cats], clock())
    (office.queue / "queue.md").write_text(page)
    assert [entry.id for entry in office.entries() if entry.status == "rejected"] == [cats, eels]


def test_a_release_that_covers_a_gap_closes_it_and_tells_the_askers_once(offices, clock):
    office = offices()
    for number, question in enumerate(CATS):
        office.record(question, asker=f"cat-{number}")
    office.record(EELS)
    office.record("Both?", covered=True, unlinked=[("Feedback loop", "Liar paradox")])
    node = ("Feline vocalisation", "Concept", "Why cats purr: a cat makes the purr with its larynx.")
    links = [*RELATIONS, ("Liar paradox", "leads to", "Tipping point")]
    office.graph_file.write_text(graph_text(entities=[*ENTITIES, node], relations=links))
    assert [entry.status for entry in office.entries()] == ["open", "closed", "closed"]
    offices().desk.refresh(clock())
    cats, _ = office.notices()
    assert all(text in cats for text in [*CATS, "`Feline vocalisation`", "cat-2.answer.md"])
    assert office.corrections.read_text().count("Status: closed, covered by") == 2

    office.graph_file.write_text(graph_text())
    office.record(CATS[0])
    assert (office.entries()[0].status, office.entries()[0].count) == ("open", 4)


def test_a_closed_candidate_does_not_swallow_a_question_that_is_still_uncovered(office):
    office.record(CATS[0])
    office.accept_all()
    office.apply()
    office.entries()
    office.record("Why do cats purr loudly?", asker="caf\udce9")
    assert [(entry.status, entry.count) for entry in office.entries()] == [("open", 1), ("closed", 1)]


def test_other_agents_records_are_collected_and_left_as_they_are(office, clock):
    [own] = office.record(CATS[0])
    written = "".join(
        FOREIGN.format(id=record_id, kind=kind, name=name)
        for record_id, kind, name in [
            (own, "new_paradox", "Sorites"),
            ("BKM-20261101-007-EXT", "new_relation", "Herd_behaviour leads_to Tipping point"),
            ("BKM-20261101-008-EXT", "new_entity", "sorites"),
            ("BKM-20261101-009-EXT", "new_entity", "Tulip_Mania"),
        ]
    )
    append(office.corrections, written)
    office.accept_all()
    found = {entry.title: entry for entry in office.entries()}
    assert {title: (entry.status, entry.count) for title, entry in found.items()} == {
        "Sorites": ("accepted", 2),
        "Cats purr": ("accepted", 1),
        "Herd behaviour → Tipping point": ("accepted", 1),
        "Tulip_Mania": ("closed", 1),
    }
    assert (found["Sorites"].entity_type, found["Sorites"].description) == ("Paradox", "Written by another agent.")
    assert found["Herd behaviour → Tipping point"].id == "BKM-20261101-007-EXT"
    assert office.corrections.read_text().endswith(written)
    office.apply()
    assert {entry.status for entry in office.entries()} == {"closed"}


def test_a_stale_save_of_our_own_record_is_not_a_new_candidate(office, clock):
    ids = office.record(CATS[0])
    stale = office.corrections.read_text()
    office.desk.accept(ids, clock(), Edits(entity_id="Purring"))
    office.corrections.write_text(stale)
    assert [(entry.title, entry.count) for entry in office.entries()] == [("Purring", 1)]


def test_desks_that_write_at_once_lose_and_double_nothing(offices):
    both = [offices(), offices()]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: both[n % 2].record([CATS[0], EELS, ICE][n % 3]), range(30)))
    assert [entry.count for entry in both[0].entries()] == [10, 10, 10]


def test_a_torn_line_costs_only_itself_and_a_newer_format_is_refused(offices):
    office = offices()
    office.record(CATS[0])
    ledger = office.root / "memory" / "extension-candidates.jsonl"
    append(ledger, '{"version":1,"sighting":{"ke')
    office.record(EELS)
    assert len(offices().entries()) == 2
    append(ledger, '{"version":2,"candidate":"of another shape"}\n')
    with pytest.raises(BeckmannError, match="newer"):
        office.entries()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Why did the Maya civilization collapse?", "What caused the collapse of the Classic Maya?", True),
        ("Why is yawning contagious?", "Why do we yawn when we see someone else yawn?", True),
        ("Why are moths drawn to lamps?", "What attracts moths to artificial light?", True),
        ("What is the true nature of dark matter?", "What is the true nature of dark energy?", False),
        ("What is dark matter?", "What is dark energy?", False),
        ("How do I brew green tea?", "How do I brew black tea?", False),
        ("Why did the Roman Empire fall?", "Why did the Roman Empire collapse?", True),
        ("Why is ice slippery?", "Why does ice float?", False),
        ("Why do cats purr?", "Why do cats knead blankets?", False),
        ("Why did the Ottoman Empire fall?", "Why did the Roman Empire fall?", False),
    ],
)
def test_paraphrases_merge_by_meaning_and_neighbouring_topics_do_not(embedder, english, first, second, same):
    assert [likeness(first, second, embedder, each) > 0 for each in (None, english)] == [same, same]


def test_a_phrasing_taken_for_covered_counts_for_its_gap_but_is_no_test_of_a_release(office):
    [gap] = office.record(CATS[0])
    for _ in range(2):
        assert office.record(CATS[2], question_id="again", covered=True, missing_concepts=["cat"]) == [gap]
    assert office.record("What is a feedback loop?", covered=True) == []
    assert [(entry.id, entry.count) for entry in office.entries()] == [(gap, 2)]
    [case] = office.desk._book.cases()
    assert unanswered(case) == [CATS[0]]
