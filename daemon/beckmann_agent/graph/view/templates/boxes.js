// Rectangles on the screen: where a label could stand, and what is in its way.

const overlap = (a, b, gap) =>
  a.x < b.x + b.w + gap && b.x < a.x + a.w + gap && a.y < b.y + b.h + gap && b.y < a.y + a.h + gap;
const centred = ({ x, y }, w, h) => ({ x: x - w / 2, y: y - h / 2, w, h });
const middleOf = ({ x, y, w, h }) => ({ x: x + w / 2, y: y + h / 2 });
const distanceTo = (box, { x, y }) => Math.hypot(Math.max(box.x - x, 0, x - box.x - box.w), Math.max(box.y - y, 0, y - box.y - box.h));

function placesAround({ x, y }, radius, w, h) {
  const [far, near] = [radius + 4, radius * 0.75 + 3];
  return [
    [x - w / 2, y + far], [x - w / 2, y - far - h], [x + far, y - h / 2], [x - far - w, y - h / 2],
    [x + near, y + near], [x - near - w, y + near], [x + near, y - near - h], [x - near - w, y - near - h],
  ].map(([left, top]) => ({ x: left, y: top, w, h }));
}

// Boxes filed by the squares that they touch, so that a label is compared with its surroundings only.
function createBoxes(boxes = []) {
  const SQUARE = 64;
  const squares = new Map();
  function* keysOf({ x, y, w, h }, gap) {
    for (let column = Math.floor((x - gap) / SQUARE); column * SQUARE <= x + w + gap; column++) {
      for (let row = Math.floor((y - gap) / SQUARE); row * SQUARE <= y + h + gap; row++) yield column * 4096 + row;
    }
  }
  function add(box) {
    for (const key of keysOf(box, 0)) (squares.get(key) ?? squares.set(key, []).get(key)).push(box);
  }
  function touching(box, gap = 0) {
    const found = new Set();
    for (const key of keysOf(box, gap)) for (const other of squares.get(key) ?? []) if (overlap(box, other, gap)) found.add(other);
    return found.size;
  }
  boxes.forEach(add);
  return { add, touching };
}
