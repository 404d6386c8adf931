"""The five measures, taken the same way of any program."""

import statistics
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import psutil

from benchmarks.common import percentile
from benchmarks.contest.notes import Notes
from benchmarks.contest.processes import timed

UNLOAD_SECONDS = 10  # after which our daemon is told to release its models
_REPEATS = 5
_IDLE_SECONDS = 30
_PATIENCE = 120
Figures = dict[str, float]


@dataclass(frozen=True)
class Resident:
    pid: int  # of the process that stays running and watches the folder
    search: Callable[[str], list[tuple[str, str]]]  # ten results: file name and text
    mcp_pid: int | None = None  # of the MCP server, if that is another process


class Program(Protocol):
    name: str
    home: Path
    notes: Path

    @property
    def environment(self) -> Mapping[str, str]: ...
    def index_command(self) -> list[str]: ...
    def search_command(self, query: str) -> list[str]: ...
    def resident(self) -> AbstractContextManager[Resident]: ...


def first_index(program: Program, notes: Notes) -> Figures:
    notes.write(program.notes)
    return {"first index, s": timed(program.index_command(), program.environment)[0]}


def cold_search(program: Program, notes: Notes, label: str = "cold command-line search, s") -> Figures:
    times = []
    for _, question in notes.questions[:_REPEATS]:
        seconds, output = timed(program.search_command(question.text), program.environment)
        if "note-0" not in output:
            raise RuntimeError(f"{program.name} found nothing for {question.text!r}: {output[:500]}")
        times.append(seconds)
    return {label: statistics.median(times)}


def warm_search(resident: Resident, notes: Notes, step: int) -> Figures:
    times, recalls = [], []
    for conversation, question in notes.questions[::step]:
        start = time.perf_counter()
        results = resident.search(question.text)
        times.append(time.perf_counter() - start)
        recalls.append(notes.recall(conversation, question, [name for name, _ in results]))
    return {"warm search p95, ms": 1000 * percentile(times, 0.95), "recall@10": statistics.mean(recalls)}


def edit_to_searchable(resident: Resident, folder: Path) -> Figures:
    times = []
    for path in sorted(folder.glob("*.md"))[:_REPEATS]:
        before = path.read_bytes()
        word = f"quokka{time.time_ns()}"
        path.write_bytes(before + f"\n- The door code is {word}.\n".encode())
        start = time.perf_counter()
        while not any(word in text for _, text in resident.search(word)):
            if time.perf_counter() - start > _PATIENCE:
                raise RuntimeError(f"An edit of {path} never became searchable.")
            time.sleep(0.02)
        times.append(time.perf_counter() - start)
        path.write_bytes(before)
        wait_until_quiet(resident.pid)
    return {"saved edit to searchable, ms": 1000 * statistics.median(times)}


def idle(resident: Resident) -> Figures:
    """Of the process and all its children."""
    time.sleep(UNLOAD_SECONDS + 5)
    before = _cpu_seconds(resident.pid)
    time.sleep(_IDLE_SECONDS)
    share = (_cpu_seconds(resident.pid) - before) / _IDLE_SECONDS
    figures = {"idle memory, MB": _megabytes(resident.pid), "idle CPU, %": 100 * share}
    if resident.mcp_pid:
        figures["idle memory of a connected MCP server, MB"] = _megabytes(resident.mcp_pid)
    return figures


def wait_until_quiet(pid: int) -> None:
    """Let work in the background end, so that it is not charged to the next measure."""
    for _ in range(_PATIENCE):
        before = _cpu_seconds(pid)
        time.sleep(2)
        if _cpu_seconds(pid) - before < 0.1:
            return


def _family(pid: int) -> list[psutil.Process]:
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def _megabytes(pid: int) -> float:
    return float(sum(process.memory_info().rss for process in _family(pid))) / 1e6


def _cpu_seconds(pid: int) -> float:
    return float(sum(sum(process.cpu_times()[:4]) for process in _family(pid)))
