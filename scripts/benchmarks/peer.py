"""Indexing, search and idle cost beside basic-memory, on the same 1,000 notes. Takes about 15 minutes."""

import argparse
import os
import shutil

from beckmann_agent.models.hub import Models
from beckmann_agent.settings import load_settings
from benchmarks.common import ROOT, MissingInputError, report, scratch_home
from benchmarks.contest import basic_memory, embeddings, measures
from benchmarks.contest.measures import Figures, Program
from benchmarks.contest.notes import Notes
from benchmarks.contest.ours import Beckmann
from benchmarks.conversations import conversations

_MEASURES = ("index", "cold", "warm", "edit", "idle")
_PROGRAMS = ("ours", "ours-words", "hybrid", "text")
_PAIRS = (("ours", "hybrid"), ("ours", "text"), ("ours-words", "text"))
_WITH_DAEMON = "cold command-line search, daemon running, s"
_TARGETS = {
    "first index, s": 10,
    "saved edit to searchable, ms": 3,
    "warm search p95, ms": 5,
    "idle memory, MB": 2,
    "cold command-line search, s": 8,
    _WITH_DAEMON: 8,
}


def main(arguments: list[str]) -> None:
    options = _options(arguments)
    notes = Notes(conversations(), 1000)
    if {"hybrid", "text"}.intersection(options.programs):
        basic_memory.install()
    work = ROOT / ".bench" / "homes"
    with scratch_home(model__backend="none", model__idle_unload="1h"):
        models = Models(load_settings())
        try:
            embedder = models.embedder()
            if not embedder.semantic:
                raise MissingInputError("needs the sentence embedder")
            size = embedder.embed(["warm"]).shape[1]
            with embeddings.served(embedder) as url:
                programs: dict[str, Program] = {
                    "ours": Beckmann(work / "ours"),
                    "ours-words": Beckmann(work / "ours-words", words_only=True),
                    "hybrid": basic_memory.BasicMemory(work / "hybrid", (url, size)),
                    "text": basic_memory.BasicMemory(work / "text", (url, size), text_only=True),
                }
                results = {key: _measure(programs[key], notes, options) for key in options.programs}
        finally:
            models.close()
    for ours, theirs in _PAIRS:
        if ours in results and theirs in results:
            print(f" {programs[theirs].name} ÷ {programs[ours].name}")
            _compare(results[ours], results[theirs])


def _options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench peer", description=__doc__)
    parser.add_argument(
        "--measures", nargs="+", choices=_MEASURES, default=_MEASURES, help="without `index`, the last index is reused"
    )
    parser.add_argument("--programs", nargs="+", choices=_PROGRAMS, default=_PROGRAMS, help="the last two are the peer")
    parser.add_argument("--step", type=int, default=4, help="ask every STEPth question (default: 4)")
    return parser.parse_args(arguments)


def _measure(program: Program, notes: Notes, options: argparse.Namespace) -> Figures:
    print(f" {program.name} (load average {os.getloadavg()[0]:.1f})", flush=True)
    figures: Figures = {}

    def note(found: Figures) -> None:
        figures.update(found)
        for measure, value in found.items():
            report(measure, value)

    indexed = program.home / "indexed"
    if "index" in options.measures or not indexed.exists():
        shutil.rmtree(program.home, ignore_errors=True)
        note(measures.first_index(program, notes))
        indexed.touch()
    if "cold" in options.measures:
        note(measures.cold_search(program, notes))
    beside_daemon = "cold" in options.measures and isinstance(program, Beckmann)
    if beside_daemon or {"warm", "edit", "idle"}.intersection(options.measures):
        with program.resident() as resident:
            resident.search("warm up")
            measures.wait_until_quiet(resident.pid)
            if "warm" in options.measures:
                note(measures.warm_search(resident, notes, options.step))
            if beside_daemon:
                note(measures.cold_search(program, notes, _WITH_DAEMON))
            if "edit" in options.measures:
                note(measures.edit_to_searchable(resident, program.notes))
            if "idle" in options.measures:
                note(measures.idle(resident))
    return figures


def _compare(ours: Figures, theirs: Figures) -> None:
    for measure, target in _TARGETS.items():
        # The peer's command does the same work whether or not its server is running.
        their_measure = "cold command-line search, s" if measure == _WITH_DAEMON else measure
        if measure in ours and their_measure in theirs:
            report(measure.rpartition(",")[0], theirs[their_measure] / ours[measure], f"at least {target}")
