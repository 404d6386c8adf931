"""Several replies written at once. A step takes the time to fetch the weights, which a few more tokens hardly lengthen.

The replies share one cache. A mask keeps each from seeing the others, so that each reads as if it were alone.
"""

from collections.abc import Sequence

import numpy as np

from beckmann_agent.models.protocol import Vectors
from beckmann_agent.models.worker.network import READ_AT_ONCE, Network

_TRUNK = -1
_HIDDEN = -1e9


class Branches:
    """What the network has read so far is the trunk, from which every branch goes on."""

    def __init__(self, network: Network, count: int) -> None:
        self._network = network
        self._trunk = len(network.tokens)
        self._owners = [_TRUNK] * self._trunk  # of each token in the cache
        self._lengths = [self._trunk] * count

    def read(self, tokens: Sequence[tuple[int, int]]) -> None:
        """Each token comes after its branch's number."""
        for start in range(0, len(tokens), READ_AT_ONCE):
            self._read(tokens[start : start + READ_AT_ONCE], 1)

    def step(self, latest: dict[int, int]) -> dict[int, int]:
        """From the latest token of each branch that goes on, the likeliest next one."""
        scores = self._read(list(latest.items()), len(latest))
        return dict(zip(latest, scores.argmax(axis=1).tolist(), strict=True))

    def close(self) -> None:
        self._network.rewind(self._trunk)

    def _read(self, tokens: Sequence[tuple[int, int]], scored: int) -> Vectors:
        positions = []
        for branch, _ in tokens:
            positions.append(self._lengths[branch])
            self._lengths[branch] += 1
            self._owners.append(branch)
        owners = np.array(self._owners)
        seen = (owners == _TRUNK) | (owners == owners[-len(tokens) :, None])
        mask = np.where(seen, 0, _HIDDEN).astype(np.float32)
        return self._network.read([token for _, token in tokens], scored, (positions, mask))
