from contextlib import closing

import pytest

from beckmann_agent.meaning.questions import Reviewers, same_question
from beckmann_agent.models.hub import Models
from beckmann_agent.models.protocol import Inference, ModelUnavailableError
from beckmann_agent.settings import load_settings
from tests.meaning.test_questions import NEAR_MISSES, pairs

REWORDED = ("Why would an AI seek power?", "What would drive an artificial intelligence to accumulate power?")


class Opinionated:
    def __init__(self, inference=None):
        self.inference, self.calls = inference, 0

    def both_ways(self, a, b):
        self.calls += 1
        if self.inference is None:
            raise ModelUnavailableError("The verifier stopped.", "Try again.")
        return self.inference, self.inference


@pytest.fixture
def models(real_embedder_env):
    with closing(Models(load_settings())) as models:
        if not (models.verifier() and models.graph_embedder()):
            pytest.skip("the verifier or the graph's encoder could not be downloaded")
        yield models


def test_the_verifier_decides_a_rewording(embedder):
    agreeing, objecting = Opinionated(Inference(6, -3, -3)), Opinionated(Inference(-6, -3, 6))
    assert same_question(*REWORDED, embedder, Reviewers(lambda: agreeing))
    assert not same_question(*REWORDED, embedder, Reviewers(lambda: objecting))


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("What is dark energy?", "what's dark energy", True),
        ("What is dark energy?", "What is dark matter?", False),
        ("Does poverty cause crime?", "Is poverty caused by crime?", False),
        ("How will work change in 10 years?", "What will jobs be like in 50 years?", False),
        ("Why do people trust science?", "How come the public doesn't believe scientists?", False),
        ("How will ageing affect pensions?", "What does an older population mean for Japan's pensions?", False),
        ("How did life begin?", "When did the first living things appear?", False),
    ],
)
def test_what_the_rules_settle_never_reaches_the_verifier(a, b, same, embedder):
    agreeing = Opinionated(Inference(6, -3, -3))
    assert same_question(a, b, embedder, Reviewers(lambda: agreeing)) == same
    assert agreeing.calls == 0


def test_a_failing_verifier_counts_as_none(embedder):
    broken = Opinionated()
    for pair in [REWORDED, *pairs("paraphrase")[:15]]:
        assert same_question(*pair, embedder, Reviewers(lambda: broken)) == same_question(*pair, embedder)
    assert broken.calls


def test_the_converted_verifier_knows_which_way_a_text_follows(models):
    forth, back = models.verifier().both_ways("A brown dog is running in a park.", "An animal is moving.")
    assert forth.entailment > max(forth.neutral, forth.contradiction)
    assert back.neutral > max(back.entailment, back.contradiction)


@pytest.mark.slow
def test_the_real_models_reuse_many_paraphrases_and_hardly_a_near_miss(models):
    def reused(candidates):
        reviewers = Reviewers(models.verifier, models.graph_embedder)
        return [pair for pair in candidates if same_question(*pair, models.embedder(), reviewers)]

    assert len(reused(pairs("paraphrase"))) >= len(pairs("paraphrase")) / 2
    assert len(reused(pairs(*NEAR_MISSES))) <= 1
