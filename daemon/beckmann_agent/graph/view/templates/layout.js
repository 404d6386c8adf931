// Where nodes stand. Each layout gives a Map from node to point; `room` is the free part of the map, in pixels.

function seeded(seed = 7) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

const isSmall = (room) => room.w < 500 || room.h < 400;
const nodeSize = (node) => (node.proposal ? 32 : Math.min(40, 8 + 5.5 * Math.sqrt(node.edges.length)));

// fCoSE's own forces take seconds for more nodes than this, and it has no option for fewer than five rounds a node.
const MOST_REFINED = 250;
const [LINK_LENGTH, ROUNDS] = [70, 160];

// Spreads a draft in a fixed number of rounds: all nodes repel, links pull, and a weak pull inwards holds the islands.
function spread(draft, links) {
  const [count, random] = [draft.length, seeded()];
  const reach = LINK_LENGTH * Math.sqrt(count);
  // By rank, since a draft puts most nodes on a few spots.
  const [xs, ys] = ["x", "y"].map((axis) => {
    const ranked = new Float64Array(count);
    const order = [...draft.keys()].sort((a, b) => draft[a][axis] - draft[b][axis]);
    order.forEach((node, rank) => (ranked[node] = reach * (rank / count - 0.5) + LINK_LENGTH * random()));
    return ranked;
  });
  for (let round = 0; round < ROUNDS; round++) {
    const [fx, fy] = [xs.map((x) => -0.6 * x), ys.map((y) => -0.6 * y)];
    repel(xs, ys, fx, fy);
    for (const [a, b] of links) {
      const [dx, dy] = [xs[a] - xs[b], ys[a] - ys[b]];
      const pull = Math.hypot(dx, dy) / LINK_LENGTH;
      fx[a] -= dx * pull, fy[a] -= dy * pull, fx[b] += dx * pull, fy[b] += dy * pull;
    }
    const longest = 2 + (reach / 8) * (1 - round / ROUNDS) ** 2;
    for (let a = 0; a < count; a++) {
      const share = Math.min(1, longest / Math.hypot(fx[a], fy[a]));
      xs[a] += fx[a] * share, ys[a] += fy[a] * share;
    }
  }
  return draft.map((_, node) => ({ x: xs[node], y: ys[node] }));
}

// The second term keeps the dots in a cluster apart.
function repel(xs, ys, fx, fy) {
  const square = LINK_LENGTH ** 2;
  for (let a = 0; a < xs.length; a++) {
    for (let b = 0; b < a; b++) {
      const dx = xs[a] - xs[b], dy = ys[a] - ys[b];
      const near = square / (dx * dx + dy * dy + 1);
      const push = near + 6 * near * near;
      fx[a] += dx * push, fy[a] += dy * push, fx[b] -= dx * push, fy[b] -= dy * push;
    }
  }
}

// A force layout with its long axis level.
function forceLayout(nodes, edges) {
  if (nodes.length < 2) return new Map(nodes.map((node) => [node, { x: 0, y: 0 }]));
  const elements = {
    nodes: nodes.map((node) => ({ data: { id: node.id, size: nodeSize(node) } })),
    edges: edges.map(({ id, source, target }) => ({ data: { id, source: source.id, target: target.id } })),
  };
  const style = [{ selector: "node", style: { width: "data(size)", height: "data(size)" } }];
  const isDraft = nodes.length > MOST_REFINED;
  const cy = cytoscape({ headless: true, styleEnabled: !isDraft, elements, style, layout: { name: "preset", fit: false } });
  const random = Math.random;
  Math.random = seeded(); // the layout draws on Math.random; with a seed, a graph looks the same each time
  try {
    cy.layout({ name: "fcose", quality: isDraft ? "draft" : "default", animate: false, fit: false, idealEdgeLength: LINK_LENGTH, nodeRepulsion: 14000 }).run();
  } finally {
    Math.random = random;
  }
  const placed = nodes.map((node) => ({ ...cy.getElementById(node.id).position() }));
  cy.destroy();
  const numbers = new Map(nodes.map((node, number) => [node, number]));
  const points = isDraft ? spread(placed, edges.map(({ source, target }) => [numbers.get(source), numbers.get(target)])) : placed;
  const mean = (value) => points.reduce((sum, point) => sum + value(point), 0) / points.length;
  const [x, y] = [mean((p) => p.x), mean((p) => p.y)];
  const angle = Math.atan2(2 * mean((p) => (p.x - x) * (p.y - y)), mean((p) => (p.x - x) ** 2 - (p.y - y) ** 2)) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return new Map(points.map((p, index) => [nodes[index], { x: p.x * cos + p.y * sin, y: p.y * cos - p.x * sin }]));
}

// Turns and stretches a level layout to the room's shape, which gives the labels space.
function filling(points, room) {
  const turned = [...points].map(([node, { x, y }]) => [node, room.h > room.w ? { x: y, y: x } : { x, y }]);
  const span = (axis) => Math.max(...turned.map(([, p]) => p[axis])) - Math.min(...turned.map(([, p]) => p[axis]));
  const stretch = Math.max(0.6, Math.min(1.6, room.w / room.h / (span("x") / span("y")) || 1));
  return new Map(turned.map(([node, { x, y }]) => [node, { x: x * Math.max(1, stretch), y: y * Math.max(1, 1 / stretch) }]));
}

// One node in the middle and the others around it, on two rings if they are many.
function starLayout(centre, others, room) {
  const [x, y] = [room.x + room.w / 2, room.y + room.h / 2];
  const reach = 200 + 16 * others.length;
  const [wide, tall] = [Math.min(reach * 1.3, room.w * 0.4 - 12), Math.min(reach, room.h * 0.44 - 18)];
  const around = others.map((node, index) => {
    const angle = (2 * Math.PI * (index + 0.25)) / others.length;
    const share = others.length > 18 && index % 2 ? 0.68 : 1;
    return [node, { x: x + share * wide * Math.cos(angle), y: y + share * tall * Math.sin(angle) }];
  });
  return new Map([[centre, { x, y }], ...around]);
}
