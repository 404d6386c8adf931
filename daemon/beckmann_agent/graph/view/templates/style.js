// How nodes and edges look. The colours are the style sheet's.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// Zooming in spreads the nodes without swelling them, and lines keep their width on the screen.
function mapStyle(zoom) {
  const pixel = 1 / zoom;
  const size = (node) => Math.max(4 * pixel, node.data("size") * Math.min(pixel, pixel ** (node.data("proposed") ? 0.5 : 0.15)));
  const line = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
  const numbered = (kind, count) => Array.from({ length: count }, (_, number) => `${kind}-${number}`);
  const chains = numbered("chain", CHAIN_COLOURS);
  return [
    ["core", { "active-bg-opacity": 0 }],
    ["node", { "border-color": colour("ground"), "border-width": Math.min(pixel, 3), width: size, height: size, "overlay-opacity": 0 }],
    ...[...numbered("group", GROUPS), "group-none", "new"].map((name) => [`node[tint = "${name}"]`, { "background-color": colour(name) }]),
    ["node[?proposed]", { shape: "diamond" }],
    ["edge", { ...line("edge"), width: Math.min(pixel, pixel ** 0.7), "curve-style": "bezier", "target-arrow-shape": "triangle" }],
    ["edge", { "arrow-scale": Math.min(0.9, 0.7 * pixel), events: "no" }],
    [".dim", { opacity: 0.18 }],
    ["edge.lit", { ...line("accent"), width: 1.8 * pixel, "arrow-scale": Math.min(1.3, pixel), "z-index": 2 }],
    ["edge[?proposed]", { ...line("new"), width: 1.6 * pixel, "line-style": "dashed", "line-dash-pattern": [5 * pixel, 4 * pixel] }],
    ["node.lit", { "z-index": 2 }],
    ["node.aside", { "background-color": colour("group-none") }],
    ...chains.map((name) => [`node.${name}`, { "background-color": colour(name) }]),
    ...chains.map((name) => [`edge.${name}`, { ...line(name), width: 2.4 * pixel }]),
    ["node.chosen", { "outline-width": 2 * pixel, "outline-color": colour("accent"), "outline-offset": 3 * pixel }],
  ].map(([selector, style]) => ({ selector, style }));
}
