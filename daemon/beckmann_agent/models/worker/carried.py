"""Reads a language model as the first release converted it, so that it need not be downloaded again."""

import json
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from beckmann_agent.models.protocol import Vectors
from beckmann_agent.models.worker.weights import Weights

FILE = "model.bin"
_TYPES = ("<f4", "i1", "<i2", "<i4")
_NAMES = {
    "embed_tokens": "embeddings",
    "lm_head": "projection",
    "norm": "layer_norm",
    "input_layernorm": "self_attention/layer_norm",
    "post_attention_layernorm": "ffn/layer_norm",
    **{f"self_attn.{part}_proj": "self_attention/linear_0" for part in "qkv"},
    "self_attn.o_proj": "self_attention/linear_1",
    "mlp.gate_proj": "ffn/linear_0",
    "mlp.up_proj": "ffn/linear_0_noact",
    "mlp.down_proj": "ffn/linear_1",
}


class CarriedWeights(Weights):
    """CTranslate2's file, under Hugging Face's names."""

    def __init__(self, folder: Path) -> None:
        self._variables = _variables(folder / FILE)
        self._attention = {
            name.rpartition("/")[2]: value for name, value in self._variables.items() if "layer_0/self" in name
        }
        self._queries = self._variables["layer_0/self_attention/linear_1/weight"].shape[1]
        self._epsilon = json.loads((folder / "config.json").read_bytes())["layer_norm_epsilon"]

    def config(self, positions: int) -> dict[str, Any]:
        attention, heads = self._attention, int(self._variables["num_heads"])
        packed, width = self._variables["layer_0/self_attention/linear_0/weight"].shape
        rope: dict[str, Any] = {"rope_theta": float(attention["rotary_base"])}
        if "rotary_low_freq_factor" in attention:
            rope |= {name: float(attention[f"rotary_{name}"]) for name in ("low_freq_factor", "high_freq_factor")}
            rope |= {"rope_type": "llama3", "factor": float(attention["rotary_scaling_factor"])}
            rope["original_max_position_embeddings"] = int(attention["original_max_position_embeddings"])
        return {
            "hidden_size": width,
            "intermediate_size": len(self._variables["layer_0/ffn/linear_0/weight"]),
            "num_hidden_layers": sum(name.endswith("ffn/layer_norm/gamma") for name in self._variables),
            "num_attention_heads": heads,
            "num_key_value_heads": (packed - self._queries) // 2 * heads // self._queries,
            "head_dim": self._queries // heads,
            "max_position_embeddings": positions,
            "rms_norm_eps": self._epsilon,
            "rope_parameters": rope,
        }

    def __contains__(self, name: str) -> bool:
        return _stored_name(name) in self._variables

    def __getitem__(self, name: str) -> Vectors:
        stored = _stored_name(name)
        values: Vectors = np.array(self._variables[stored], np.float32)
        if f"{stored}_scale" in self._variables:
            values /= self._variables[f"{stored}_scale"][:, None]
        if "self_attention/linear_0" in stored:
            parts = np.split(values, [self._queries, (len(values) + self._queries) // 2])
            return parts["qkv".index(name.partition("_proj")[0][-1])]
        return values


def _stored_name(name: str) -> str:
    module, _, kind = name.rpartition(".")
    _, layer, module = module.split(".", 2) if module.startswith("layers.") else ("", "", module)
    return f"{layer and f'layer_{layer}/'}{_NAMES[module]}/{'gamma' if module.endswith('norm') else kind}"


def _variables(path: Path) -> dict[str, Any]:
    variables, data = {}, np.memmap(path, mode="r")
    with path.open("rb") as file:
        _number(file, "I"), _text(file), _number(file, "I")  # format, kind of model and its revision
        for _ in range(_number(file, "I")):
            name, shape = _text(file), [_number(file, "I") for _ in range(_number(file, "B"))]
            kind, size = _TYPES[_number(file, "B")], _number(file, "I")
            variables[name] = data[file.tell() : file.seek(size, 1)].view(kind).reshape(shape)
        for _ in range(_number(file, "I")):
            alias = _text(file)
            variables[alias] = variables[_text(file)]
    return variables


def _number(file: BinaryIO, kind: str) -> int:
    return int(struct.unpack(kind, file.read(struct.calcsize(kind)))[0])


def _text(file: BinaryIO) -> str:
    return file.read(_number(file, "H"))[:-1].decode().removeprefix("decoder/")
