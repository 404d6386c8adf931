"""What to say about a slug that names no persona."""

import re
from collections.abc import Collection

from beckmann_agent.errors import UsageError

_TYPO = 0.75  # similarity, by edits


def unknown(slug: str, known: Collection[str]) -> UsageError:
    creation = f"`beckmann persona weight {slug} 0.5` creates it."
    if not known:
        return UsageError(f"There is no persona {slug!r}, nor any other.", creation)
    nearest = max(sorted(known), key=lambda other: _similarity(slug, other))
    return UsageError(f"There is no persona {slug!r}. The nearest is {nearest!r}.", f"If it is a new one, {creation}")


def looks_mistyped(slug: str, known: Collection[str]) -> bool:
    """`client-2` beside `client-1` is no typo."""
    unnumbered = re.sub(r"\d+", "#", slug)
    return any(_similarity(slug, other) >= _TYPO and re.sub(r"\d+", "#", other) != unnumbered for other in known)


def _similarity(a: str, b: str) -> float:
    from rapidfuzz.distance import OSA

    return OSA.normalized_similarity(a.casefold(), b.casefold())
