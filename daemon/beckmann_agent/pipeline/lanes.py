"""Steps are generators that yield what they will wait for next, so that slow work never delays an offer."""

from collections.abc import Generator
from enum import Enum
from typing import TypeVar

T = TypeVar("T")


class Lane(Enum):
    """The daemon has workers for each."""

    QUICK = "quick"
    GRAPH = "graph"
    MODEL = "model"


Steps = Generator[Lane, None, T]


def finish(steps: Steps[T]) -> T:
    """Run all the steps in this thread."""
    try:
        while True:
            next(steps)
    except StopIteration as done:
        result: T = done.value
        return result
