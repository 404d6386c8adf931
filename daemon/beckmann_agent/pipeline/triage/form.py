"""What a routine question asks for: a fact, a sum, an order of events, general knowledge."""

from pathlib import Path
from typing import cast

from beckmann_agent.models.protocol import Embedder, ModelUnavailableError
from beckmann_agent.pipeline.triage.examples import FORM, Kind, Task
from beckmann_agent.pipeline.triage.features import prose


def kinds_of(question: str, embedder: Embedder, cache_dir: Path | None = None) -> dict[Kind, float]:
    """Each with its probability, the likeliest first."""
    return cast("dict[Kind, float]", shares_of(question, embedder, cache_dir, FORM))


def shares_of(question: str, embedder: Embedder, cache_dir: Path | None, task: Task) -> dict[str, float]:
    from beckmann_agent.pipeline.triage.head import softmax
    from beckmann_agent.pipeline.triage.heads import head_for, shipped

    try:
        head = head_for(embedder, cache_dir, task)
        vector = embedder.embed([prose(question)])[0] if embedder.semantic else None
    except ModelUnavailableError:
        head, vector = shipped("words", task), None
    shares = softmax(head.scores(task.features(question), vector)).tolist()
    return dict(sorted(zip(task.labels, shares, strict=True), key=lambda pair: -pair[1]))


def shipped_shares(sentence: str, encoder: Embedder | None, task: Task, name: str) -> dict[str, float]:
    """By one shipped head; nothing if that is for another encoder. `words` needs none."""
    from beckmann_agent.pipeline.triage.head import softmax
    from beckmann_agent.pipeline.triage.heads import shipped

    if (encoder.name if encoder else "") != (head := shipped(name, task)).embedder:
        return {}
    try:
        vector = encoder.embed([prose(sentence)])[0] if encoder else None
    except ModelUnavailableError:
        return {}
    return dict(zip(task.labels, softmax(head.scores(task.features(sentence), vector)).tolist(), strict=True))
