"""Builds a Llama-like language model for ONNX Runtime, with numpy alone."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from beckmann_agent.models.protocol import Vectors
from beckmann_agent.models.worker.network import EMBEDDINGS, FOR_ACCELERATORS, FOR_CPU
from beckmann_agent.models.worker.onnx_graph import Graph
from beckmann_agent.models.worker.quantising import Rotation, as_bytes, hadamard, in_blocks
from beckmann_agent.models.worker.weights import Weights

Config = dict[str, Any]


def build_decoder(config: Config, weights: Weights, target: Path) -> Config:
    """Returns what `Network` must know of it."""
    with (target / "weights.bin").open("wb") as data:
        return _Builder(config, weights, Graph(data)).build(target)


class _Builder:
    def __init__(self, config: Config, weights: Weights, graph: Graph) -> None:
        self._config, self._weights, self._graph = config, weights, graph
        self._width, self._heads = config["hidden_size"], config["num_attention_heads"]
        self._shared_heads = config.get("num_key_value_heads") or self._heads
        self._head_size = config.get("head_dim") or self._width // self._heads
        self._rotated = Rotation(self._width)
        self._ones = graph.tensor(np.ones(self._width, np.float32))
        angles = np.outer(np.arange(config["max_position_embeddings"]), _frequencies(config, self._head_size))
        self._angles = [graph.tensor(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def build(self, target: Path) -> Config:
        config, graph, layers = self._config, self._graph, self._config["num_hidden_layers"]
        levels, steps = as_bytes(self._rotated(self._weights["embed_tokens.weight"]))
        table = np.empty(len(steps), [("step", np.float32), ("levels", np.int8, self._width)])
        table["step"], table["levels"] = steps * config.get("embedding_multiplier", 1), levels
        np.save(target / EMBEDDINGS, table)
        state = "tokens"
        for layer in range(layers):
            state = graph.node("Add", state, self._attention(layer, state))
            if layer == layers - 1:  # from here on, only the rows whose scores are wanted
                state = graph.node("Slice", state, "first", *(graph.tensor(np.array([n])) for n in (2**31, 1)))
            state = graph.node("Add", state, self._feed_forward(layer, state))
        head = self._reading("lm_head" if "lm_head.weight" in self._weights else "embed_tokens", "norm")
        scores = graph.linear(self._normalised(state), head / config.get("logits_scaling", 1))
        graph.node("Identity", scores, outputs=("scores",))

        info, cache = helper.make_tensor_value_info, [1, self._shared_heads, "capacity", self._head_size]
        inputs = [info("tokens", TensorProto.FLOAT, [1, "count", self._width]), info("first", TensorProto.INT64, [1])]
        inputs += [info("last", TensorProto.INT32, [1]), info("total", TensorProto.INT32, [])]
        inputs += [info("positions", TensorProto.INT64, [1, "count"])]
        inputs += [info("mask", TensorProto.FLOAT, [1, 1, "count", "seen"])]
        inputs += [info(f"past{n}", TensorProto.FLOAT, cache) for n in range(2 * layers)]
        outputs = [info(f"present{n}", TensorProto.FLOAT, cache) for n in range(2 * layers)]
        graph.save(target, inputs, [info("scores", TensorProto.FLOAT, None), *outputs])
        return {
            "cache": [2 * layers, self._shared_heads, self._head_size],
            "positions": config["max_position_embeddings"],
        }

    def _attention(self, layer: int, state: str) -> str:
        at, norm, graph = f"layers.{layer}.self_attn", f"layers.{layer}.input_layernorm", self._graph
        turn = hadamard(self._head_size)  # of each head's values, undone by the output matrix
        queries, keys, values = (self._reading(f"{at}.{part}_proj", norm) for part in "qkv")
        bias = None
        if f"{at}.q_proj.bias" in self._weights:
            *others, last = (self._weights[f"{at}.{part}_proj.bias"] for part in "qkv")
            bias = np.concatenate([*others, in_blocks(last, turn)])
        packed = graph.linear(
            self._normalised(state), np.concatenate([queries, keys, in_blocks(values.T, turn).T]), bias
        )
        rotary = (self._config.get("no_rope_layers") or {layer: 1})[layer]
        for file, layout in ((FOR_CPU, ("positions", "mask")), (FOR_ACCELERATORS, ())):  # these take no mask
            attended = graph.node(
                "GroupQueryAttention",
                *(packed, "", "", f"past{2 * layer}", f"past{2 * layer + 1}", "last", "total"),
                *(self._angles if rotary else ("", "")),
                *layout,
                only=file,
                outputs=(f"attended{layer}", f"present{2 * layer}", f"present{2 * layer + 1}"),
                num_heads=self._heads,
                kv_num_heads=self._shared_heads,
                do_rotary=rotary,
                scale=float(self._config.get("attention_multiplier") or self._head_size**-0.5),
            )
        return self._written(attended, f"{at}.o_proj", turn)

    def _feed_forward(self, layer: int, state: str) -> str:
        at, norm, graph = f"layers.{layer}.mlp", f"layers.{layer}.post_attention_layernorm", self._graph
        rows = self._normalised(state)
        gate = graph.linear(rows, self._reading(f"{at}.gate_proj", norm))
        # A quarter of the weights in 4 bits: more would slow reading too much, and fewer would slow writing.
        up = graph.coarse_linear(rows, self._reading(f"{at}.up_proj", norm))
        active = graph.node("Mul", graph.node("QuickGelu", gate, alpha=1.0), up)
        width = self._config["intermediate_size"]
        turn = hadamard(width)  # no matrix comes after the gate that could hold this turn, so it is computed
        blocks = graph.node("Reshape", active, graph.tensor(np.array([-1, len(turn)])))
        turned = graph.node("MatMul", blocks, graph.tensor(turn))
        return self._written(
            graph.node("Reshape", turned, graph.tensor(np.array([1, -1, width]))), f"{at}.down_proj", turn
        )

    def _normalised(self, state: str) -> str:
        epsilon = float(self._config["rms_norm_eps"])
        return self._graph.node("SimplifiedLayerNormalization", state, self._ones, epsilon=epsilon, axis=-1)

    def _reading(self, name: str, norm: str) -> Vectors:
        """A matrix that reads the rotated state. The norm's weights go into it, since they do not turn along."""
        return self._rotated(self._weights[f"{name}.weight"] * self._weights[f"{norm}.weight"])

    def _written(self, rows: str, name: str, turn: Vectors) -> str:
        """What a matrix adds to the rotated state, from rows that are turned in blocks."""
        weight, share = self._weights[f"{name}.weight"], np.float32(self._config.get("residual_multiplier", 1))
        bias = self._rotated(self._weights[f"{name}.bias"] * share) if f"{name}.bias" in self._weights else None
        return self._graph.linear(rows, self._rotated(in_blocks(weight, turn * share).T).T, bias, normal=False)


def _frequencies(config: Config, head_size: int) -> Any:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    base, scaling = rope.get("rope_theta") or config.get("rope_theta", 10_000), rope.get("rope_type", rope.get("type"))
    frequencies = base ** -(np.arange(0, head_size, 2) / head_size)
    if scaling in (None, "default"):
        return frequencies
    if scaling != "llama3":
        raise ValueError(f"its rotary scaling, {scaling}, is not supported")
    turns = frequencies * rope["original_max_position_embeddings"] / (2 * math.pi)
    kept = np.clip((turns - rope["low_freq_factor"]) / (rope["high_freq_factor"] - rope["low_freq_factor"]), 0, 1)
    return frequencies * (kept + (1 - kept) / rope["factor"])
