"""How fast the offline page opens and responds in Chromium, on made-up graphs of 750 and 5,000 nodes."""

import argparse
import os
import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

from beckmann_agent.graph.model import Edge, Graph, Node
from beckmann_agent.graph.view.page import render_page
from benchmarks.common import MissingInputError, report

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

RUNS = 5
_QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_DRAWN = f"while (document.getElementById('map').ariaBusy !== 'false') await {_PAINTED}; await {_PAINTED};"
_TYPE = "const box = document.getElementById('search'); box.value = text; box.dispatchEvent(new Event('input'));"
_OPEN = "document.querySelector('.row').click();"


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench pages", description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[750, 5000], help="the graphs' sizes")
    sizes = parser.parse_args(arguments).nodes
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        raise MissingInputError("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver, tempfile.TemporaryDirectory(prefix="beckmann-bench-") as folder:
        sandbox = os.geteuid() != 0
        browser = driver.chromium.launch(executable_path=chromium, args=_QUIET.split(), chromium_sandbox=sandbox)
        for size in sizes:
            _measure(browser, made_up_graph(size), Path(folder) / "graph.html")


def made_up_graph(size: int) -> Graph:
    """As dense and wordy as the real graph. Links go to near and to well linked nodes, and a tenth to the first."""
    chance = random.Random(1)
    syllables = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(6000)]

    def prose(length: int) -> str:
        return " ".join(words[int(len(words) * chance.random() ** 3)] for _ in range(length)).capitalize()

    nodes = [Node(f"{prose(2)} {number}", prose(1), f"{prose(70)}.") for number in range(size)]
    ends, pairs = [0], {}
    for number in range(1, size):
        near = max(0, number - chance.randint(1, 12))
        further = [0] if chance.random() < 0.1 else [chance.choice(ends)] if chance.random() < 0.55 else []
        for other in (near, *further):
            pairs[number, other] = Edge(nodes[number].id, "leads to", nodes[other].id, f"{prose(20)}.")
            ends += [number, other]
    return Graph("made-up", "1.0.0", "", False, "", {node.id: node for node in nodes}, list(pairs.values()))


def _measure(browser: "Browser", graph: Graph, file: Path) -> None:
    started = time.monotonic()
    file.write_text(render_page(graph), encoding="utf-8")
    written = time.monotonic() - started
    hub, *_, leaf = graph.nodes
    links = sum(hub in (edge.subject, edge.object) for edge in graph.edges)
    print(f"  {len(graph.nodes)} nodes, {len(graph.edges)} relations, {file.stat().st_size / 1e6:.1f} MB")
    report("writing the page (ms)", round(written * 1000))
    runs = [_visit(browser, file, leaf, hub) for _ in range(RUNS)]
    for measure in runs[0]:
        median = statistics.median(run[measure] for run in runs)
        report(f"{measure.format(links=links)}, median (ms)", round(median))


def _visit(browser: "Browser", file: Path, leaf: str, hub: str) -> dict[str, float]:
    page = browser.new_page(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
    page.goto(file.as_uri())
    times = {"opening, to the drawn map": page.evaluate(f"async () => {{ {_DRAWN} return performance.now() }}")}
    times["first search, to its list"], _ = _timed(page, _TYPE, leaf.split()[0])
    times["search for one letter, to its list"], _ = _timed(page, _TYPE, "b")
    for what, name in (("a node", leaf), ("a hub of {links} links", hub)):
        times["search for a name, to its list"], _ = _timed(page, _TYPE, name)
        times[f"{what}, to its text"], times[f"{what}, to its map"] = _timed(page, _OPEN)
        if page.inner_text("h2") != name:
            raise RuntimeError(f"The search for {name!r} opened another node.")
    _, times["back to the overview, to its map"] = _timed(page, "document.querySelector('nav').lastChild.click();")
    times["a step of moving that map"], _ = _timed(page, "beckmann.cy.panBy({ x: 40, y: 0 });")
    page.close()
    return times


def _timed(page: "Page", action: str, text: str = "") -> list[float]:
    """Milliseconds from the action to the next painted frame, and to the one with the finished map."""
    since = "performance.now() - start"
    script = f"const start = performance.now(); {action} await {_PAINTED}; const first = {since}; {_DRAWN}"
    return list(page.evaluate(f"async (text) => {{ {script} return [first, {since}] }}", text))
