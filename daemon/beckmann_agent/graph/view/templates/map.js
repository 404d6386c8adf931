// The drawing: elements, their layout and their colours. Ids from the graph are data, never element ids or selectors.

const GROUPS = 8;
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const spoken = (name) => name.replaceAll("_", " ");

function createMap(container, data) {
  const cy = cytoscape({ container, minZoom: 0.04, maxZoom: 5, boxSelectionEnabled: false, autounselectify: true });
  const byName = new Map();
  const addNodes = (nodes) =>
    cy.add(nodes.map((node, index) => ({ data: { id: `n${byName.size + index}`, ...node } })))
      .forEach((node) => void byName.set(node.data("name"), node));
  const edge = ([subject, predicate, object], fields) => {
    const [source, target] = [subject, object].map((name) => byName.get(name)?.id());
    return source && target ? [{ group: "edges", data: { source, target, predicate, ...fields } }] : [];
  };
  cy.startBatch();
  addNodes(data.nodes.map(([name, type, text, status]) => ({ name, type, text, status })));
  cy.add(data.edges.flatMap((each) => edge(each, { text: each[3], status: each[4] })));
  const hubs = groupAroundHubs(cy);
  const newcomers = data.proposals.filter(({ node }) => node && !byName.has(node));
  addNodes(newcomers.map((proposal) => ({ name: proposal.node, type: proposal.type, text: proposal.description, proposal })));
  cy.add(data.proposals.flatMap((proposal) => proposal.relations.flatMap((each) => edge(each, { proposal }))));
  cy.nodes().forEach((node) => {
    node.data("size", node.data("proposal") ? 32 : Math.min(40, 8 + 5.5 * Math.sqrt(node.degree())));
  });
  cy.endBatch();
  cy.style(mapStyle(1));
  let settling;
  cy.on("zoom", () => {
    clearTimeout(settling);
    settling = setTimeout(() => restyle(cy), 120);
  });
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
    hubs.push(hub.data("hub", true));
  }
  return hubs;
}

const colourName = (node) => (node.data("proposal") ? "new" : `group-${node.data("group") ?? "none"}`);

const restyle = (cy) => cy.style(mapStyle(cy.zoom()));

// Zooming in spreads the nodes without swelling them, and lines keep their width on the screen.
function mapStyle(zoom) {
  const pixel = 1 / zoom;
  const size = (node) => node.data("size") * Math.min(pixel, pixel ** (node.data("proposal") ? 0.6 : 0.15));
  const line = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
  const groups = Array.from({ length: GROUPS }, (_, group) => [
    `node[group = ${group}]`,
    { "background-color": colour(`group-${group}`) },
  ]);
  return [
    ["core", { "active-bg-opacity": 0 }],
    ["node", { "background-color": colour("group-none"), "border-color": colour("ground"), "border-width": pixel }],
    ["node[size]", { width: size, height: size, "overlay-opacity": 0 }],
    ...groups,
    ["node[proposal]", { shape: "diamond", "background-color": colour("new") }],
    ["edge", { ...line("edge"), width: Math.min(pixel, pixel ** 0.7), "curve-style": "bezier", "target-arrow-shape": "triangle" }],
    ["edge", { "arrow-scale": Math.min(0.9, 0.7 * pixel), events: "no" }],
    [".dim", { opacity: 0.18 }],
    ["edge.lit", { ...line("accent"), width: 1.8 * pixel, "arrow-scale": Math.min(1.3, pixel), "z-index": 2 }],
    ["edge[proposal]", { ...line("new"), width: 1.6 * pixel, "line-style": "dashed", "line-dash-pattern": [5 * pixel, 4 * pixel] }],
    ["node.lit", { "z-index": 2 }],
    ["node.chosen", { "outline-width": 2 * pixel, "outline-color": colour("accent"), "outline-offset": 3 * pixel }],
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
  const zoom = Math.min(2.4, (cy.width() * (1 - 2 * side)) / box.w, (cy.height() * (1 - 2 * top)) / box.h);
  const pan = { x: cy.width() / 2 - zoom * (box.x1 + box.w / 2), y: cy.height() / 2 - zoom * (box.y1 + box.h / 2) };
  cy.stop(true);
  if (animated && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
    cy.animate({ zoom, pan }, { duration: 280, easing: "ease-in-out-cubic" });
  } else {
    restyle(cy.viewport({ zoom, pan }));
  }
}
