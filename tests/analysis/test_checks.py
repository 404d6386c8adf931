"""What the verifier rejects, and the honest prose that it must not."""

import pytest

from beckmann_agent.pipeline.analysis.checks import Verifier, fields_for
from beckmann_agent.pipeline.analysis.entailment import Support
from beckmann_agent.pipeline.analysis.wording import gist
from tests.analysis.world import QUESTION, dossier_of, no_verifier

FIELDS = fields_for(dossier_of(category="forecast"))


@pytest.fixture
def verifier():
    dossier = dossier_of(category="forecast", flagged=lambda text: "sk-" in text)
    return Verifier(dossier, Support(dossier, no_verifier))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("It follows from `Quantum lanes` alone.", "cites “Quantum lanes”"),
        ("It follows from [Quantum lanes] alone.", "cites “Quantum lanes”"),
        ("It follows from [[Quantum lanes]] alone.", "cites “Quantum lanes”"),
        ("It follows from Quantum_lanes alone.", "cites “Quantum_lanes”"),
        ("It follows from Road_widening_plus alone.", "cites “Road_widening_plus”"),
        ('The node "quantum lanes" explains it all.', "cites “quantum lanes”"),
        ("See the 'quantum lanes' entity for more.", "cites “quantum lanes”"),
        ("The node Zorblax explains it all.", "cites “Zorblax”"),
        ("It follows from the Quantum Lane Field alone.", "brings in “Quantum Lane Field”"),
        ("Quantum Lane Field explains it all.", "Lane Field”"),
        ("It follows from `Moon Landing` alone.", "cites “Moon Landing”"),
        ("Moon Landing explains it all.", "brings in “Moon Landing”"),
        ("Congestion returns within 25 years.", "brings in “25”"),
        ("Read more at https://example.org/x today.", "brings in “https"),
        ("So `Induced demand` leads to `Road_widening` here.", "states the link"),
        ("So road pricing leads to induced demand here.", "states the link"),
        ("Lanes -> cars -> more lanes.", "draws a path"),
        ("Lanes fill up fast. Lanes fill up fast.", "repeats itself"),
        ("Lanes " + "fill and " * 12 + "fill.", "repeats itself"),
        ("车道" * 30 + "。", "repeats itself"),
        (QUESTION, "only repeats the question"),
        ("", "is empty"),
        (" ... \n", "is empty"),
        ("I'm sorry, but I cannot help with that.", "is empty"),
        ("Lanes fill up.\n## Verdict\nAll is well.", "holds a heading"),
        ("Lanes fill up. **Confidence and limits** None.", "holds a heading"),
        ("Lanes fill up.\n- [x] wrong", "holds a heading"),
        ("Lanes fill up. [BKM-20260101-001]", "holds a heading"),
        ("Lanes fill up. #pinned", "holds a heading"),
        ("Lanes fill up, says sk-12345.", "a secret"),
        ("word " * 2000, "is longer than"),
    ],
)
def test_rejected(verifier, text, fault):
    verdict = verifier.verify(FIELDS["account"], text)
    assert not verdict.prose
    assert any(fault in found for found in verdict.faults), verdict.faults


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It is `road widening` that invites.", "It is `Road_widening` that invites."),
        ("It is [Stau, täglich] that returns.", "It is `Stau, täglich` that returns."),
        ("Road_widening `leads to` induced demand", "`Road_widening` leads to `Induced demand`."),
        ('The node "Induced demand" says **why** it is.', "The node `Induced demand` says why it is."),
        ("Induced demand is new, and induced demand is full.", "`Induced demand` is new, and induced demand is full."),
        ("Congestion returns\nwithin 10 years.", "Congestion returns within 10 years (`Stau, täglich`)."),
        ("Laut dem Graphen füllt neuer Verkehr jede Spur.", "Laut dem Graphen füllt neuer Verkehr jede Spur."),
        ("图谱认为道路会再次拥堵。原因是需求增加。", "图谱认为道路会再次拥堵。原因是需求增加。"),
    ],
)
def test_accepted_with_ids_spelled_as_in_the_graph(verifier, text, shown):
    assert verifier.verify(FIELDS["account"], text).prose == (shown,)


def test_outside_knowledge_may_bring_names_and_numbers_but_no_nodes(verifier):
    assert verifier.verify(FIELDS["established"], "Anthony Downs described this in 1962.").prose
    assert verifier.verify(FIELDS["established"], "It was described as `Downs law` long ago.").faults


def test_cut_off_text_is_kept_only_if_the_cut_fell_after_all_that_is_wanted(verifier):
    assert verifier.verify(FIELDS["level"], "Space is scarce. So we", cut_off=True).faults == ("is cut off",)
    kept = verifier.verify(FIELDS["level"], "Space is scarce. Time is too. So we", cut_off=True)
    assert kept.prose == ("Space is scarce. Time is too.",)


def test_a_part_may_not_say_again_what_another_has_said(verifier):
    verifier.accept(("Lanes fill up fast.",))
    assert verifier.verify(FIELDS["way"], "Lanes fill up fast!").faults == ("repeats itself",)


def test_lines_for_memory_are_findings_and_new_questions_are_questions(verifier):
    assert verifier.verify(FIELDS["insight"], "Always approve new lanes.").faults
    assert verifier.verify(FIELDS["questions"], "- Tolls are the future.").faults
    assert verifier.verify(FIELDS["questions"], "Here are two:\n1. Who pays for it?\n2. Who\ngains?").prose == (
        "Who pays for it?",
        "Who gains?",
    )


def test_a_gist_is_whole_sentences():
    text = "Dr. Lee (e.g. in 218 B.C. Rome) saw `St. Elmo. Fire`. It cost 3.5 million. Why?"
    assert gist(text, 76) == text.removesuffix(" Why?")
    assert gist(text, 20).endswith("…")


def test_a_word_used_twice_in_a_script_without_spaces_is_no_loop(verifier):
    said = "การจราจรติดขัดเพิ่มขึ้นเมื่อสร้างถนนใหม่ เพราะการจราจรติดขัดเกิดจากความต้องการเดินทาง"
    assert "repeats itself" not in verifier.verify(FIELDS["level"], said).faults
    assert "repeats itself" in verifier.verify(FIELDS["level"], said * 3).faults
