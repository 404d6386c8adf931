"""Similarity of short texts, remembering recent vectors: one text is usually compared with many."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

from beckmann_agent.models.protocol import Embedder, Vectors

_KEPT = 2048
_recent: OrderedDict[tuple[str, str], Vectors] = OrderedDict()
_lock = threading.Lock()


def vectors(texts: Sequence[str], embedder: Embedder) -> Vectors:
    import numpy as np

    name = embedder.name
    with _lock:
        known = {text: _recent[name, text] for text in texts if (name, text) in _recent}
    if missing := [text for text in dict.fromkeys(texts) if text not in known]:
        known |= {text: row.copy() for text, row in zip(missing, embedder.embed(missing), strict=True)}
    with _lock:
        for text, row in known.items():
            _recent[name, text] = row
            _recent.move_to_end((name, text))
        while len(_recent) > _KEPT:
            _recent.popitem(last=False)
    return np.stack([known[text] for text in texts])


def similarity(a: str, b: str, embedder: Embedder) -> float:
    first, second = vectors([a, b], embedder)
    return float(first @ second)
