import shutil

from beckmann_agent.candidates.deciding.review import Edits
from tests.candidates.office import CATS, EELS

PRIVATE = "Is zorblatitis hereditary?"


def everything_exported(office):
    made = office.export(with_questions=True)
    return (made.patch_text + made.report + office.desk.bundle(made.entries)).lower()


def test_a_personas_words_stay_in_its_folder(office):
    office.record(PRIVATE, persona="health", asker="zorblatitis")
    office.record("Feedback in zorblatitis?", persona="health", covered=True, missing_concepts=["zorblatitis"])
    office.record(CATS[0])
    office.record("Why do cats purr, zorblatitis?", persona="health")
    office.accept_all()
    assert {entry.title: entry.count for entry in office.entries()} == {"Cats purr": 2, "Unnamed topic": 2}
    assert "zorblat" not in everything_exported(office)
    assert office.files_with("zorblat") == ["workspace/personas/health/extension-candidates.jsonl"]
    assert office.entries(persona="health")[0].questions == [PRIVATE, "Feedback in zorblatitis?"]
    assert office.entries(persona="work")[0].questions == []


def test_a_private_gap_is_named_once_someone_asks_in_the_open(office):
    office.record(CATS[2], persona="home")
    office.record(CATS[0])
    assert [(entry.title, entry.count, entry.questions) for entry in office.entries()] == [("Cats purr", 2, [CATS[0]])]


def test_each_persona_gets_a_note_of_its_own(office):
    for question, persona in zip(CATS, (None, "home", "work"), strict=True):
        office.record(question, persona=persona)
    office.accept_all()
    office.apply()
    office.entries()
    assert sorted([question for question in CATS if question in note] for note in office.notices()) == sorted(
        [q] for q in CATS
    )


def test_deleting_a_persona_takes_its_gaps_along(office):
    office.record(PRIVATE, persona="health")
    shutil.rmtree(office.root / "workspace" / "personas" / "health")
    assert office.entries() == []


def test_forget_leaves_no_trace_and_keeps_the_rest(offices, clock):
    office = offices()
    [_] = office.record(PRIVATE)
    office.record(PRIVATE, persona="health")
    [cats] = office.record(CATS[0])
    office.record("Why do cats purr, Zorblatitis?")
    [eels] = office.record(EELS)
    office.desk.accept([eels], clock(), Edits(description="Eels with zorblatitis."))
    office.desk.accept([eels], clock(), Edits(description="Eels spawn at sea."))
    assert office.root / "memory/extension-candidates.jsonl" in office.agent.forget("ZORBLATITIS", dry_run=True).records
    assert office.files_with("zorblat")
    office.agent.forget("ZORBLATITIS")
    assert office.files_with("zorblat") == []
    assert [(entry.id, entry.status, entry.count) for entry in offices().entries()] == [
        (cats, "open", 1),
        (eels, "accepted", 1),
    ]
    assert office.agent.forget("urr").records == []


def test_forgetting_for_one_persona_leaves_the_others(office):
    for persona in ("health", "work"):
        office.record(PRIVATE, persona=persona)
    office.agent.forget("zorblatitis", persona="health")
    assert office.files_with("zorblat") == ["workspace/personas/work/extension-candidates.jsonl"]
