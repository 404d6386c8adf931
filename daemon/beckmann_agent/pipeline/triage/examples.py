"""The model-written, model-labelled questions that the classifier learns from: a file per category, one a line."""

from functools import cache
from importlib import resources
from typing import get_args

from beckmann_agent.outbox.result import Category

CATEGORIES: tuple[Category, ...] = get_args(Category)
ROUTINE = CATEGORIES.index("none")


@cache
def examples() -> tuple[tuple[str, Category], ...]:
    files = sorted((resources.files(__package__) / "questions").iterdir(), key=lambda file: file.name)
    return tuple(
        (line, category)
        for category in CATEGORIES
        for file in files
        if file.name.startswith(category) and file.name.endswith(".txt")
        for line in file.read_text(encoding="utf-8").splitlines()
        if line
    )
