"""The picture of the queue."""

from datetime import UTC, datetime, timedelta

import pytest

from beckmann_agent.candidates.deciding.pictures import queue_picture
from beckmann_agent.candidates.deciding.queue import entries
from beckmann_agent.candidates.deciding.review import Edits
from beckmann_agent.candidates.model import Candidate, Case, Draft, GraphStamp, Relation, Sighting
from tests.candidates.office import CATS, EELS, Office
from tests.view.tab import SMALL, UPRIGHT

NOW = datetime(2026, 12, 19, tzinfo=UTC)


def case(number, name, *sightings, by="model", **fields):
    candidate_id = f"BKM-20261219-{number:03}-EXT"
    relation = Relation(subject=name, predicate="leads to", object="Flood", description="After a thaw.")
    draft = Draft(entity_id=name, entity_type="Event", description="Text.", relations=(relation,), described_by=by)
    known = {"kind": "new_entity", "cause": "uncovered", "category": "none", "graph": GraphStamp.of(SMALL)}
    met = (Sighting(**{"key": "k", "candidate": candidate_id, "at": NOW} | each) for each in sightings or [{}])
    return Case(Candidate(id=candidate_id, draft=draft, **known | fields), tuple(met))


def picture(*cases):
    return queue_picture(SMALL, entries(cases), cases)


def commands(tab, title):
    tab.search(title)
    tab.press("Enter")
    tab.opened(title)
    return [line.removeprefix("beckmann ") for line in tab.page.locator("code").all_text_contents()]


def test_a_row_shows_why_it_ranks_there(tab):
    shared = case(1, "Shared", {"sender": "a"}, {"sender": "b"})
    old = case(2, "Old", {"count": 20, "at": NOW - timedelta(days=365)})
    page = tab.open(picture(old, case(3, "Often", {"count": 14}), shared), UPRIGHT)
    assert tab.rows() == ["Shared", "Often", "Old"]
    assert page.locator(".row span").all_inner_texts() == ["2 senders · 2×", "1 sender · 14×", "1 sender · 20×"]
    assert "last met 19 Dec 2025" in tab.text() and "By senders, then" in tab.text()


@pytest.mark.slow
def test_every_candidate_and_question_is_there_or_counted(tab):
    questions = [f"Is number {number} wet?" for number in range(30)] + ["Do quokkas swim?"]
    last = case(174, "Last", {"questions": questions}, {"questions": ["My secret?"], "persona": "tutor", "count": 0})
    starter = GraphStamp.of(SMALL).but(starter=True)
    others = [case(200, "No", decision="rejected"), case(201, "Elsewhere", graph=starter)]
    html = picture(*(case(number, f"Gap {number}") for number in range(1, 114)), last, *others)
    page = tab.open(html, at={"candidate": "BKM-20261219-174-EXT"})
    assert page.locator("blockquote").all_text_contents() == questions and "My secret" not in html
    for query in ("BKM-20261219-174-EXT", "bkm-20261219-174", "quokkas swim", "Do any quokkas swim?"):
        assert tab.search(query) == ["Last"]
    assert tab.search("BKM-20261219-200-EXT") == []
    assert "1 rejected candidate, 1 candidate for the starter graph" in tab.text()
    page.fill("#search", "")
    page.click("text=← Overview")
    page.get_by_role("button", name="14 more").click()
    assert len(tab.rows()) == 114


def test_a_candidate_shows_its_next_step_ready_to_copy(tab):
    accepted = {"decision": "accepted"}
    cases = case(1, "Hail"), case(2, "Sleet", by="nobody"), case(3, "Snow", **accepted)
    page = tab.open(picture(*cases, case(4, "Thaw", by="nobody", **accepted)))
    export = "candidates export --output patch.json"
    assert commands(tab, "Sleet")[0] == 'candidates accept BKM-20261219-002-EXT --description ""'
    assert (found := commands(tab, "Snow"))[0] == export and "accept" not in "".join(found)
    assert commands(tab, "Thaw")[:2] == ['candidates accept BKM-20261219-004-EXT --description ""', export]
    assert commands(tab, "Hail") == [f"candidates {verb} BKM-20261219-001-EXT" for verb in ("accept", "reject")]
    assert "After a thaw." in tab.text()
    tab.press("Tab", "Tab", "Enter")
    page.wait_for_selector(".copy:focus:text('Copied')")
    assert page.evaluate("navigator.clipboard.readText()") == "beckmann candidates accept BKM-20261219-001-EXT"


@pytest.fixture
def office(tmp_path, clock):
    office = Office(tmp_path / "user", clock)
    yield office
    office.agent.close()


def test_two_candidates_of_one_name_each_keep_their_own_links(tab, office):
    [cats], [eels] = office.record(CATS[0], nodes=["Tulip mania"]), office.record(EELS, nodes=["Liar paradox"])
    name = next(entry.title for entry in office.entries() if entry.id == cats)
    office.desk.accept([eels], office.clock(), Edits(entity_id=name))
    page = tab.open((office.queue / "index.html").read_text())
    ends = "beckmann.cy.nodes('[?proposed]').map((node) => node.neighborhood('node').map((end) => end.data('name')))"
    assert sorted(page.evaluate(ends)) == [["Liar paradox"], ["Tulip mania"]]
    for candidate, end, step in ((cats, "Tulip mania", f"merge {eels} {cats}"), (eels, "Liar paradox", "accept")):
        page.evaluate(f"location.hash = 'candidate={candidate}'")
        page.wait_for_selector(f".row:has-text('{end}')")
        assert tab.rows() == [end, name] and {name, end} < set(tab.lit()) and len(tab.lit()) == 3
        assert page.locator("code").first.text_content().startswith(f"beckmann candidates {step}")


@pytest.mark.slow
def test_a_suggested_type_lights_its_node_and_adds_none(tab):
    plain = case(1, "Dyke", kind="new_type")
    draft = plain.candidate.draft.but(relations=(), evidence="A dyke is a structure.")
    page = tab.open(picture(plain._replace(candidate=plain.candidate.but(draft=draft))))
    assert tab.search("is a structure") == ["Dyke: type Event"]
    tab.press("Enter")
    assert "A dyke is a structure." in tab.opened("Dyke") and tab.lit() == ["Dyke"]
    assert page.evaluate("beckmann.cy.nodes().length") == len(SMALL.nodes)
