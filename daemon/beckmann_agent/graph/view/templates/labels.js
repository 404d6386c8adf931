// Labels as on a street map: always of one readable size, never overlapping, and more of them as you zoom in.

const LINE = 14;
const WRAP = 24;

function wrapped(text, most) {
  const lines = [];
  for (const word of spoken(text).match(new RegExp(`\\S{1,${WRAP}}`, "gu")) ?? []) {
    if (lines.length && lines.at(-1).length + word.length < WRAP) lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines.length > most ? [...lines.slice(0, most - 1), `${lines[most - 1]}…`] : lines;
}

const overlap = (a, b, gap) =>
  a.x < b.x + b.w + gap && b.x < a.x + a.w + gap && a.y < b.y + b.h + gap && b.y < a.y + a.h + gap;

function placesAround({ x, y }, radius, w, h) {
  const [far, near] = [radius + 4, radius * 0.75 + 3];
  return [
    [x - w / 2, y + far], [x - w / 2, y - far - h], [x + far, y - h / 2], [x - far - w, y - h / 2],
    [x + near, y + near], [x - near - w, y + near], [x + near, y - near - h], [x - near - w, y - near - h],
  ].map(([left, top]) => ({ x: left, y: top, w, h }));
}

// How much a label would lie in the direction of the node's highlighted links.
function crossing(node, box) {
  const centre = node.renderedPosition();
  const towards = ({ x, y }) => Math.atan2(y - centre.y, x - centre.x);
  const angle = towards({ x: box.x + box.w / 2, y: box.y + box.h / 2 });
  const others = node.connectedEdges(".lit").connectedNodes().difference(node);
  return others.reduce((sum, other) => sum + Math.max(0, Math.cos(towards(other.renderedPosition()) - angle) + 0.3) ** 2, 0);
}

function placesAlong(edge, w, h) {
  const [from, to] = [edge.source().renderedPosition(), edge.target().renderedPosition()];
  return [0.5, 0.6, 0.4, 0.7, 0.3].map((share) => ({
    x: from.x + (to.x - from.x) * share - w / 2, y: from.y + (to.y - from.y) * share - h / 2, w, h,
  }));
}

function createLabels(cy, canvas, controls) {
  const pen = canvas.getContext("2d");
  const family = getComputedStyle(document.body).fontFamily;
  const labels = { placed: [], pointedAt: null, draw };
  const rank = (node) =>
    node.data("size") + 800 * node.hasClass("chosen") + 400 * node.hasClass("lit") + 200 * !!node.data("proposal") + 100 * !!node.data("hub");
  const radius = (node) => node.renderedWidth() / 2 + (node.hasClass("chosen") ? 4 : 0);
  const inView = (box) => box.x >= 2 && box.y >= 2 && box.x + box.w <= cy.width() - 2 && box.y + box.h <= cy.height() - 2;
  const disc = (node) => {
    const [{ x, y }, r] = [node.renderedPosition(), radius(node) * 0.85];
    return { x: x - r, y: y - r, w: 2 * r, h: 2 * r };
  };

  function measure(lines, font) {
    pen.font = `${font} ${family}`;
    return [Math.max(0, ...lines.map((line) => pen.measureText(line).width)), lines.length * LINE];
  }

  function write(lines, box, ink, ground) {
    Object.assign(pen, { fillStyle: ink, strokeStyle: ground });
    for (const paint of ["strokeText", "fillText"]) {
      lines.forEach((line, row) => pen[paint](line, box.x + box.w / 2, box.y + LINE * (row + 0.55)));
    }
  }

  function draw() {
    const ratio = devicePixelRatio;
    Object.assign(canvas, { width: cy.width() * ratio, height: cy.height() * ratio });
    // In pixels, or the names would stretch away from their nodes until the map has caught up with a resize.
    Object.assign(canvas.style, { width: `${cy.width()}px`, height: `${cy.height()}px` });
    pen.scale(ratio, ratio);
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round", lineWidth: 5 });
    const [ink, ground, accent, fresh] = ["ink", "ground", "accent", "new"].map(colour);
    const nodes = cy.nodes().toArray().filter((node) => !node.hasClass("dim") && inView(disc(node)));
    nodes.sort((a, b) => rank(b) - rank(a));
    const discs = nodes.map(disc);
    const taken = controls.map((each) => ({ x: each.offsetLeft, y: each.offsetTop, w: each.offsetWidth, h: each.offsetHeight }));
    const clear = (box, gap) => inView(box) && ![taken, labels.placed].some((boxes) => boxes.some((other) => overlap(box, other, gap)));
    const covered = (box) => discs.filter((other) => overlap(box, other, 0)).length;
    labels.placed = [];

    nodes.forEach((node, place) => {
      const lit = node.hasClass("lit");
      const strong = lit || place < 12 || node.data("hub") || node.data("proposal");
      const lines = wrapped(node.data("name"), lit ? 3 : 2);
      const size = measure(lines, strong ? "600 12.5px" : "11.5px");
      const free = placesAround(node.renderedPosition(), radius(node), ...size).filter((box) => clear(box, lit ? 2 : 8));
      if (lit) free.sort((a, b) => crossing(node, a) - crossing(node, b));
      const box = free.find((each) => !covered(each)) ?? (strong && free.sort((a, b) => covered(a) - covered(b))[0]);
      if (!box) return;
      labels.placed.push({ ...box, name: node.data("name") });
      write(lines, box, node.data("proposal") ? fresh : ink, ground);
    });
    cy.edges(".lit").forEach((edge) => {
      const lines = wrapped(edge.data("predicate"), 2);
      const box = placesAlong(edge, ...measure(lines, "italic 11.5px")).find((each) => clear(each, 1) && !covered(each));
      if (!box || edge.isLoop()) return;
      labels.placed.push(box);
      pen.fillStyle = ground;
      pen.fillRect(box.x, box.y, box.w, box.h);
      write(lines, box, edge.data("proposal") ? fresh : accent, ground);
    });
    if (labels.pointedAt) tooltip(labels.pointedAt, ink, ground);
  }

  function tooltip(node, ink, ground) {
    const lines = wrapped(node.data("name"), 5);
    const places = placesAround(node.renderedPosition(), radius(node) + 6, ...measure(lines, "600 12.5px"));
    const box = places.find(inView) ?? places[0];
    pen.fillStyle = ink;
    pen.beginPath();
    pen.roundRect(box.x - 7, box.y - 4, box.w + 14, box.h + 8, 6);
    pen.fill();
    write(lines, box, ground, ink);
  }

  cy.on("render", draw);
  return labels;
}
