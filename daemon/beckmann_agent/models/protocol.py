"""What the rest of the program knows of models. Importing this loads no model and no heavy library."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import exp
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from beckmann_agent.errors import BeckmannError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"
OnText = Callable[[str], None]


class ModelUnavailableError(BeckmannError):
    """No text can be had now. Callers fall back to text that needs no model, and say so."""


@dataclass(frozen=True)
class Prompt:
    system: str  # the embedded model reads a repeated one only once, so put what calls share here
    user: str
    max_tokens: int
    opening: str = ""  # words that the reply must start with; they are part of `Completion.text`
    max_sentences: int = 0  # a hint: the embedded model stops after this many; 0 is no limit
    schema: dict[str, Any] | None = None  # a JSON schema that the reply is held to; not together with `opening`
    impersonal: bool = False  # `system` holds no word of the user's, so a model may keep its reading on disk
    stop: str = ""  # a hint: the embedded model stops as soon as its reply matches this pattern


@dataclass(frozen=True)
class Completion:
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_off: bool = False  # stopped by `max_tokens`
    prompt_cut: bool = False  # the server read less than was sent
    lead: float | None = None  # of a choice over the next best, in log odds; only the embedded model tells


class LanguageModel(Protocol):
    @property
    def name(self) -> str:
        """For the answer's foot; `none` when there is no model."""

    @property
    def window(self) -> int:
        """Tokens of prompt and reply together."""

    @property
    def strong(self) -> bool:
        """Whether it can take a whole subgraph and several tasks in one prompt."""

    def count_tokens(self, text: str) -> int:
        """Exact, or an estimate on the high side. Never loads weights or calls a server."""

    def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        """Write a non-empty reply, or raise ModelUnavailableError. Safe to call from several threads."""

    def complete_all(self, prompts: Sequence[Prompt]) -> list[Completion]:
        """Replies to prompts that start alike and have no schema. The embedded model writes them side by side."""

    def close(self) -> None: ...


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors are comparable only under one name, so caches are keyed by it."""

    @property
    def semantic(self) -> bool:
        """False for the fallback that matches words, not meaning."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 per text. Safe to call from several threads."""


class Reranker(Protocol):
    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """Higher is more relevant."""


@dataclass(frozen=True)
class Inference:
    """Whether one text follows from another, as scores before a softmax."""

    entailment: float
    neutral: float
    contradiction: float

    @property
    def follows(self) -> float:
        return 1 / (1 + exp(self.neutral - self.entailment) + exp(self.contradiction - self.entailment))

    @property
    def contradicts(self) -> float:
        return 1 / (1 + exp(self.neutral - self.contradiction) + exp(self.entailment - self.contradiction))


class Verifier(Protocol):
    def both_ways(self, a: str, b: str) -> tuple[Inference, Inference]:
        """From `a` to `b`, and back. English only."""

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """From the first of each pair to the second."""


# The best that can be had now, which changes when a download ends. Ask once per operation.
EmbedderSource = Callable[[], Embedder]
RerankerSource = Callable[[], Reranker | None]
EnglishSource = Callable[[], Embedder | None]
VerifierSource = Callable[[], Verifier | None]
