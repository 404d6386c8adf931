"""What holds for every page."""

import pytest

from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.graph.view.page import render_page
from tests.view.tab import SMALL, graph_of

MARKUP = '</script><img src=x onerror="document.title=1"><!-- $title ${data} "]#.\u2028'


def test_a_page_carries_its_libraries_licences():
    assert render_page(SMALL).count("Permission is hereby granted") >= 4


def test_search_text_and_neighbours_by_keyboard_alone(tab):
    page = tab.show(SMALL)
    page.keyboard.type("/cafe")
    assert tab.lit() == ["Café"]
    tab.press("Control+a")
    page.keyboard.type("falling")
    tab.press("Enter")
    assert "Falling water." in (text := tab.opened("Rain")) and "When it lasts." in text
    tab.press("ArrowDown", "Enter")
    tab.opened("Flood")
    assert tab.lit() == ["Dyke", "Flood", "Rain", "leads to", "protects against"]
    assert page.title() == "Flood · example"
    zoom = page.evaluate("beckmann.cy.zoom()")
    tab.press("-")
    assert page.evaluate("beckmann.cy.zoom()") < zoom
    page.get_by_role("button", name="Overview").click()
    assert "Reading the map".upper() in tab.text() and tab.lit() == []


@pytest.mark.slow
def test_the_theme_follows_the_system_until_one_is_chosen_and_that_is_kept(tab):
    page = tab.show(SMALL)
    ground = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(ground)
    page.press("#theme", "Enter")
    page.reload()
    assert page.evaluate(ground) != light and page.inner_text("#theme") == "Light"
    page.press("#theme", "Enter")
    assert page.evaluate(ground) == light
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("html[data-theme=dark]")


def test_all_text_stays_text(tab):
    nodes = [Node(MARKUP, MARKUP, MARKUP, MARKUP, MARKUP), Node("__proto__")]
    graph = graph_of(nodes, [Edge(MARKUP, MARKUP, "__proto__", MARKUP)], MARKUP)
    new = f"New {MARKUP}"
    proposal = {"id": "BKM-1", "title": new, "node": new, "type": MARKUP, "description": MARKUP, "kind": "new entity"}
    proposal |= {"status": "open", "count": 3, "senders": 1, "questions": [MARKUP]}
    proposal |= {"relations": [(new, "joins", MARKUP)]}
    trail = {"question": f"</title>{MARKUP}", "nodes": [MARKUP], "path": [[MARKUP, MARKUP, "__proto__"]]}
    page = tab.show(graph, proposals=[proposal], trail=trail)
    assert page.title().startswith("</title></script><img")
    page.locator(".row").last.click()
    assert tab.opened("New").count("<img src=x") == 5
    assert tab.lit() == [MARKUP, new, "joins"]
    page.click(".row")
    assert "LINKS IN" in tab.opened("</script>")
    assert len(tab.search("<img src=x")) == 4 and page.locator("mark").count()
    page.evaluate("(name) => { location.hash = new URLSearchParams({ node: name }) }", f"Gone {MARKUP}")
    assert "Gone </script><img" in tab.opened("No such node")
    assert page.locator("img").count() == 0


@pytest.mark.slow
def test_an_empty_graph_still_opens(tab):
    assert "0 nodes" in tab.show(graph_of([], [])).inner_text("#facts")
    assert tab.search("rain") == []


@pytest.mark.slow
def test_names_stay_with_their_nodes_while_the_window_is_resized(tab):
    page = tab.show(SMALL)
    heights = """async () => {
        await new Promise((done) => { beckmann.cy.one("render", done); beckmann.cy.forceRender(); });
        const [names, map] = [document.getElementById("labels"), beckmann.cy.container().querySelector("canvas")];
        await new Promise(requestAnimationFrame);
        names.parentElement.style.height = "500px";
        return [names.offsetHeight, map.offsetHeight];
    }"""
    names, nodes = page.evaluate(heights)
    assert names == nodes
