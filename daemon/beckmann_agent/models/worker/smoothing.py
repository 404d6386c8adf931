"""Makes a language model fit for 8-bit arithmetic, after SmoothQuant (Xiao et al., 2022).

CTranslate2 rounds each token's activations with one scale. A few channels are hundreds of times larger than the rest,
which then round to zero. So a sample text is run through the model in floating point, and each loud channel is divided
down where it is made and multiplied up in the matrix that reads it. The function is the same; the rounding is not.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from beckmann_agent.models.protocol import Vectors
from beckmann_agent.models.worker.weights import Weights


@dataclass
class Linear:
    weight: Vectors
    bias: "Vectors | None" = None

    def __call__(self, inputs: Vectors) -> Vectors:
        outputs = inputs @ self.weight.T
        return outputs if self.bias is None else outputs + self.bias


@dataclass
class Layer:
    attention_norm: Vectors
    attention_in: Linear  # queries, keys and values
    attention_out: Linear
    feed_norm: Vectors
    gate: Linear
    up: Linear
    down: Linear


class Smoother:
    """Ask for each layer in order, then for the head: the sample's state is carried from one to the next."""

    def __init__(self, config: dict[str, Any], weights: Weights, sample: list[int], rope_base: float) -> None:
        self._weights = weights
        self._heads = config["num_attention_heads"]
        self._shared_heads = config.get("num_key_value_heads", self._heads)
        self._epsilon = config["rms_norm_eps"]
        self._rope_base = rope_base
        self._state = weights["embed_tokens.weight"][sample]

    def layer(self, number: int) -> Layer:
        at = f"layers.{number}"
        layer = Layer(
            self._weights[f"{at}.input_layernorm.weight"],
            self._linear(*(f"{at}.self_attn.{part}_proj" for part in "qkv")),
            self._linear(f"{at}.self_attn.o_proj"),
            self._weights[f"{at}.post_attention_layernorm.weight"],
            *(self._linear(f"{at}.mlp.{part}_proj") for part in ("gate", "up", "down")),
        )
        inputs = self._normed(layer.attention_norm)
        self._state += layer.attention_out(self._attend(layer.attention_in(inputs)))
        layer.attention_norm /= shift_loudness(inputs, layer.attention_in)

        inputs = self._normed(layer.feed_norm)
        gate = layer.gate(inputs)
        hidden = gate * (1 + np.tanh(gate / 2)) / 2 * layer.up(inputs)  # SiLU, in a form that cannot overflow
        self._state += layer.down(hidden)
        layer.feed_norm /= shift_loudness(inputs, layer.gate, layer.up)
        factors = shift_loudness(hidden, layer.down)
        layer.up.weight /= factors[:, None]
        if layer.up.bias is not None:
            layer.up.bias /= factors
        return layer

    def head(self) -> tuple[Vectors, Linear]:
        norm = self._weights["norm.weight"]
        projection = self._linear("lm_head" if "lm_head.weight" in self._weights else "embed_tokens")
        return norm / shift_loudness(self._normed(norm), projection), projection

    def _linear(self, *names: str) -> Linear:
        return Linear(*self._weights.stacked(*names))

    def _normed(self, gamma: Vectors) -> Vectors:
        size = np.sqrt(np.mean(self._state**2, axis=1, keepdims=True) + self._epsilon)
        return np.asarray(self._state / size * gamma, np.float32)

    def _attend(self, projected: Vectors) -> Vectors:
        tokens, group = len(projected), self._heads // self._shared_heads
        heads = projected.reshape(tokens, self._heads + 2 * self._shared_heads, -1).swapaxes(0, 1)
        queries, keys, values = np.split(heads, [self._heads, self._heads + self._shared_heads])
        scores = self._rotated(queries) @ self._rotated(keys).repeat(group, axis=0).swapaxes(1, 2)
        scores = np.where(np.tri(tokens, dtype=bool), scores / heads.shape[2] ** 0.5, -np.inf)
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed = shares / shares.sum(axis=2, keepdims=True) @ values.repeat(group, axis=0)
        return np.asarray(mixed.swapaxes(0, 1).reshape(tokens, -1), np.float32)

    def _rotated(self, heads: Vectors) -> Vectors:
        first, second = np.split(heads, 2, axis=2)
        half = first.shape[2]
        angles = np.outer(np.arange(heads.shape[1]), self._rope_base ** (-np.arange(half) / half))
        cos, sin = np.cos(angles), np.sin(angles)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=2, dtype=np.float32)


def shift_loudness(inputs: Vectors, *readers: Linear) -> Vectors:
    """Move half of each channel's excess into `readers`, and return what its maker must be divided by."""
    loudness = np.abs(inputs).max(axis=0)
    loudness = np.maximum(loudness, np.median(loudness))  # a channel that the sample left quiet may not always be
    reach = np.max([np.maximum(reader.weight.max(axis=0), -reader.weight.min(axis=0)) for reader in readers], axis=0)
    factors = np.sqrt((loudness + 1e-6) / np.maximum(reach, np.median(reach) + 1e-6))
    factors /= np.median(factors)
    for reader in readers:
        reader.weight *= factors
    return np.asarray(factors, np.float32)
