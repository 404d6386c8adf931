"""How the model's sureness and the closeness of two statements add up to a verdict."""

import json
import math

import numpy as np
import pytest

from beckmann_agent.meaning.changes import Judge, Verdict
from beckmann_agent.models.protocol import Completion

NEW = "The bees are kept behind the orchard these days"
FIRST, SECOND = "Hives stand by the pond", "Sold some honey"


class Models:
    """Each statement has its cosine with the correction, and the log odds that the model gives in all."""

    name, semantic = "given", True

    def __init__(self, given):
        self.given = given

    def embed(self, texts):
        cosines = [self.given.get(text, (1.0, 0))[0] for text in texts]
        return np.array([[cosine, math.sqrt(1 - cosine**2)] for cosine in cosines], dtype=np.float32)

    def count_tokens(self, text):
        return len(text)

    def complete(self, prompt, on_text=None):
        odds = next(odds for text, (_, odds) in self.given.items() if text in prompt.user)
        return Completion(json.dumps(prompt.schema["enum"][odds < 0]), lead=abs(odds) / 2)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((0.6, 14), (0.5, 8), (Verdict.REPLACED, Verdict.STANDS)),
        ((0.6, 2), (0.4, 8), (Verdict.STANDS, Verdict.UNSURE)),
        ((0.6, 2), (0.55, 3), (Verdict.UNSURE, Verdict.STANDS)),
        ((0.4, 5), (0.35, 5), (Verdict.STANDS, Verdict.STANDS)),
        ((0.2, 20), (0.05, 20), (Verdict.UNSURE, Verdict.STANDS)),
        ((0.9, -6), (0.8, -6), (Verdict.STANDS, Verdict.STANDS)),
    ],
)
def test_a_weak_case_counts_only_if_it_is_close_and_there_is_no_clear_one(first, second, expected):
    models = Models({FIRST: first, SECOND: second})
    judge = Judge(lambda: models, lambda: None, lambda: models, lambda text: False)
    assert tuple(judge.verdicts([FIRST, SECOND], NEW)) == expected
