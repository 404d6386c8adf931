// A few nodes on a grid, so that each has room for its name and each arrow for its label.

const LIST_CELL = { w: 155, h: 64 }; // pixels, at least
const WIDE_CELL = { w: 170, h: 100 };

// On a small map the names stand to the right of their nodes, as in a list. Rows that do not fit go on below its edge.
function gridFor(count, room) {
  const asList = isSmall(room);
  const least = asList ? LIST_CELL : WIDE_CELL;
  const most = Math.max(1, Math.floor(room.w / least.w));
  const columns = asList ? most : Math.min(most, Math.max(Math.floor(room.w / 250), Math.ceil((count * least.h) / room.h)));
  const rows = Math.max(Math.ceil(count / columns), Math.floor(room.h / (asList ? least.h : 130)));
  return { asList, columns, rows, h: Math.max(least.h, room.h / rows), overflows: rows * least.h > room.h };
}

// How hard a grid is to read: arrows that are long, turn, run backwards, cross or pass over a node, chains out of
// order, and unlinked nodes anywhere but below the rest.
function tangle(points, links, loose, sideways) {
  const side = (a, b, p) => (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x);
  let [cost, lowest, start] = [0, -1, null];
  links.forEach(([from, to], place) => {
    const [a, b] = [points[from], points[to]];
    const square = (b.x - a.x) ** 2 + (b.y - a.y) ** 2;
    cost += square + 1.2 * (b.y < a.y) + 0.7 * (b.x < a.x) + sideways * (b.y === a.y) + (place ? 0.1 : 0.8) * a.y + 0.05 * a.x;
    lowest = Math.max(lowest, a.y, b.y);
    if (links[place - 1]?.[1] === from) cost += 0.6 * !!side(points[links[place - 1][0]], a, b);
    else [cost, start] = [cost + 0.5 * (!!start && a.x < start.x), a];
    for (const p of points) {
      const along = (p.x - a.x) * (b.x - a.x) + (p.y - a.y) * (b.y - a.y);
      if (along > 0 && along < square && side(a, b, p) ** 2 < 0.15 * square) cost += 20;
    }
    for (let earlier = 0; earlier < place; earlier++) {
      const [c, d] = [points[links[earlier][0]], points[links[earlier][1]]];
      if (side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0) cost += 8;
    }
  });
  return loose.reduce((sum, index) => sum + 0.2 * Math.abs(points[index].y - lowest - 1) + 0.02 * points[index].x, cost);
}

// The cell of each of `count` nodes, by simulated annealing.
function untangled(count, links, { columns, rows, asList }) {
  let cells = Array.from({ length: columns * rows }, (_, at) => ({ x: at % columns, y: Math.floor(at / columns) }));
  const joinedTo = Array.from({ length: count }, (_, index) => {
    const reached = new Set([index]);
    for (const each of reached) for (const link of links) if (link.includes(each)) link.forEach((end) => reached.add(end));
    return [...reached];
  });
  const loose = joinedTo.filter(({ length }) => length === 1).flat();
  const cost = () => tangle(cells.slice(0, count), links, loose, asList ? 2.5 : 0.3);
  const random = seeded();
  const rounds = links.length && Math.min(500 * count, 3e6 / (links.length * (links.length + count)));
  let best = { cost: cost(), cells };
  for (let [round, current] = [0, best.cost]; round < rounds; round++) {
    const before = cells;
    const [a, b] = [Math.floor(random() * count), Math.floor(random() * cells.length)];
    const [dx, dy] = [cells[b].x - cells[a].x, cells[b].y - cells[a].y];
    cells = [...before];
    // Half of the moves take a node's whole chain along, since no run of single moves gets one past another.
    for (const index of random() < 0.5 ? [a] : joinedTo[a]) {
      const to = cells.findIndex(({ x, y }) => x === before[index].x + dx && y === before[index].y + dy);
      if (to >= 0) [cells[index], cells[to]] = [cells[to], cells[index]];
    }
    const tried = cost();
    if (tried < current - 3 * (1 - round / rounds) ** 3 * Math.log(random())) current = tried;
    else cells = before;
    if (current < best.cost) best = { cost: current, cells };
  }
  return best.cells.slice(0, count);
}

function diagramLayout(nodes, edges, grid, room) {
  const cells = untangled(nodes.length, edges.map(({ source, target }) => [nodes.indexOf(source), nodes.indexOf(target)]), grid);
  const spread = (axis, length, most) => {
    const lines = cells.map((cell) => cell[axis]);
    const [first, count] = [Math.min(...lines), Math.max(...lines) - Math.min(...lines) + 1];
    const step = Math.min(most, length / count);
    return [step, (cell) => room[axis] + length / 2 + (cell[axis] - first - (count - 1) / 2) * step];
  };
  const [[width, x], [, y]] = [spread("x", room.w, 300), spread("y", grid.rows * grid.h, grid.asList ? 110 : 180)];
  const shift = grid.asList ? width / 2 - 22 : 0;
  return new Map(nodes.map((node, index) => [node, { x: x(cells[index]) - shift, y: y(cells[index]) }]));
}
