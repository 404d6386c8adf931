// The canvas above the map. It paints the labels, and tells which node a point on the screen means.

const REACH = { mouse: 4, touch: 14 }; // pixels by which a click or a finger may miss

function createOverlay(map, canvas, controls) {
  const { cy } = map;
  const pen = canvas.getContext("2d");
  const family = getComputedStyle(document.body).fontFamily;
  const widths = new Map();
  const overlay = { placed: [], dots: new Map(), visible: [], draw, point, nodeAt };
  let pointedAt = null;

  function measure(lines, font) {
    const width = (line) => {
      const key = `${font} ${line}`;
      if (!widths.has(key)) widths.set(key, Object.assign(pen, { font: `${font} ${family}` }).measureText(line).width);
      return widths.get(key);
    };
    return [Math.max(0, ...lines.map(width)), lines.length * LINE];
  }

  function write({ lines, font, align = "center", ...box }, ink, halo) {
    Object.assign(pen, { font: `${font} ${family}`, fillStyle: ink, strokeStyle: halo, lineWidth: 5, textAlign: align });
    const [x, y] = [align === "left" ? box.x : middleOf(box).x, middleOf(box).y];
    for (const paint of halo ? ["strokeText", "fillText"] : ["fillText"]) {
      lines.forEach((line, row) => pen[paint](line, x, y + LINE * (row - (lines.length - 1) / 2) + 0.7));
    }
  }

  function plate({ x, y, w, h }, fill, corner) {
    pen.fillStyle = fill;
    pen.beginPath();
    pen.roundRect(x, y, w, h, corner);
    pen.fill();
  }

  function ring({ x, y }, radius, ink) {
    Object.assign(pen, { strokeStyle: ink, lineWidth: 2 });
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.stroke();
  }

  function tooltip(dot, ink, ground) {
    ring(dot, dot.radius + 2, ink);
    if (overlay.placed.some(({ node, lines }) => node === dot.node && !lines.at(-1)?.endsWith("…"))) return;
    const [lines, font] = [wrapped(dot.node.name, 24, 6), "600 12.5px"];
    const places = placesAround(dot, dot.radius + 7, ...measure(lines, font));
    const box = places.find(overlay.inView) ?? places[0];
    plate(centred(middleOf(box), box.w + 14, box.h + 8), ink, 6);
    write({ ...box, lines, font }, ground);
  }

  function paint() {
    const ratio = devicePixelRatio;
    Object.assign(canvas, { width: cy.width() * ratio, height: cy.height() * ratio });
    // In pixels, or the names would stretch away from their nodes until the map has caught up with a resize.
    Object.assign(canvas.style, { width: `${cy.width()}px`, height: `${cy.height()}px` });
    pen.scale(ratio, ratio);
    Object.assign(pen, { textBaseline: "middle", lineJoin: "round" });
    const inks = new Map([...new Set(overlay.placed.map(({ ink }) => ink))].map((name) => [name, colour(name)]));
    const ground = colour("ground");
    for (const dot of overlay.visible) dot.rings.forEach((name, place) => ring(dot, dot.radius - 4 * place, colour(name)));
    for (const label of overlay.placed) {
      if (label.edge) plate(label, label.step ? inks.get(label.ink) : ground, BADGE / 2);
      if (label.step) write(label, ground);
      else write(label, inks.get(label.ink), ground);
    }
    if (overlay.dots.has(pointedAt)) tooltip(overlay.dots.get(pointedAt), colour("ink"), ground);
  }

  function draw() {
    if (!map.scene) return;
    const boxes = controls.map((each) => ({ x: each.offsetLeft, y: each.offsetTop, w: each.offsetWidth, h: each.offsetHeight }));
    Object.assign(overlay, placeLabels(map, measure, boxes.filter(({ w }) => w)));
    paint();
  }

  function point(node) {
    if (node === pointedAt) return;
    pointedAt = node;
    paint();
  }

  // A name counts as its node, and an edge's label as the node that it leads to. Dimmed nodes yield to both.
  function nodeAt(position, pointer) {
    const meant = ({ node, edge }) => node ?? (edge.target === map.scene.chosen ? edge.source : edge.target);
    const toDot = (dot) => [dot.node, Math.max(0, Math.hypot(dot.x - position.x, dot.y - position.y) - dot.radius)];
    const nearest = (targets) => sortedBy(targets.filter(([, distance]) => distance <= REACH[pointer]), ([, distance]) => [-distance])[0]?.[0];
    const labelled = overlay.placed.map((label) => [meant(label), distanceTo(label, position)]);
    return nearest([...labelled, ...overlay.visible.map(toDot)]) ?? nearest([...overlay.dots.values()].map(toDot)) ?? null;
  }

  cy.on("render", draw);
  return overlay;
}
