from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beckmann_agent.language.surface import surface_key
from beckmann_agent.meaning.grouping import group_by_meaning, same_topic
from beckmann_agent.meaning.questions import difference, same_question
from beckmann_agent.models.protocol import ModelUnavailableError

NEAR_MISSES = ["entity", "negation", "number", "direction", "scope", "related", "reworded"]


def pairs(*kinds):
    found, kind = [], ""
    for line in (Path(__file__).parent / "pairs.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif kind in kinds:
            found.append(line.split(" | "))
    assert found
    return found


def reused(candidates, embedder):
    return [pair for pair in candidates if same_question(*pair, embedder)]


def test_surface_variants_are_always_reused_even_with_no_embedder(lexical):
    assert reused(pairs("surface"), lexical) == pairs("surface")


@pytest.mark.parametrize("kind", NEAR_MISSES)
def test_no_near_miss_is_reused(kind, embedder, lexical):
    assert reused(pairs(kind), embedder) == []
    assert reused(pairs(kind), lexical) == []


def test_the_same_words_in_another_order_are_left_to_the_user(embedder):
    lines = (Path(__file__).parent / "swapped.txt").read_text(encoding="utf-8").splitlines()
    swapped = [line.split(" | ") for line in lines if " | " in line]
    swapped.append(["Which good cheap phones suit old people?", "Which cheap old phones suit good people?"])
    assert reused(swapped, embedder) == []


def test_most_close_paraphrases_are_reused(embedder):
    assert len(reused(pairs("paraphrase")[:40], embedder)) >= 20


@pytest.mark.parametrize(
    ("a", "b", "respect"),
    [
        ("What is dark energy?", "What is dark matter?", "subject"),
        ("Why does mortality matter?", "Why does morality matter?", "subject"),
        ("Does poverty cause crime?", "Does crime cause poverty?", "direction"),
        ("Will it last 10 years?", "Will it last 100 years?", "number"),
        ("Why do we sleep?", "Why don't we sleep?", "negation"),
        ("Will all jobs go?", "Will some jobs go?", "scope"),
        ("Can AI feel pain?", "Should AI feel pain?", "question"),
        ("Was ist Zeit?", "Was ist Raum?", "wording"),
    ],
)
def test_the_difference_is_named(a, b, respect, lexical):
    assert difference(a, b, lexical) == respect


def test_a_failing_embedder_means_no_reuse():
    class Broken:
        name, semantic = "broken", True

        def embed(self, texts):
            raise ModelUnavailableError("The embedder stopped.", "Try again.")

    assert not same_question("Why do we sleep?", "How come humans sleep?", Broken())


@pytest.mark.parametrize(
    ("a", "b"),
    [("10²", "102"), ("1.5", "15"), ("-2", "2"), ("C++", "C"), ("2+3", "2*3"), ("schon", "schön"), ("?", "!")],
)
def test_the_surface_key_keeps_what_carries_meaning(a, b):
    assert surface_key(a) != surface_key(b)


VOCABULARY = "what why is not the we if by time 1 hundred a decade , ? please thanks you human 的"
WORDS = st.sampled_from(VOCABULARY.split())
TEXTS = st.text(max_size=40) | st.lists(WORDS, max_size=9).map(" ".join)


@given(TEXTS, TEXTS)
def test_any_two_texts_get_one_verdict_both_ways(lexical, a, b):
    assert same_question(a, a, lexical)
    assert same_question(a, b, lexical) == same_question(b, a, lexical)
    assert same_topic(a, b, lexical) == same_topic(b, a, lexical)


def test_rephrasings_are_grouped_and_neighbours_kept_apart(embedder):
    texts = [
        "Why do coral reefs bleach?",
        "What is dark matter?",
        "What causes the bleaching of coral reefs?",
        "What is dark energy?",
        "Summarise the sales report for March",
        "Please summarize the April sales report",
        "Warum bleichen Korallenriffe aus?",
    ]
    assert group_by_meaning(texts, embedder) == [[0, 2, 6], [1], [3], [4, 5]]


def test_grouping_works_with_no_embedder(lexical):
    texts = ["Convert report.csv to JSON", "What is dark matter?", "please convert report.csv into json"]
    assert group_by_meaning(texts, lexical) == [[0, 2], [1]]
    assert group_by_meaning([], lexical) == []


def test_a_long_run_of_underscores_is_read_in_one_pass():
    text = "a" + "_" * 100_000 + "a"
    assert surface_key(text) == text
