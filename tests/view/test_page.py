import os
import random
import shutil
from itertools import combinations

import pytest

from beckmann_agent.graph.model import Edge, Graph, Node
from beckmann_agent.graph.view.page import render_page

QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
MARKUP = '</script><img src=x onerror="document.title=1"><!-- $title ${data} "]#.\u2028'


def graph_of(nodes, edges, name="example"):
    return Graph(name, "1.0.0", "hash", False, "graph.json", {node.id: node for node in nodes}, edges)


SMALL = graph_of(
    [Node("Rain", "Weather", "Falling water."), Node("Flood", "Event", "Water on land."), Node("Dyke"), Node("Café")],
    [Edge("Rain", "leads to", "Flood", "When it lasts."), Edge("Dyke", "protects against", "Flood")],
)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the dev extra")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET.split(), chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a picture, and afterwards checks that it raised no error and asked for nothing but itself."""
    page = browser.new_page(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
    file, errors, requests = tmp_path / "page.html", [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: requests.add(request.url))

    def open_page(graph, **options):
        file.write_text(render_page(graph, **options), encoding="utf-8")
        page.goto(file.as_uri())
        page.wait_for_selector("body[data-ready]", timeout=120_000)
        return page

    yield open_page
    page.close()
    assert (errors, requests) == ([], {file.as_uri()})


def lit(page):
    return sorted(page.evaluate("beckmann.cy.$('.lit').map(each => each.data('name') ?? each.data('predicate'))"))


def opened(page, title):
    page.locator("h2:focus", has_text=title).wait_for()
    return page.inner_text("#panel")


def test_a_page_carries_its_libraries_licences():
    assert render_page(SMALL).count("Permission is hereby granted") >= 4


def test_search_text_and_neighbours_by_keyboard_alone(show):
    page = show(SMALL)
    page.keyboard.type("/cafe")
    assert lit(page) == ["Café"]
    page.keyboard.press("Control+a")
    page.keyboard.type("falling")
    page.keyboard.press("Enter")
    assert "Falling water." in (text := opened(page, "Rain")) and "When it lasts." in text
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    opened(page, "Flood")
    assert lit(page) == ["Dyke", "Flood", "Rain", "leads to", "protects against"]
    zoom = page.evaluate("beckmann.cy.zoom()")
    page.keyboard.press("-")
    assert page.evaluate("beckmann.cy.zoom()") < zoom
    page.go_back()
    opened(page, "Rain")
    page.keyboard.press("Escape")
    page.get_by_text("Reading the map").wait_for()
    assert lit(page) == []

    ground = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(ground)
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("html[data-theme=dark]")
    assert page.evaluate(ground) != light
    page.press("#theme", "Enter")
    assert page.evaluate(ground) == light


def test_an_answers_path_is_highlighted(show):
    page = show(
        SMALL,
        trail={"question": "Why floods?", "nodes": ["Flood", "Rain", "Gone"], "path": [["Rain", "leads to", "Flood"]]},
    )
    assert lit(page) == ["Flood", "Rain", "leads to"]
    assert "Not in this release" in page.inner_text("#panel")


def test_candidates_attach_and_all_text_stays_text(show):
    graph = graph_of([Node(MARKUP, MARKUP, MARKUP), Node("__proto__")], [Edge(MARKUP, MARKUP, "__proto__")], MARKUP)
    new = f"New {MARKUP}"
    proposal = {"id": "BKM-1", "title": new, "node": new, "type": MARKUP, "description": MARKUP, "kind": "new entity"}
    proposal |= {
        "status": "open",
        "count": 3,
        "senders": 1,
        "relations": [(new, "joins", MARKUP)],
        "questions": [MARKUP],
    }
    page = show(graph, proposals=[proposal])
    page.click(".row")
    assert opened(page, "New").count("<img src=x") == 5
    assert lit(page) == [MARKUP, new, "joins"]
    page.click(".row")
    opened(page, "</script>")
    page.get_by_text("Links in").wait_for()
    assert page.locator("img").count() == 0
    assert page.title().startswith("</script><img")


def test_an_empty_graph_still_opens(show):
    assert "0 nodes" in show(graph_of([], [])).inner_text("#facts")


@pytest.mark.slow
def test_750_nodes_stay_readable(show):
    chance = random.Random(1)
    names = [f"Concept number {number}" for number in range(750)]
    pairs = {
        (n, max(0, n - chance.randint(1, 12 if chance.random() < 0.9 else 400)))
        for n in [*range(1, 740), *range(1, 480)]
    }
    page = show(
        graph_of([Node(name) for name in names], [Edge(names[a], "leads to", names[b]) for a, b in sorted(pairs)])
    )
    boxes = page.evaluate("() => { beckmann.labels.draw(); return beckmann.labels.placed }")
    assert len(boxes) >= 30
    for a, b in combinations(boxes, 2):
        assert any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in ("xw", "yh"))
    points = page.evaluate("beckmann.cy.nodes().map(node => node.renderedPosition())")
    assert len({(point["x"] // 6, point["y"] // 6) for point in points}) > 0.95 * len(names)


def test_names_stay_with_their_nodes_while_the_window_is_resized(show):
    page = show(SMALL)
    heights = """async () => {
        await new Promise((done) => { beckmann.cy.one("render", done); beckmann.cy.forceRender(); });
        const [names, map] = [document.getElementById("labels"), beckmann.cy.container().querySelector("canvas")];
        await new Promise(requestAnimationFrame);
        names.parentElement.style.height = "500px";
        return [names.offsetHeight, map.offsetHeight];
    }"""
    names, nodes = page.evaluate(heights)
    assert names == nodes
