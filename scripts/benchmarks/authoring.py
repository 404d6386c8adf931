"""How `graph check` and a graph kept as notes grow with the graph."""

import json
import random
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from beckmann_agent.graph.authoring.check import check_graph
from beckmann_agent.graph.loading.source import STARTER_FILE, GraphSource
from beckmann_agent.graph.notes.writing import as_notes
from beckmann_agent.settings import load_settings


def random_graph(size: int) -> dict[str, list[dict[str, str]]]:
    """Ids have no numbers, which would tell them apart at once."""
    chance, words = random.Random(1), sorted(set(re.findall(r"\b[a-z]{4,11}\b", STARTER_FILE.read_text("utf-8"))))

    def some(count: int) -> str:
        return " ".join(chance.choices(words, k=count))

    ids = [some(3).capitalize() for _ in range(size)]
    ends = ((chance.choice(ids), chance.choice(ids)) for _ in range(2 * size))
    return {
        "entities": [{"id": each, "type": "Concept", "description": some(25)} for each in ids],
        "relations": [{"subject": a, "predicate": "leads to", "object": b, "description": some(4)} for a, b in ends],
    }


def cpu(work: Callable[[], object]) -> str:
    start = time.process_time()
    work()
    return f"{time.process_time() - start:.2f} s"


def measure(size: int, folder: Path) -> None:
    (file := folder / "graph.json").write_text(json.dumps(random_graph(size)))
    source, notes = GraphSource(load_settings(), str(file)), GraphSource(load_settings(), str(folder / "notes"))
    figures = {"load and check": cpu(lambda: check_graph(source.document()))}
    (folder / "notes").mkdir()
    for name, text in (files := as_notes(source.document(), source.load()).files).items():
        (folder / "notes" / name).write_text(text, encoding="utf-8")
    time.sleep(0.1)  # a file that was written a moment ago is always read again
    figures |= {"load as notes": cpu(notes.load), "again, unchanged": cpu(notes.load)}
    (folder / "notes" / next(iter(files))).write_text("Edited.")
    figures["after one edit"] = cpu(notes.load)
    print(f"  {size:>6,} nodes, CPU: " + "; ".join(f"{name} {figure}" for name, figure in figures.items()), flush=True)


def main(arguments: list[str]) -> None:
    for size in map(int, arguments or ["1250", "5000", "20000"]):
        with tempfile.TemporaryDirectory() as folder:
            measure(size, Path(folder))
