// Puts a scene on the screen, and keeps it in frame.

const AS_PLACED = { zoom: 1, pan: { x: 0, y: 0 } };

function createMap(container, { tools, caption }) {
  const cy = cytoscape({ container, minZoom: 0.02, maxZoom: 5, boxSelectionEnabled: false, autounselectify: true, style: mapStyle(1) });
  cy.autoungrabify(matchMedia("(pointer: coarse)").matches); // a finger moves the map, wherever it lands
  const map = { cy, scene: null, room, show, fit, zoomBy, panBy, restyle, ownViewport, onResize: () => {} };
  let [placedIn, styledAt, settling, moved] = ["", 1, 0, false];

  // All but the buttons: a strip at the side on a small map, one along the top on a large one.
  function room() {
    const [w, h] = [container.clientWidth, container.clientHeight];
    const [right, top] = tools.offsetHeight > tools.offsetWidth ? [w - tools.offsetLeft, 0] : [0, 44];
    return { x: 0, y: top, w: Math.max(1, w - right), h: Math.max(1, h - 2 * top) };
  }

  function restyle() {
    styledAt = cy.zoom();
    cy.style(mapStyle(styledAt));
  }

  function settle() {
    if (Math.abs(Math.log(cy.zoom() / styledAt)) > 0.05) restyle();
  }

  function lay(sheet) {
    const free = room();
    const shape = `${free.w}×${free.h}`;
    if (sheet === map.scene?.sheet && shape === placedIn) return false;
    placedIn = shape;
    const points = sheet.place(free);
    const [smallest, largest] = !sheet.closeUp ? [0, Infinity] : isSmall(free) ? [14, 16] : [16, 26];
    cy.elements().remove();
    cy.add([
      ...sheet.nodes.map((node) => ({
        data: { id: node.id, name: node.name, size: Math.max(smallest, Math.min(largest, nodeSize(node))), tint: colourName(node), proposed: !!node.proposal },
        position: { ...points.get(node) },
      })),
      ...sheet.edges.map(({ id, source, target, predicate, proposal }) => ({
        data: { id, source: source.id, target: target.id, predicate, proposed: !!proposal },
      })),
    ]);
    return true;
  }

  function highlight({ lit, chosen, chains }) {
    const classes = new Map(lit.map((each) => [each.id, chains && each.edges && !each.proposal ? "lit aside" : "lit"]));
    for (const { colour: tint, steps } of [...(chains ?? [])].reverse()) {
      const edges = steps.map(({ edge }) => edge).filter(Boolean);
      for (const each of [...edges, ...endsOf(edges)]) classes.set(each.id, `lit ${tint}`);
    }
    if (chosen) classes.set(chosen.id, "lit chosen");
    cy.batch(() => cy.elements().forEach((element) => {
      const wanted = classes.get(element.id()) ?? (lit.length ? "dim" : "");
      if (element.classes().join(" ") !== wanted) element.classes(wanted);
    }));
  }

  function viewportFor(nodes) {
    if (nodes.empty()) return AS_PLACED;
    const [box, free] = [nodes.boundingBox(), room()];
    const [wide, tall] = nodes.length === cy.nodes().length ? [0.88, 0.94] : [0.74, 0.84];
    const zoom = Math.min(2.4, (free.w * wide) / box.w, (free.h * tall) / box.h);
    return { zoom, pan: { x: free.x + free.w / 2 - zoom * (box.x1 + box.w / 2), y: free.y + free.h / 2 - zoom * (box.y1 + box.h / 2) } };
  }

  function moveTo(viewport, animated) {
    cy.stop(true);
    if (animated && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
      cy.animate(viewport, { duration: 280, easing: "ease-in-out-cubic" });
    } else {
      cy.viewport(structuredClone(viewport));
      settle();
    }
  }

  // `own` is what `ownViewport` gave when this scene was left.
  function show(scene, own) {
    if (cy.width() !== container.clientWidth || cy.height() !== container.clientHeight) cy.resize();
    const fresh = lay(scene.sheet);
    map.scene = scene;
    caption.textContent = scene.sheet.caption ?? "";
    highlight(scene);
    moved = own?.placedIn === placedIn;
    const framed = () => (scene.sheet.closeUp ? AS_PLACED : viewportFor(cy.nodes(scene.lit.length ? ".lit" : undefined)));
    moveTo(moved ? own.viewport : framed(), !fresh);
    cy.forceRender();
  }

  // Where the user has moved the map to, if anywhere.
  function ownViewport() {
    return moved ? { placedIn, viewport: { zoom: cy.zoom(), pan: { ...cy.pan() } } } : undefined;
  }

  function fit() {
    moved = false;
    moveTo(map.scene.sheet.closeUp && !map.scene.sheet.overflows ? AS_PLACED : viewportFor(cy.nodes()), true);
  }

  function zoomBy(factor) {
    moved = true;
    cy.stop(true).zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
  }

  function panBy(x, y) {
    moved = true;
    cy.stop(true).panBy({ x, y });
  }

  cy.on("dragpan scrollzoom pinchzoom", () => (moved = true));
  cy.on("zoom", () => {
    clearTimeout(settling);
    settling = setTimeout(settle, 120);
  });
  new ResizeObserver(() => {
    if (map.scene && placedIn !== `${room().w}×${room().h}`) map.onResize();
  }).observe(container);
  return map;
}
