// Labels as on a street map: always of one readable size, never overlapping, and more of them as you zoom in.

const LINE = 14;
const BADGE = 18;
const SHARES = [0.5, 0.6, 0.4, 0.7, 0.3];

function wrapped(text, width, most) {
  const lines = [];
  const longest = UNSPACED.test(text) ? width >> 1 : Math.max(width, 16);
  for (const word of spoken(text).match(new RegExp(`\\S{1,${longest}}`, "gu")) ?? []) {
    if (lines.length && lines.at(-1).length + word.length < Math.min(width, longest)) lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines.length > most ? [...lines.slice(0, most - 1), `${lines[most - 1]}…`] : lines;
}

// Decides what is written where. A label has a box, lines, a font and an ink; a node's has `node`, an edge's `edge`.
function placeLabels(map, measure, controls) {
  const [{ cy, scene }, room] = [map, map.room()];
  const { sheet, chosen, chains = [] } = scene;
  const lit = new Set(scene.lit);
  const isShown = (each) => !lit.size || lit.has(each);
  const inView = (box) => box.x >= 2 && box.y >= 2 && box.x + box.w <= cy.width() - 2 && box.y + box.h <= cy.height() - 2;
  const starts = chains.map((chain) => [chain, sheet.nodes.find(({ name, proposal }) => name === chain.start && !proposal)]);
  const dots = new Map(sheet.nodes.map((node) => {
    const element = cy.getElementById(node.id);
    const rings = starts.filter(([, start]) => start === node).map(([chain]) => chain.colour);
    return [node, { node, rings, ...element.renderedPosition(), radius: element.renderedWidth() / 2 + 4 * (rings.length + (node === chosen)) }];
  }));
  const disc = (dot) => centred(dot, dot.radius * 1.7, dot.radius * 1.7);
  const rank = ({ node }) => nodeSize(node) + 800 * (node === chosen) + 200 * !!node.proposal + 100 * !!node.hub;
  const visible = [...dots.values()].filter((dot) => isShown(dot.node) && inView(disc(dot))).sort((a, b) => rank(b) - rank(a));
  const [discs, taken] = [createBoxes(visible.map(disc)), createBoxes(controls)];
  const isFree = (box, gap) => inView(box) && !taken.touching(box, gap);
  const placed = [];
  const put = (box, label) => taken.add(placed[placed.push({ ...box, ...label }) - 1]);
  const small = isSmall(room);
  const litEdges = sheet.edges.filter((edge) => lit.has(edge));

  // Along the edge as it is drawn, which is bent if two join the same nodes.
  function pointOn(edge, share) {
    const [from, to] = [dots.get(edge.source), dots.get(edge.target)];
    const middle = cy.getElementById(edge.id).renderedMidpoint();
    const bend = 4 * share * (1 - share);
    const at = (axis) => from[axis] + (to[axis] - from[axis]) * share + (bend * (middle[axis] - (from[axis] + to[axis]) / 2) || 0);
    return { x: at("x"), y: at("y") };
  }

  // How much a label would lie in the direction of the node's lit edges.
  function crossing(dot, box) {
    const towards = ({ x, y }) => Math.atan2(y - dot.y, x - dot.x);
    const others = dot.node.edges.filter((edge) => lit.has(edge)).map((edge) => dots.get(otherEnd(edge, dot.node)));
    return others.reduce((sum, other) => sum + Math.max(0, Math.cos(towards(other) - towards(middleOf(box))) + 0.3) ** 2, 0);
  }

  // As wide as the way to the next column or the buttons.
  function nameAsInList(dot) {
    const [{ node }, font] = [dot, "600 11.5px"];
    const x = dot.x + dot.radius + 4;
    const limit = Math.min(room.x + room.w - 2, ...[...dots.values()].filter((other) => other.x > x).map((other) => other.x - 14));
    const shapes = [36, 30, 26, 23, 21, 19, 17, 15, 12].map((width) => wrapped(node.name, width, 3));
    const lines = shapes.find((each) => x + measure(each, font)[0] <= limit) ?? shapes.at(-1);
    const [w, h] = measure(lines, font);
    put({ x, y: dot.y - h / 2, w, h }, { node, name: node.name, lines, font, align: "left", ink: node.proposal ? "new" : "ink" });
  }

  function name(dot, place) {
    const { node } = dot;
    const marked = lit.has(node) && (lit.size < 150 || node === chosen);
    const strong = marked || place < (small ? 4 : 12) || node.hub;
    const font = strong ? `600 ${small ? 11.5 : 12.5}px` : "11.5px";
    const shapes = !marked ? [[24, 2]] : small ? [[18, 4], [24, 3], [14, 3], [14, 2], [14, 1]] : [[24, 5], [18, 3]];
    const options = shapes.map(([width, most]) => {
      const lines = wrapped(node.name, width, most);
      const boxes = placesAround(dot, dot.radius, ...measure(lines, font));
      const inside = marked ? boxes.slice(0, 2).map((box) => ({ ...box, x: Math.max(2, Math.min(cy.width() - 2 - box.w, box.x)) })) : [];
      return (marked ? sortedBy([...boxes, ...inside], (box) => [-crossing(dot, box)]) : boxes).map((box) => ({ ...box, lines }));
    }).flat();
    const free = options.filter((box) => isFree(box, marked ? 2 : 8));
    const box = free.find((each) => !discs.touching(each)) ?? (strong && sortedBy(free, (each) => [-discs.touching(each)])[0]);
    const forced = sheet.namesAll && cy.zoom() >= 1 && !box && sortedBy(options, (each) => [inView(each), -taken.touching(each), -each.h])[0];
    if (box || forced) put(box || forced, { node, name: node.name, font, ink: node.proposal ? "new" : "ink" });
  }

  function badge({ edge, number }, ink) {
    const boxes = [...SHARES, 0.8, 0.2].map((share) => centred(pointOn(edge, share), BADGE, BADGE)).filter(inView);
    const box = boxes.find((each) => isFree(each, 1) && !discs.touching(each)) ?? boxes[0];
    if (box) put(box, { edge, step: number, lines: [`${number}`], font: "700 11px", ink });
  }

  // Away from its step's number, a label repeats the number.
  function furtherOut(step, font) {
    const lines = wrapped(`${step.step}: ${step.edge.predicate}`, 24, 1);
    const [w, h] = measure(lines, font);
    const { x, y } = middleOf(step);
    const offsets = [20, 40, 60, 80, 100].flatMap((far) => [0, -8, 8, -16, 16].flatMap((slide) => [[far + w / 2, slide], [-far - w / 2, slide]]));
    return offsets.map(([dx, dy]) => ({ ...centred({ x: x + dx, y: y + dy }, w, h), lines }));
  }

  // Beside its step's number if it has one, or else on the edge. A step's label is cut short rather than left out.
  function predicate(edge) {
    const [step, font] = [placed.find((each) => each.edge === edge), "italic 11.5px"];
    const [from, to] = [dots.get(edge.source), dots.get(edge.target)];
    const steep = Math.abs(from.y - to.y) > Math.abs(from.x - to.x) / 3;
    const along = SHARES.map((share) => pointOn(edge, share));
    const boxes = [[24, 3], [32, 3], [18, 3], [13, 4], ...(step ? [[24, 1], [18, 1], [10, 1]] : [])].flatMap(([width, most]) => {
      const lines = wrapped(edge.predicate, width, most);
      const size = measure(lines, font);
      const beside = (point, radius) => {
        const [below, above, right, left] = placesAround(point, radius, ...size);
        return steep ? [0, 9, -9, 17, -17].flatMap((slide) => [right, left].map((box) => ({ ...box, y: box.y + slide }))) : [above, below];
      };
      const on = along.map((point) => centred(point, ...size));
      const places = step ? [...beside(middleOf(step), BADGE / 2 - 1), ...on] : [...on, ...(sheet.namesAll ? beside(along[0], 2) : [])];
      return places.map((box) => ({ ...box, lines }));
    });
    const isClear = (each) => isFree(each, 1) && !discs.touching(each);
    const box = boxes.find(isClear) ?? (step && furtherOut(step, font).find(isClear));
    if (box) put(box, { edge, predicate: edge.predicate, font, ink: step?.ink ?? (edge.proposal ? "new" : "accent") });
  }

  const asList = sheet.asList && cy.zoom() >= 1;
  if (asList) visible.forEach(nameAsInList);
  for (const { steps, colour: ink } of chains) steps.filter(({ edge }) => edge).forEach((step) => badge(step, ink));
  if (!asList) visible.forEach(name);
  if (litEdges.length < 150) litEdges.forEach(predicate);
  return { placed, dots, visible, inView };
}
