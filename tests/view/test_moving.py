"""Going somewhere and coming back, by mouse, finger and key, at desktop and phone sizes."""

import pytest

from tests.view.tab import DESKTOP, PHONES, SIDEWAYS, SMALL, UPRIGHT, star

slow = pytest.mark.slow


def test_going_back_finds_the_query_and_esc_cancels_only_the_search(tab):
    page = tab.show(SMALL, at={"node": "Dyke"})
    page.focus("#search")
    page.keyboard.type("water")
    hits = tab.rows()
    tab.press("ArrowDown", "ArrowDown", "Enter")
    tab.opened(hits[1])
    page.go_back()
    assert (page.input_value("#search"), tab.rows()) == ("water", hits)
    assert tab.place()[1].startswith(hits[1])
    tab.press("Escape")
    tab.opened("Dyke")
    assert page.input_value("#search") == ""
    tab.press("Escape")
    page.get_by_text("Reading the map").wait_for()


@slow
def test_a_search_outlives_a_reload_and_an_emptied_box_leaves_no_step_behind(tab):
    page = tab.show(SMALL)
    tab.search("dyke")
    page.reload()
    assert (page.input_value("#search"), tab.rows()) == ("dyke", ["Dyke"])
    page.click(".row")
    tab.search("rain")
    tab.search("")
    assert page.inner_text("h2") == "Dyke"
    page.click(".row")
    tab.opened("Flood")
    page.go_back()
    assert page.inner_text("h2") == "Dyke"
    page.go_back()
    assert page.input_value("#search") == "dyke"


@pytest.mark.parametrize("size", [UPRIGHT, pytest.param(DESKTOP, marks=slow)])
def test_each_way_back_finds_the_same_scroll_and_focus(tab, size):
    page = tab.show(star(130), size, at={"node": "Hub"})
    page.get_by_role("button", name="30 more").click()
    assert len(tab.rows()) == 130
    ways = {30: page.go_back, 60: lambda: tab.press("Escape"), 120: lambda: page.click("text=← Back")}
    for number, back in ways.items():
        page.locator(".row").nth(number - 1).focus()
        place = tab.place()
        tab.press("Enter")
        tab.opened(f"Spoke {number}")
        back()
        page.wait_for_selector(".row:focus")
        assert tab.place() == place and place[0] > 0


@slow
def test_going_back_finds_the_map_where_it_was_moved_to(tab):
    page = tab.show(SMALL)
    tab.press("+")
    page.press("#map", "ArrowLeft")
    viewport = page.evaluate("[beckmann.cy.zoom(), beckmann.cy.pan()]")
    page.click(".row")
    page.go_back()
    assert page.evaluate("[beckmann.cy.zoom(), beckmann.cy.pan()]") == viewport


@pytest.mark.parametrize(("size", "hand"), [(UPRIGHT, "finger"), pytest.param(DESKTOP, "mouse", marks=slow)])
def test_a_name_on_the_map_opens_its_node(tab, size, hand):
    page = tab.show(SMALL, size, at={"node": "Flood"})
    touch = page.touchscreen.tap if hand == "finger" else page.mouse.click
    for wanted, text in (("Rain", "Rain"), ("Flood", "leads to"), ("Dyke", "Dyke")):
        [box] = [label for label in tab.labels() if label["text"] == text]
        touch(box["x"] + 2, box["y"] + box["h"] / 2)
        tab.opened(wanted)


def test_the_down_key_scrolls_through_text_before_it_moves_on(tab):
    page = tab.show(star(2, "A line.\n" * 25), UPRIGHT, at={"node": "Hub"})
    scrolls = [0]
    while not page.locator(".row:focus").count():
        tab.press("ArrowDown")
        scrolls.append(tab.place()[0])
        assert 0 < scrolls[-1] - scrolls[-2] < 130
    assert len(scrolls) > 5 and tab.place()[1].startswith("Spoke 1")
    tab.press("ArrowUp")
    assert 0 < scrolls[-1] - tab.place()[0] < 130
    tab.press(*["ArrowUp"] * (len(scrolls) + 2))
    assert page.locator("#search:focus").count() == 1


def test_a_phone_has_room_to_read_and_turning_it_refits_the_map(tab):
    page = tab.show(star(12), UPRIGHT)
    for size, least in ((SIDEWAYS, 270), (UPRIGHT, 290)):
        tab.resize(size)
        panel, spread = (
            page.locator("#panel").bounding_box(),
            page.evaluate("beckmann.cy.nodes().renderedBoundingBox()"),
        )
        assert panel["height"] >= least and panel["width"] >= 290
        assert tab.nodes_are_in_sight() and spread["h"] > 0.6 * page.evaluate("beckmann.cy.height()")
        assert page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == list(size)


@slow
@pytest.mark.parametrize("size", PHONES)
def test_on_a_phone_the_text_or_the_map_can_have_the_screen(tab, size):
    page = tab.show(SMALL, size)
    for button, shown, hidden in (("Text", "#panel", "#map"), ("Map", "#map", "#panel")):
        page.get_by_role("button", name=button, exact=True).tap()
        box = page.locator(shown).bounding_box()
        assert box["width"] == size[0] and box["height"] > size[1] - 55 and page.is_hidden(hidden)
    tab.refitted()
    assert tab.nodes_are_in_sight()
    assert tab.search("dyke") == ["Dyke"] and page.is_visible(".row")


@slow
def test_a_link_to_something_missing_says_so(tab):
    page = tab.show(SMALL, at={"node": "rain"})
    assert "no node “rain”" in tab.text() and tab.rows() == ["Rain"]
    page.evaluate("location.hash = 'candidate=BKM-20261219-009-EXT'")
    assert "BKM-20261219-009-EXT" in tab.opened("No such candidate")
