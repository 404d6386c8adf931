// The keyboard.

const SCROLL_STEP = 48; // pixels

// An arrow moves to the next row or button if that is in sight. Otherwise it scrolls, so no text is jumped over.
function stepThrough(panel, down) {
  const view = panel.getBoundingClientRect();
  const active = document.activeElement;
  const order = down ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const stops = [...panel.querySelectorAll(".row:enabled, .more, .copy, summary")];
  // How far an element's near and far sides lie beyond the panel's edge, in the direction of travel.
  const beyond = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return down ? [top - view.bottom, bottom - view.bottom] : [view.top - bottom, view.top - top];
  };
  const next = (down ? stops : stops.reverse()).find((stop) => active.compareDocumentPosition(stop) & order && beyond(stop)[1] > -view.height);
  const scroll = (pixels) => panel.scrollBy(0, down ? pixels : -pixels);
  if (next && beyond(next)[0] < SCROLL_STEP) {
    const [near, far] = beyond(next);
    next.focus({ preventScroll: true });
    scroll(Math.max(0, Math.min(far + 6, near + view.height)));
  } else if (!down && panel.scrollTop < 1) {
    part("search").focus();
  } else {
    if (!panel.contains(active)) panel.focus({ preventScroll: true });
    scroll(SCROLL_STEP);
  }
}

function wireKeys(map, back) {
  const shortcuts = {
    "+": (part("zoom-in").onclick = () => map.zoomBy(1.4)),
    "=": () => map.zoomBy(1.4),
    "-": (part("zoom-out").onclick = () => map.zoomBy(1 / 1.4)),
    0: (part("fit").onclick = map.fit),
    "/": () => part("search").focus() ?? part("search").select(),
  };
  const pans = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };

  function action({ key, target }) {
    if (key === "Escape") return back;
    if (target === part("map") && pans[key]) return () => map.panBy(...pans[key]);
    if (key === "ArrowDown" || key === "ArrowUp") return () => stepThrough(part("panel"), key === "ArrowDown");
    if (target !== part("search")) return shortcuts[key];
    return key === "Enter" && target.value.trim() ? () => part("panel").querySelector(".row:enabled")?.click() : null;
  }

  addEventListener("keydown", (event) => {
    const act = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing) && action(event);
    if (!act) return;
    event.preventDefault();
    act();
  });
}
