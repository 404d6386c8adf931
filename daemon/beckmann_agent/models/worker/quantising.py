"""Matrices in few bits.

A language model's activations have a few huge channels, which 8 bits cannot hold beside the rest. Turning the space
spreads them over all channels and changes no result, because the matrices are turned to match. It also makes the
weights bell-shaped, so that one scale serves many of them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from beckmann_agent.models.protocol import Vectors

NIBBLE_BLOCK = 256  # weights that share a scale; ONNX Runtime's smaller blocks are a third slower
_NIBBLE_STEP = 0.345  # in standard deviations: the step with the least squared error for 16 levels of a bell curve


def hadamard(width: int) -> Vectors:
    """The largest Hadamard matrix, up to 64, whose size divides `width`. It is its own inverse."""
    matrix = np.ones((1, 1))
    while len(matrix) < math.gcd(width, 64):
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return np.asarray(matrix / math.sqrt(len(matrix)), np.float32)


def in_blocks(rows: Vectors, block: Vectors) -> Vectors:
    return (rows.reshape(-1, len(block)) @ block).reshape(rows.shape)


class Rotation:
    """Of a whole row. As the product of two small ones it costs a twentieth of a full matrix."""

    def __init__(self, width: int) -> None:
        random = np.random.default_rng(0)
        self._signs = random.choice(np.array([-1, 1], np.float32), width)
        self._within = hadamard(width)
        self._across = np.linalg.qr(random.normal(size=[width // len(self._within)] * 2))[0].astype(np.float32)

    def __call__(self, rows: Vectors) -> Vectors:
        blocks = in_blocks(rows * self._signs, self._within).reshape(-1, len(self._across), len(self._within))
        return (self._across @ blocks).reshape(rows.shape)


def as_bytes(rows: Vectors) -> tuple[NDArray[np.int8], Vectors]:
    """With one step for each row."""
    steps = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-30) / 127
    return np.rint(rows / steps[:, None]).astype(np.int8), steps.astype(np.float32)


def as_nibbles(rows: Vectors) -> tuple[NDArray[np.uint8], Vectors]:
    """Two weights to a byte, with one step for each block. Levels run from -8 to 7, so the step's sign matters."""
    blocks = rows.reshape(-1, NIBBLE_BLOCK)
    spread = np.maximum(np.sqrt(np.einsum("ij,ij->i", blocks, blocks) / NIBBLE_BLOCK), 1e-30)
    steps = _NIBBLE_STEP * spread * np.where(blocks.max(axis=1) > -blocks.min(axis=1), -1, 1).astype(np.float32)
    levels = np.clip(np.rint(blocks / steps[:, None]), -8, 7)
    steps = np.einsum("ij,ij->i", blocks, levels) / np.maximum(np.einsum("ij,ij->i", levels, levels), 1)
    nibbles = (levels + 8).astype(np.uint8)
    return (nibbles[:, ::2] | nibbles[:, 1::2] << 4).reshape(len(rows), -1, NIBBLE_BLOCK // 2), steps
