"""A converted language model in ONNX Runtime, with what it has read so far."""

import mmap
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from beckmann_agent.models.protocol import Vectors
from beckmann_agent.models.running.cores import usable_cores

FOR_CPU, FOR_ACCELERATORS, EMBEDDINGS = "cpu.onnx", "accelerated.onnx", "embeddings.npy"
READ_AT_ONCE = 256  # tokens: more gains no speed, and costs memory and the chance to cancel
_MAX_THREADS = 8  # writing is bound by memory bandwidth well before that
_KEPT_BYTES = 400 * 1024**2  # for the starts of earlier prompts
_WORTH_KEEPING = 32  # tokens
# Azure's sends the work to a server. Core ML has none of our operators, and would only add copies.
_NO_ACCELERATORS = ("CPUExecutionProvider", "AzureExecutionProvider", "CoreMLExecutionProvider")


class Network:
    def __init__(self, folder: Path, cache_shape: Sequence[int], capacity: int) -> None:
        self.capacity = capacity
        self.tokens: list[int] = []  # those whose keys and values are in the cache
        self._session = _session(folder)
        self.device: str = self._session.get_providers()[0].removesuffix("ExecutionProvider")
        self.can_branch = any(each.name == "mask" for each in self._session.get_inputs())  # only on the CPU
        self._table = np.load(folder / EMBEDDINGS, mmap_mode="r")
        self.vocabulary_size = len(self._table)
        count, heads, size = cache_shape
        pages = mmap.mmap(-1, count * heads * capacity * size * 4, mmap.MAP_PRIVATE)  # each counts once it is written
        self._cache = np.frombuffer(pages, np.float32).reshape(count, heads, capacity, size)
        self._kept: list[tuple[list[int], Any]] = []
        self._standing = 0
        self._binding = self._session.io_binding()
        self._binding.bind_output("scores")
        for number, part in enumerate(self._cache):  # the same memory in and out, so that nothing is copied
            place = "cpu", 0, np.float32, (1, *part.shape), part.ctypes.data
            self._binding.bind_input(f"past{number}", *place)
            self._binding.bind_output(f"present{number}", *place)

    def read(self, tokens: Sequence[int], scored: int = 1, layout: tuple[list[int], Vectors] | None = None) -> Vectors:
        """Add tokens, and give the scores for what follows each of the last `scored`.

        A `layout` has each token's position, and what to add to its attention to each token of the cache.
        """
        rows, total = self._table[list(tokens)], len(self.tokens) + len(tokens)
        inputs = {
            "tokens": (rows["levels"] * rows["step"][:, None])[None],
            "first": np.array([len(tokens) - scored]),
            "last": np.array([total - 1], np.int32),
            "total": np.array(total, np.int32),
        }
        if self.can_branch:
            positions, mask = layout or (range(len(self.tokens), total), np.zeros((len(tokens), total), np.float32))
            inputs |= {"positions": np.array([positions], np.int64), "mask": mask[None, None]}
        for name, values in inputs.items():
            self._binding.bind_cpu_input(name, values)
        self._binding.bind_output("scores")
        self._session.run_with_iobinding(self._binding)
        self.tokens += tokens
        scores: Vectors = self._binding.get_outputs()[0].numpy()[0].copy()
        return scores

    def rewind(self, length: int) -> None:
        del self.tokens[length:]

    def begin(self, prompt: list[int], standing: int) -> None:
        """Keep as much of the prompt's start as was ever read. Its first `standing` tokens are likely to come again."""
        shared = shared_start(self.tokens, prompt[:-1])
        best = max(self._kept, key=lambda kept: shared_start(kept[0], prompt), default=None)
        if (length := min(self._standing, len(self.tokens))) - shared >= _WORTH_KEEPING:
            self._keep(length)
        self.rewind(shared)
        if best and (length := shared_start(best[0], prompt[:-1])) > shared:
            self._cache[:, :, shared:length] = best[1][:, :, shared:length]
            self.tokens = prompt[:length]
        self._standing = standing

    def restore(self, tokens: list[int], state: Any) -> None:
        """Go on from a start that was read before, perhaps by another process."""
        if shared_start(self.tokens, tokens) < len(tokens):
            self.begin(tokens, 0)
            self._cache[:, :, : len(tokens)] = state
            self.tokens = list(tokens)

    def state(self, length: int) -> Any:
        """In 16 bits, which moves no score by as much as the weights' own rounding does."""
        return self._cache[:, :, :length].astype(np.float16)

    def _keep(self, length: int) -> None:
        length = min(length, _KEPT_BYTES * 2 // self._cache[:, :, 0].nbytes)
        tokens = self.tokens[:length]
        same = next((kept for kept in self._kept if kept[0] == tokens), None)
        self._kept = [kept for kept in self._kept if len(kept[0]) - shared_start(kept[0], tokens) >= _WORTH_KEEPING]
        while sum(kept[1].nbytes for kept in self._kept) + self._cache[:, :, :length].nbytes // 2 > _KEPT_BYTES:
            del self._kept[0]
        self._kept.append(same or (tokens, self.state(length)))


def shared_start(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(first), len(second)))


def _session(folder: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; without it, use is reported to Microsoft
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(usable_cores(), _MAX_THREADS)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # it is built fused
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if accelerators := [name for name in onnxruntime.get_available_providers() if name not in _NO_ACCELERATORS]:
        session = onnxruntime.InferenceSession(folder / FOR_ACCELERATORS, options, accelerators)
        if session.get_providers()[0] in accelerators:  # otherwise the package has it, and this machine has not
            return session
    return onnxruntime.InferenceSession(folder / FOR_CPU, options, ["CPUExecutionProvider"])
