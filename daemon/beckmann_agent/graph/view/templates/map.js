// The drawing: elements, their layout and their colours. Ids from the graph are data, never element ids or selectors.

const GROUPS = 8;
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const spoken = (name) => name.replaceAll("_", " ");

function createMap(container, data) {
  const cy = cytoscape({ container, minZoom: 0.04, maxZoom: 3, boxSelectionEnabled: false, autounselectify: true });
  const byName = new Map();
  const addNode = (fields) => byName.set(fields.name, cy.add({ data: { id: `n${byName.size}`, ...fields } }));
  const addEdge = ([subject, predicate, object], fields) => {
    const [source, target] = [subject, object].map((name) => byName.get(name)?.id());
    if (source && target) cy.add({ group: "edges", data: { source, target, predicate, ...fields } });
  };
  cy.batch(() => {
    for (const [name, type, text, status] of data.nodes) addNode({ name, type, text, status });
    for (const edge of data.edges) addEdge(edge, { text: edge[3], status: edge[4] });
  });
  const hubs = groupAroundHubs(cy);
  cy.batch(() => {
    for (const proposal of data.proposals) {
      if (proposal.node && !byName.has(proposal.node)) {
        addNode({ name: proposal.node, type: proposal.type, text: proposal.description, proposal });
      }
      for (const relation of proposal.relations) addEdge(relation, { proposal });
    }
    cy.nodes().forEach((node) => {
      node.data("size", node.data("proposal") ? 30 : Math.min(44, 9 + 5.5 * Math.sqrt(node.degree())));
    });
  });
  cy.style(mapStyle());
  return { cy, byName, hubs };
}

// Each node takes the colour of its nearest hub. Hubs are well connected and spread out.
function groupAroundHubs(cy) {
  const distance = new Map();
  const hubs = [];
  const worth = (node) => node.degree() * (Math.min(distance.get(node.id()) ?? 4, 4) - 1);
  while (hubs.length < GROUPS) {
    const hub = cy.nodes().max(worth).ele;
    if (!hub || worth(hub) < 2) break;
    for (let ring = [hub], hops = 0; ring.length; hops++) {
      const nearer = [...new Set(ring)].filter((node) => hops < (distance.get(node.id()) ?? Infinity));
      for (const node of nearer) distance.set(node.data("group", hubs.length).id(), hops);
      ring = nearer.flatMap((node) => node.neighborhood("node").toArray());
    }
    hubs.push(hub);
  }
  return hubs;
}

const colourName = (node) => (node.data("proposal") ? "new" : `group-${node.data("group") ?? "none"}`);

function mapStyle() {
  const line = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
  const groups = Array.from({ length: GROUPS }, (_, group) => [
    `node[group = ${group}]`,
    { "background-color": colour(`group-${group}`) },
  ]);
  return [
    ["core", { "active-bg-opacity": 0 }],
    ["node", { "background-color": colour("group-none"), "border-color": colour("ground"), "border-width": 1.5 }],
    ["node[size]", { width: "data(size)", height: "data(size)", "overlay-opacity": 0 }],
    ...groups,
    ["node[proposal]", { shape: "diamond", "background-color": colour("new") }],
    ["edge", { ...line("edge"), width: 1.3, "curve-style": "bezier", "target-arrow-shape": "triangle" }],
    ["edge", { "arrow-scale": 0.75, events: "no" }],
    [".dim", { opacity: 0.2 }],
    ["edge.lit", { ...line("accent"), width: 2.4, "arrow-scale": 1.1, "z-index": 2 }],
    ["edge[proposal]", { ...line("new"), width: 2.4, "line-style": "dashed" }],
    ["node.lit", { "z-index": 2 }],
    ["node.chosen", { "outline-width": 3, "outline-color": colour("accent"), "outline-offset": 2 }],
  ].map(([selector, style]) => ({ selector, style }));
}

function layOut(cy) {
  if (cy.nodes().length < 2) return;
  const random = Math.random;
  let seed = 7; // the layout draws on Math.random; with a seed, a graph looks the same each time
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  try {
    const quality = cy.nodes().length > 2500 ? "draft" : "default";
    cy.layout({ name: "fcose", quality, animate: false, fit: false, idealEdgeLength: 70, nodeRepulsion: 14000 }).run();
  } finally {
    Math.random = random;
  }
  fillWindow(cy);
}

// Turns the long axis level and stretches it to the window's shape, which gives the labels room.
function fillWindow(cy) {
  const points = cy.nodes().map((node) => node.position());
  const mean = (value) => points.reduce((sum, point) => sum + value(point), 0) / points.length;
  const [x, y] = [mean((p) => p.x), mean((p) => p.y)];
  const angle = Math.atan2(2 * mean((p) => (p.x - x) * (p.y - y)), mean((p) => (p.x - x) ** 2 - (p.y - y) ** 2)) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  cy.nodes().positions((node) => {
    const point = node.position();
    return { x: point.x * cos + point.y * sin, y: point.y * cos - point.x * sin };
  });
  const box = cy.nodes().boundingBox();
  const stretch = Math.max(0.6, Math.min(1.6, cy.width() / cy.height() / (box.w / box.h) || 1));
  const [wider, taller] = [Math.max(1, stretch), Math.max(1, 1 / stretch)];
  cy.nodes().positions((node) => ({ x: node.position("x") * wider, y: node.position("y") * taller }));
}

// Lights some elements and dims the rest; with none, all is shown plainly.
function highlight(cy, lit, chosen = cy.collection()) {
  cy.batch(() => {
    cy.elements().removeClass("dim lit chosen");
    if (lit.empty()) return;
    cy.elements().difference(lit).addClass("dim");
    lit.addClass("lit");
    chosen.addClass("chosen");
  });
}

function frame(cy, elements, animated = true) {
  const nodes = (elements.empty() ? cy : elements).nodes();
  if (nodes.empty()) return;
  const box = nodes.boundingBox();
  const [side, top] = elements.empty() ? [0.05, 0.06] : [0.13, 0.12];
  const zoom = Math.min(1.5, (cy.width() * (1 - 2 * side)) / box.w, (cy.height() * (1 - 2 * top)) / box.h);
  const pan = { x: cy.width() / 2 - zoom * (box.x1 + box.w / 2), y: cy.height() / 2 - zoom * (box.y1 + box.h / 2) };
  cy.stop(true);
  if (animated && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
    cy.animate({ zoom, pan }, { duration: 280, easing: "ease-in-out-cubic" });
  } else {
    cy.viewport({ zoom, pan });
  }
}
