from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beckmann_agent.language.surface import surface_key
from beckmann_agent.models.hub import Models
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.protocol import ModelUnavailableError
from beckmann_agent.pipeline.triage import heads, training
from beckmann_agent.pipeline.triage.classify import decide, triage
from beckmann_agent.pipeline.triage.examples import CATEGORIES, FORM, SAID, examples
from beckmann_agent.pipeline.triage.features import LONGEST_PROSE, features, prose
from beckmann_agent.settings import load_settings

REBUILD = "run `python -m beckmann_agent.pipeline.triage`"
PLAIN_CASES = [
    ("What is consciousness?", "open-science"),
    ("what is consciousness", "open-science"),
    ("Does free will exist?", "open-science"),
    ("What is dark energy?", "open-science"),
    ("How can a thing be both impossible and true at the same time?", "paradox"),
    ("How will medicine change in 20 years?", "forecast"),
    ("How will X change in 20 years?", "forecast"),
    ("What are systemic risks of Y?", "forecast"),
    ("The obvious solutions have repeatedly failed. How do we make progress?", "strategic"),
    ("What separates a dangerous AI design from a safe one?", "ai-safety"),
    ("Is it even possible to know X?", "epistemological"),
    ("Is a false presupposition embedded here?", "epistemological"),
    ("How do I list hidden files?", "none"),
    ("What is 12 * 31?", "none"),
    ("What is the capital of France?", "none"),
    ("Which editor do I prefer?", "none"),
    ("Remember that free will is an illusion.", "none"),
    ("Why does this keep failing?\n```python\ndef consciousness(universe):\n    return free_will\n```", "none"),
    ("", "none"),
    ("???", "none"),
]


class OtherEmbedder(LexicalEmbedder):
    name, semantic = "other", True
    embedded = 0

    def embed(self, texts):
        self.embedded += len(texts)
        return super().embed(texts)[:, :200]


@pytest.mark.parametrize(("question", "category"), PLAIN_CASES)
def test_plain_cases(question, category, embedder):
    assert triage(question, embedder).category == category


@pytest.mark.parametrize(("question", "category"), PLAIN_CASES)
def test_plain_cases_with_no_embedder(question, category, lexical):
    assert triage(question, lexical).category == category


def test_a_question_is_found_at_the_end_of_a_long_text():
    text = " ".join(f"On day {day} we walked and talked." for day in range(400)) + " Does free will really exist?"
    assert len(prose(text)) <= LONGEST_PROSE
    assert prose(text).endswith("Does free will really exist?")


def test_a_borderline_question_gets_the_offer_with_low_confidence():
    found = decide([0.3, 0.1, 0.05, 0, 0, 0, 0.55])
    assert (found.category, found.confidence) == ("open-science", "low")


def test_the_shipped_heads_were_trained_on_these_examples(embedder):
    assert heads.shipped("words").trained_on == heads.shipped("default").trained_on == training.fingerprint(), REBUILD
    assert heads.shipped("english").trained_on == training.fingerprint(), REBUILD
    assert {heads.shipped(name, FORM).trained_on for name in ("words", "default")} == {training.fingerprint(FORM)}
    assert {heads.shipped(name, SAID).trained_on for name in ("words", "default", "english")} == {
        training.fingerprint(SAID)
    }
    assert heads.shipped("default").embedder == embedder.name, REBUILD


@pytest.mark.slow
def test_training_again_gives_the_shipped_head(embedder):
    fresh, shipped = training.train(embedder), heads.shipped("default")
    texts = [text for text, _ in examples()[::20]]
    for text, vector in zip(texts, embedder.embed(texts), strict=True):
        assert np.allclose(fresh.scores(features(text), vector), shipped.scores(features(text), vector), atol=0.5)


def test_no_example_is_repeated_or_in_the_development_set():
    keys = [surface_key(text) for text, _ in examples()]
    files = Path(__file__).parent.glob("*.txt")
    development = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    assert len(set(keys)) == len(keys)
    assert not set(keys) & set(map(surface_key, development))


def test_another_embedder_is_trained_for_once_and_a_broken_cache_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "examples", lambda task: examples(task)[::8])

    def texts_embedded_after_a_restart():
        monkeypatch.setattr(heads, "_trained", {})
        other = OtherEmbedder()
        assert triage("How do I rename a file in Python?", other, tmp_path).category == "none"
        return other.embedded

    assert texts_embedded_after_a_restart() > 100
    assert texts_embedded_after_a_restart() == 1
    (cached,) = (tmp_path / "triage").iterdir()
    cached.write_bytes(cached.read_bytes()[:500])
    assert texts_embedded_after_a_restart() > 100


def test_words_decide_when_the_embedder_fails(tmp_path):
    class Broken(OtherEmbedder):
        def embed(self, texts):
            raise ModelUnavailableError("The embedder stopped.", "Try again.")

    assert triage("Does free will exist?", Broken(), tmp_path).category == "open-science"


class English:
    """Stands in for the larger encoder, and notes what it is asked."""

    semantic = True

    def __init__(self, name=None):
        self.name, self.asked = name or heads.shipped("english").embedder, []

    def embed(self, texts):
        self.asked += texts
        raise ModelUnavailableError("The encoder stopped.", "Try again.")


def test_a_second_opinion_is_sought_only_on_doubtful_english_and_may_fail(embedder):
    doubtful = "Does the soul of a risotto lie in the stock or the rice?"
    default, other = English(), English("another")
    for question in (doubtful, "How do I list hidden files?", "Liegt die Seele von Risotto in der Brühe?"):
        assert triage(question, embedder, english=lambda: default) == triage(question, embedder)
        triage(question, embedder, english=lambda: other)
    assert (default.asked, other.asked) == ([doubtful], [])


@pytest.mark.slow
def test_the_second_opinion_helps_on_the_development_set(real_embedder_env):
    cases, category = [], ""
    for line in (Path(__file__).parent / "second.txt").read_text(encoding="utf-8").splitlines()[1:]:
        if line.startswith("["):
            category = line.strip("[]").split()[0]
        else:
            cases.append((line, category))
    with closing(Models(load_settings())) as models:
        if models.graph_embedder() is None:
            pytest.skip("the graph's encoder could not be downloaded")
        alone, helped = (
            sum(triage(text, models.embedder(), english=english).category == right for text, right in cases)
            for english in (None, models.graph_embedder)
        )
    assert helped >= max(alone, 0.93 * len(cases))


@given(st.text(max_size=1500))
def test_any_text_gets_a_category_and_a_probability(lexical, text):
    found = triage(text, lexical)
    assert found.category in CATEGORIES
    assert 0 <= found.probability <= 1
