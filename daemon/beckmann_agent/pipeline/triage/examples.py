"""The model-written, model-labelled questions that the classifiers learn from: a file per label, one a line."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Literal, get_args

from beckmann_agent.outbox.result import Category
from beckmann_agent.pipeline.triage.features import features, form_features, remark_features

Kind = Literal[
    "fact", "whether", "earlier", "recent", "list", "times", "count", "sum", "mean", "gap", "order", "newest", "latest",
    "duration", "since", "ago", "diary", "check", "overview", "write", "advice", "knowledge",
]  # fmt: skip
CATEGORIES: tuple[Category, ...] = get_args(Category)
KINDS: tuple[Kind, ...] = get_args(Kind)
ROUTINE = CATEGORIES.index("none")


@dataclass(frozen=True)
class Task:
    folder: str  # of its examples
    labels: tuple[str, ...]
    features: Callable[[str], set[str]]
    vector_share: float  # how much a question's meaning counts beside its words
    prefix: str = ""  # of its heads' files


DEPTH = Task("questions", CATEGORIES, features, 3.0)
FORM = Task("kinds", KINDS, form_features, 1.5, "kinds-")
TURN = Task("turns", ("leaning", "alone"), form_features, 1.5, "turns-")  # whether it needs what was said before
# Whether a sentence to a coding agent still matters in the next conversation.
SAID = Task("said", ("passing", "correction", "preference", "decision"), remark_features, 1.5, "said-")


@cache
def examples(task: Task = DEPTH) -> tuple[tuple[str, str], ...]:
    files = sorted((resources.files(__package__) / task.folder).iterdir(), key=lambda file: file.name)
    own = tuple(
        (line, label)
        for label in task.labels
        for file in files
        if file.name.startswith(label) and file.name.endswith(".txt")
        for line in file.read_text(encoding="utf-8").splitlines()
        if line
    )
    standing_alone = (*examples(DEPTH)[::5], *examples(FORM)[::5]) if task is TURN else ()
    return (*own, *((line, "alone") for line, _ in standing_alone))
