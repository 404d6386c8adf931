"""Smoothing must keep a layer's function, and save it from 8-bit rounding."""

import numpy as np

from beckmann_agent.models.worker.smoothing import Linear, shift_loudness


def rounded(matrix):
    scale = 127 / np.abs(matrix).max(axis=1, keepdims=True)
    return np.rint(matrix * scale) / scale


def test_a_loud_channel_no_longer_drowns_the_others():
    random = np.random.default_rng(0)
    inputs, weight = random.normal(size=(2, 64, 64)).astype(np.float32)
    inputs[:, 3] *= 1000
    weight[:, 3] /= 1000
    exact = inputs @ weight.T

    def error(inputs, weight):
        return np.linalg.norm(rounded(inputs) @ rounded(weight).T - exact) / np.linalg.norm(exact)

    layer = Linear(weight.copy())
    quiet = inputs / shift_loudness(inputs, layer)
    assert np.allclose(layer(quiet), exact, atol=1e-3)
    assert error(inputs, weight) > 0.5
    assert error(quiet, layer.weight) < 0.1
