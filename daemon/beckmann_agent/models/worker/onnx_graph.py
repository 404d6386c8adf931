"""Writes an ONNX model whose weights go to disk one at a time: once for the CPU, and once for accelerators."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from beckmann_agent.models.protocol import Vectors
from beckmann_agent.models.worker.network import FOR_ACCELERATORS, FOR_CPU
from beckmann_agent.models.worker.quantising import NIBBLE_BLOCK, as_bytes, as_nibbles

_PAGE = 4096
_NORMAL_STEP = 1 / 24  # a normalised and rotated row has all but one in a million of its values within 5.3
_CONTRIBUTED = {"GroupQueryAttention", "MatMulIntegerToFloat", "MatMulNBits", "QuickGelu"}


class Graph:
    def __init__(self, data: BinaryIO) -> None:
        self._data = data
        self._tensors: list[onnx.TensorProto] = []
        self._nodes: dict[str, list[onnx.NodeProto]] = {FOR_CPU: [], FOR_ACCELERATORS: []}
        self._count = 0
        self._zero = self.tensor(np.array(128, np.uint8))
        self._rounded: dict[str, tuple[str, str]] = {}

    def tensor(self, values: NDArray[Any]) -> str:
        tensor = onnx.numpy_helper.from_array(values, self._name())
        if values.nbytes >= _PAGE:
            offset = self._data.seek(-self._data.tell() % _PAGE, 1)
            self._data.write(tensor.raw_data)
            onnx.external_data_helper.set_external_data(tensor, Path(self._data.name).name, offset, values.nbytes)
            tensor.ClearField("raw_data")
        self._tensors.append(onnx.TensorProto.FromString(tensor.SerializeToString()))  # frees the cleared bytes
        return tensor.name

    def node(self, kind: str, *inputs: str, only: str = "", outputs: tuple[str, ...] = (), **attributes: Any) -> str:
        """Returns the name of its first output."""
        outputs = outputs or (self._name(),)
        node = helper.make_node(kind, inputs, outputs, domain="com.microsoft" * (kind in _CONTRIBUTED), **attributes)
        for file in [only] if only else self._nodes:
            self._nodes[file].append(node)
        return outputs[0]

    def linear(self, rows: str, weight: Vectors, bias: "Vectors | None" = None, *, normal: bool = True) -> str:
        """In 8 bits. Rows that are not `normal`ised are scaled one by one, so that no token depends on another."""
        levels, steps = as_bytes(weight)
        matrix, scales, product = self.tensor(levels.T), self.tensor(steps), self._name()
        weights = self.node("DequantizeLinear", matrix, scales, axis=1, only=FOR_ACCELERATORS)
        self.node("MatMul", rows, weights, outputs=(product,), only=FOR_ACCELERATORS)
        if normal:
            self._in_bytes(rows, _NORMAL_STEP, matrix, scales, product)
        else:
            peaks = self.node(
                "ReduceMax", self.node("Abs", rows, only=FOR_CPU), self.tensor(np.array([-1])), only=FOR_CPU
            )
            peaks = self.node("Max", peaks, self.tensor(np.array(1e-20, np.float32)), only=FOR_CPU)
            scaled = self._in_bytes(self.node("Div", rows, peaks, only=FOR_CPU), 1 / 127, matrix, scales, self._name())
            self.node("Mul", scaled, peaks, outputs=(product,), only=FOR_CPU)
        return product if bias is None else self.node("Add", product, self.tensor(bias))

    def coarse_linear(self, rows: str, weight: Vectors) -> str:
        """In 4 bits: twice as quick for one token, half as quick for many."""
        width = weight.shape[1]
        if width % NIBBLE_BLOCK:
            return self.linear(rows, weight)
        shape = {"K": width, "N": len(weight), "bits": 4, "block_size": NIBBLE_BLOCK}
        nibbles, steps = as_nibbles(weight)
        return self.node("MatMulNBits", rows, self.tensor(nibbles), self.tensor(steps), accuracy_level=4, **shape)

    def save(self, folder: Path, inputs: list[onnx.ValueInfoProto], outputs: list[onnx.ValueInfoProto]) -> None:
        versions = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        for file, nodes in self._nodes.items():
            used = {name for node in nodes for name in node.input}
            given, tensors = ([each for each in part if each.name in used] for part in (inputs, self._tensors))
            graph = helper.make_graph(nodes, file, given, outputs, tensors)
            (folder / file).write_bytes(
                helper.make_model(graph, opset_imports=versions, ir_version=10).SerializeToString()
            )

    def _in_bytes(self, rows: str, step: float, matrix: str, scales: str, product: str) -> str:
        if rows not in self._rounded:
            scale = self.tensor(np.array(step, np.float32))
            self._rounded[rows] = self.node("QuantizeLinear", rows, scale, self._zero, only=FOR_CPU), scale
        rounded, scale = self._rounded[rows]
        inputs = rounded, matrix, scale, scales, self._zero
        return self.node("MatMulIntegerToFloat", *inputs, outputs=(product,), only=FOR_CPU)

    def _name(self) -> str:
        self._count += 1
        return f"t{self._count}"
