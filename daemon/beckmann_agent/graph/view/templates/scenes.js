// What the map shows for each view. A scene is a `sheet` of nodes and edges with their places, and what is lit on it.
// The atlas is the sheet of the whole graph. A graph too large to draw or read at once gets its core there, and a
// sheet of its own for whatever is opened.

const MOST_WHOLE = { nodes: 1000, edges: 2500 };
const CORE = { nodes: 200, edges: 400, proposals: 40 };

function edgesAmong(nodes) {
  const within = new Set(nodes);
  return nodes.flatMap((node) => node.edges.filter(({ source, target }) => source === node && within.has(target)));
}

// The wanted nodes and the best connected ones, preferring those that join what is already there.
function coreOf({ nodes, hubs }, wanted) {
  const [taken, reachedBy, spine] = [new Set(), new Map(), []];
  const take = (node) => {
    if (taken.has(node)) return;
    taken.add(node);
    if (reachedBy.has(node)) spine.push(reachedBy.get(node));
    for (const edge of node.edges) if (!reachedBy.has(otherEnd(edge, node))) reachedBy.set(otherEnd(edge, node), edge);
  };
  [...wanted.nodes, ...hubs].forEach(take);
  const waiting = nodes.filter(({ proposal }) => !proposal).sort(byLinks);
  while (taken.size < CORE.nodes) {
    const next = waiting.find((node) => !taken.has(node) && reachedBy.has(node)) ?? waiting.find((node) => !taken.has(node));
    if (!next) break;
    take(next);
  }
  const edges = new Set([...wanted.edges, ...spine, ...edgesAmong([...taken])]);
  return { nodes: [...taken], edges: [...edges].slice(0, Math.max(CORE.edges, wanted.edges.length + spine.length)) };
}

function createScenes(model) {
  const { answer, proposals } = model;
  const whole = model.nodes.length <= MOST_WHOLE.nodes && model.edges.length <= MOST_WHOLE.edges;
  const joined = (parts) => ({ nodes: [...new Set(parts.flatMap(({ nodes }) => nodes))], edges: parts.flatMap(({ edges }) => edges) });
  const used = answer && joined([answer, ...proposals]);
  let made;

  function atlas() {
    if (made) return made;
    const { nodes, edges } = whole ? model : coreOf(model, used ?? joined(proposals.slice(0, CORE.proposals)));
    const points = forceLayout(nodes, edges);
    const thinned = nodes.length === model.nodes.length ? `, ${edges.length} of ${counted(model.edges.length, "relation")}` : "";
    const caption = whole ? "" : `The core: ${nodes.length} of ${counted(model.nodes.length, "node")}${thinned}. Search finds them all.`;
    return (made = { nodes, edges, caption, place: (room) => filling(points, room) });
  }

  const closeUp = (nodes, edges, place, more) => ({ sheet: { nodes, edges, place, closeUp: true, ...more }, lit: [...nodes, ...edges] });
  const onAtlas = ({ nodes, edges }) => ({ sheet: atlas(), lit: [...nodes, ...edges] });
  const staysOnAtlas = (room) => whole && !answer && !isSmall(room);
  const capacity = (room, most) => Math.max(6, Math.min(most, Math.floor((room.w * room.h) / 14000)));
  const beside = (caption, room) => ({ ...room, h: room.h - (caption ? 20 : 0) });
  const share = (shown, all, noun) => (shown.length < all.length ? `${shown.length} of ${counted(all.length, noun)}. The list has them all.` : "");

  function diagram({ nodes, edges }, within, caption = "") {
    const room = beside(caption, within);
    const grid = gridFor(nodes.length, room);
    const { overflows, asList } = grid;
    const more = { namesAll: true, overflows, asList, caption: overflows ? "Drag the map up for the rest." : caption };
    return closeUp(nodes, edges, () => diagramLayout(nodes, edges, grid, room), more);
  }

  function node(centre, room) {
    const all = neighboursOf(centre);
    if (staysOnAtlas(room)) return { ...onAtlas({ nodes: [centre, ...all], edges: centre.edges }), chosen: centre };
    const shown = all.sort(byLinks).slice(0, capacity(room, 40));
    const edges = centre.edges.filter((edge) => [centre, ...shown].includes(otherEnd(edge, centre)));
    const caption = share(shown, all, "neighbour");
    return { ...closeUp([centre, ...shown], edges, () => starLayout(centre, shown, beside(caption, room)), { caption }), chosen: centre };
  }

  function results(found, room) {
    const hits = found.some(({ edge }) => !edge) ? found.filter(({ edge }) => !edge) : found;
    const all = [...new Set(hits.flatMap(({ node, proposal, edge }) => proposal?.nodes ?? (edge ? endsOf([edge]) : (node ?? []))))];
    if (staysOnAtlas(room)) return onAtlas({ nodes: all, edges: hits.flatMap(({ edge, proposal }) => proposal?.edges ?? edge ?? []) });
    if (!all.length) return overview(room);
    const nodes = all.slice(0, capacity(room, 20));
    return diagram({ nodes, edges: edgesAmong(nodes).slice(0, 30) }, room, share(nodes, all, "node"));
  }

  const overview = (room) =>
    used?.nodes.length ? { ...diagram(used, room), chains: answer.chains } : { sheet: atlas(), lit: [] };
  return {
    overview,
    node,
    results,
    context: () => ({ ...onAtlas(used), chains: answer.chains }),
    candidate: (proposal, room) => ({ ...(staysOnAtlas(room) ? onAtlas(proposal) : diagram(proposal, room)), chosen: proposal.own }),
  };
}
