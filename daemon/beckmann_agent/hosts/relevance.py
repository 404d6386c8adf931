"""Whether a note bears on a prompt. Search always has a best hit; here the usual right answer is none."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from beckmann_agent.language.frequency import frequency
from beckmann_agent.language.words import term_set, tokens
from beckmann_agent.models.protocol import Embedder, EmbedderSource, EnglishSource, ModelUnavailableError
from beckmann_agent.pipeline.triage.features import may_be_english

# Chosen on the tuning halves of `scripts/bench hooks`, for silence on at least 90 % of the prompts that need no note.
ENOUGH, ENOUGH_IN_ANY_LANGUAGE, ENOUGH_BY_WORDS = 0.3, 0.38, 0.58
_WORDS_WORTH = 0.1
_USUAL = 100_000  # a word that is met more often counts half: "go", "run", "work"
_COMMON_GROUND, _FEW = 0.55, 6
READ = 300  # characters of a text; more would cost a prompt's hook its time
_AT_ONCE, _PATIENCE = 8, 1.5  # notes; seconds


@dataclass(frozen=True)
class Relevance:
    embedder: EmbedderSource
    english: EnglishSource

    def margins(self, prompt: str, notes: Sequence[str]) -> list[float]:
        """Above 0 for a note that bears on it. Give the likeliest first: those that take too long to embed get 0."""
        asked, said = term_set(prompt), [term_set(note) for note in notes]
        shared, scale = [asked & terms for terms in said], max(1, len(asked)) ** -0.5
        english = self.english() if may_be_english(prompt) else None
        if (encoder := english or self.embedder()).semantic:
            with suppress(ModelUnavailableError):
                holders = Counter(term for terms in shared for term in terms)
                words = [_WORDS_WORTH * scale * sum(holders[term] ** -0.5 for term in terms) for terms in shared]
                enough, near = ENOUGH if english else ENOUGH_IN_ANY_LANGUAGE, _nearness(prompt, notes, encoder)
                return [near[at] + words[at] - enough if at < len(near) else 0.0 for at in range(len(notes))]
        usual = term_set(" ".join(word for word in tokens(prompt.lower()) if frequency(word) > _USUAL))
        scale = max(2, len(asked)) ** -0.5
        return [scale * (len(terms) - len(terms & usual) / 2) - ENOUGH_BY_WORDS for terms in shared]

    def expect(self, prompt: str) -> None:
        if may_be_english(prompt) and self.english():
            self.prepare([prompt])

    def prepare(self, notes: Sequence[str]) -> None:
        """The encoders remember recent texts, so a prompt then costs only its own vector."""
        with suppress(ModelUnavailableError):
            if (encoder := self.english() or self.embedder()).semantic:
                encoder.embed([note[:READ] for note in notes])


def _nearness(prompt: str, notes: Sequence[str], encoder: Embedder) -> list[float]:
    """Cosines, less part of what all the notes have in common: in a shop's project everything is about the shop."""
    import numpy as np

    rows = [encoder.embed([prompt[:READ]])]
    until = time.monotonic() + _PATIENCE
    for start in range(0, len(notes), _AT_ONCE):
        if not start or time.monotonic() < until:
            rows.append(encoder.embed([note[:READ] for note in notes[start : start + _AT_ONCE]]))
    vectors = np.concatenate(rows)
    vectors -= _COMMON_GROUND * vectors[1:].sum(axis=0) / (len(vectors) - 1 + _FEW)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return [*map(float, vectors[1:] @ vectors[0])]
