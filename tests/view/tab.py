"""A browser tab with an offline page in it, and small graphs to show there."""

from itertools import combinations
from urllib.parse import urlencode

from beckmann_agent.graph.model import Edge, Graph, Node
from beckmann_agent.graph.view.page import render_page

DESKTOP, UPRIGHT, SIDEWAYS = (1440, 900), (375, 553), (667, 331)
PHONES = UPRIGHT, SIDEWAYS


def graph_of(nodes, edges, name="example"):
    return Graph(name, "1.0.0", "hash", False, "graph.json", {node.id: node for node in nodes}, edges)


def star(count, text=""):
    """`Hub`, which leads to `Spoke 1` and so on."""
    spokes = [Node(f"Spoke {number}") for number in range(1, count + 1)]
    return graph_of([Node("Hub", "", text), *spokes], [Edge("Hub", "leads to", spoke.id) for spoke in spokes])


SMALL = graph_of(
    [Node("Rain", "Weather", "Falling water."), Node("Flood", "Event", "Water on land."), Node("Dyke"), Node("Café")],
    [Edge("Rain", "leads to", "Flood", "When it lasts."), Edge("Dyke", "protects against", "Flood")],
)


class Tab:
    def __init__(self, page, folder):
        self.page, self._folder, self._files, self._faults = page, folder, [], []
        self._listeners = {
            "pageerror": lambda error: self._faults.append(error.stack),
            "console": lambda message: message.type == "error" and self._faults.append(message.text),
            "request": lambda request: request.url in self._files or self._faults.append(request.url),
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)
        page.emulate_media(color_scheme="light", reduced_motion="reduce")

    def release(self):
        self.page.evaluate("location.protocol === 'file:' && localStorage.clear()")
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)
        return self._faults

    def show(self, graph, size=DESKTOP, at=None, **options):
        return self.open(render_page(graph, **options), size, at)

    def open(self, html, size=DESKTOP, at=None):
        file = self._folder / f"page-{len(self._files)}.html"
        file.write_text(html, encoding="utf-8")
        self._files.append(file.as_uri())
        self.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        self.page.goto(file.as_uri() + (f"#{urlencode(at)}" if at else ""))
        self.drawn()
        return self.page

    def drawn(self):
        self.page.wait_for_selector("#map[aria-busy=false]", state="attached", timeout=120_000)

    def resize(self, size):
        self.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        self.page.wait_for_function("(width) => innerWidth === width", arg=size[0])
        self.refitted()

    def refitted(self):
        """The page hears of a new size only in the course of a frame."""
        self.page.evaluate("async () => { for (const _ of [1, 2]) await new Promise(requestAnimationFrame) }")
        self.drawn()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def search(self, query):
        self.page.fill("#search", query)
        return self.rows()

    def opened(self, title):
        self.page.locator("h2:focus", has_text=title).wait_for()
        return self.text()

    def text(self):
        return self.page.inner_text("#panel").replace("\xa0", " ")

    def rows(self):
        return self.page.locator(".row b").all_text_contents()

    def place(self):
        """The panel's scroll, and the text that has the focus."""
        return self.page.evaluate("[document.getElementById('panel').scrollTop, document.activeElement.textContent]")

    def lit(self):
        self.drawn()
        names = "beckmann.cy.$('.lit').map((each) => each.data('name') ?? each.data('predicate'))"
        return sorted(self.page.evaluate(names))

    def labels(self):
        """What is written on the map, at its place on the screen."""
        self.drawn()
        return self.page.evaluate("""() => {
            beckmann.labels.draw();
            const map = document.getElementById("map").getBoundingClientRect();
            return beckmann.labels.placed.map(({ x, y, w, h, name, predicate, step, ink, lines }) =>
                ({ x: x + map.x, y: y + map.y, w, h, name, predicate, step, ink, text: lines.join(" ") }));
        }""")

    def nodes_are_in_sight(self):
        return self.page.evaluate("""() => beckmann.cy.nodes().map((node) => node.renderedPosition())
            .every(({ x, y }) => x > 0 && y > 0 && x < beckmann.cy.width() && y < beckmann.cy.height())""")


def overlapping(boxes):
    def apart(a, b):
        return any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in ("xw", "yh"))

    return [(a["text"], b["text"]) for a, b in combinations(boxes, 2) if not apart(a, b)]
