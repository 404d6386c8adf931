"""Reads safetensors files one tensor at a time. The safetensors package cannot give numpy bfloat16."""

import json
import math
import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from beckmann_agent.models.protocol import Vectors
from beckmann_agent.models.worker.quantising import as_bytes

_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_FAMILY_PREFIX = re.compile(r"^(?:bert|roberta|model)\.")
_MAX_HEADER = 100_000_000


class Weights:
    def __init__(self, folder: Path) -> None:
        self._places: dict[str, tuple[Path, int, dict[str, Any]]] = {}
        for path in sorted(folder.glob("model*.safetensors")):
            with path.open("rb") as file:
                (size,) = struct.unpack("<Q", file.read(8))
                if size > _MAX_HEADER:
                    raise ValueError(f"{path.name} is not a safetensors file")
                header = json.loads(file.read(size))
            header.pop("__metadata__", None)
            for name, entry in header.items():
                self._places[_FAMILY_PREFIX.sub("", name)] = path, 8 + size, entry

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> Vectors:
        path, start, entry = self._places[name]
        if entry["dtype"] not in _TYPES:
            raise ValueError(f"its weights are {entry['dtype']}, not floating point")
        count, offset = math.prod(entry["shape"]), start + entry["data_offsets"][0]
        values = np.fromfile(path, _TYPES[entry["dtype"]], count, offset=offset)
        if len(values) < count:
            raise ValueError(f"{path.name} is cut short")
        if entry["dtype"] == "BF16":  # the upper half of a float32
            values = np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(entry["shape"])

    def fill(self, layer: Any, *names: str) -> None:
        """Give a CTranslate2 layer the named matrices as one, and their biases if they have any."""
        layer.weight, steps = as_bytes(np.concatenate([self[f"{name}.weight"] for name in names]))
        layer.weight_scale = 1 / steps
        if f"{names[0]}.bias" in self:
            layer.bias = np.concatenate([self[f"{name}.bias"] for name in names])

    def fill_norm(self, layer: Any, name: str) -> None:
        layer.gamma = self[f"{name}.weight"]
        layer.beta = self[f"{name}.bias"]
