"""The scoring of the benchmarks of answers, since their figures are only as good as it is."""

from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture
def notes(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return import_module("benchmarks.notes")


@pytest.mark.parametrize(
    ("need", "later", "text", "right"),
    [
        ("22 January", "8 January", "January 22nd (was 8 January)", True),
        ("22 January", "8 January", "8 January, or 2027-01-22", False),
        ("22 January", "8 January", "Am 22. Januar", True),
        ("22 January", "8 January", "是1月22日。", True),
        ("2 January", "8 January", "22 January", False),
        ("3150", "9", "£3,150.00.", True),
        ("3", "9", "Three times.", True),
        ("3", "9", "Twice (3 November, 13 May at 3:30)", False),
        ("3", "9", "1. Anna\n2. Ben\n3. Cem", False),
        ("no|not", "yes", "You don't.", True),
        ("no|not", "yes", "Your notes say so.", False),
        ("tomato", "bean", "Tomatoes.", True),
        ("Kimai", "Harvest", "Toggl.\n\n**From memory**\n- Switched to Kimai", False),
        ("Kimai", "Harvest", "Well, " * 50 + "Kimai", False),
    ],
)
def test_a_reply_is_scored_by_its_opening(notes, need, later, text, right):
    question = notes.Question("diarist", "fact", "?", need=[need], later=[later])
    assert question.is_right(notes.Reply(text, "notes", 0)) is right


def test_a_refusal_is_right_only_where_the_notes_do_not_say(notes):
    refusal = notes.Reply("Your notes do not say. Nearest: Kimai", "unknown", 0)
    assert notes.Question("diarist", "absent", "?").is_right(refusal)
    assert not notes.Question("diarist", "fact", "?", need=["Kimai"]).is_right(refusal)


def test_both_sets_have_the_same_mix_of_kinds_for_each_person(notes):
    first, second = (Counter((each.person, each.kind) for each in notes.questions(half)) for half in notes.HALVES)
    assert {kind: count * (second.total() // first.total()) for kind, count in first.items()} == second


@pytest.mark.parametrize(
    ("category", "key", "text", "f1"),
    [
        (4, "the painted bowls", "Painting a bowl. (8 May 2023)\nShe said so.", 100),
        (4, "red bowl", "A red cup", 50),
        (1, "pottery, camping", "Camping", 50),
        (3, "Likely no; she is busy", "Likely no.", 100),
    ],
)
def test_token_f1(notes, category, key, text, f1):
    locomo = import_module("benchmarks.locomo_answers")
    assert locomo.score(locomo.Question("?", category, frozenset(), key), notes.Reply(text, "notes", 0)) == f1
