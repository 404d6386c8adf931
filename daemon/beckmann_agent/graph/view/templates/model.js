// The page's data as linked objects. Names from the graph are data, never element ids, selectors or object keys.

const GROUPS = 8;
const CHAIN_COLOURS = 6;
const spoken = (name) => name.replaceAll("_", " ");
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const shortened = (text, most) => (text.length > most ? `${[...text].slice(0, most).join("").trimEnd()}…` : text);
const otherEnd = (edge, node) => (edge.source === node ? edge.target : edge.source);
const endsOf = (edges) => edges.flatMap(({ source, target }) => [source, target]);
const byLinks = (a, b) => b.edges.length - a.edges.length;
const neighboursOf = (node) => [...new Set(endsOf(node.edges))].filter((each) => each !== node);
const colourName = (node) => (node.proposal ? "new" : `group-${node.group ?? "none"}`);

function createModel(data) {
  const [nodes, edges] = [[], []];
  const addNode = (fields) => nodes[nodes.push({ id: `n${nodes.length}`, edges: [], ...fields }) - 1];
  function addEdge(source, target, fields) {
    const edge = { id: `e${edges.length}`, source, target, ...fields };
    for (const list of new Set([edges, source.edges, target.edges])) list.push(edge);
    return edge;
  }

  const byName = new Map(data.nodes.map(([name, type, text, status, notes]) => [name, addNode({ name, type, text, status, notes })]));
  for (const [subject, predicate, object, text, status] of data.edges) {
    addEdge(byName.get(subject), byName.get(object), { predicate, text, status });
  }
  const hubs = groupAroundHubs(nodes);

  // Two candidates may want one name, so each has a node of its own.
  const proposals = data.proposals.map((each) => ({ ...each }));
  const proposed = new Map();
  for (const proposal of proposals.filter(({ node }) => node)) {
    proposal.own = addNode({ name: proposal.node, proposal });
    if (!proposed.has(proposal.node) || proposal.status === "accepted") proposed.set(proposal.node, proposal.own);
  }
  for (const proposal of proposals) {
    const find = (name) => (name === proposal.node ? proposal.own : (byName.get(name) ?? proposed.get(name)));
    proposal.links = proposal.relations.map(([subject, predicate, object, text]) => {
      const [source, target] = [find(subject), find(object)];
      return { subject, predicate, object, text, source, target, edge: source && target && addEdge(source, target, { predicate, text, proposal }) };
    });
    proposal.edges = proposal.links.map(({ edge }) => edge).filter(Boolean);
    proposal.nodes = [...new Set([proposal.own, byName.get(proposal.about), ...endsOf(proposal.edges)])].filter(Boolean);
  }
  return { data, nodes, edges, byName, hubs, proposals, answer: data.trail && readAnswer(data.trail, byName) };
}

// Each node takes the colour of its nearest hub. Hubs are well connected and spread out.
function groupAroundHubs(nodes) {
  const distance = new Map();
  const hubs = [];
  const worth = (node) => node.edges.length * (Math.min(distance.get(node) ?? 4, 4) - 1);
  while (nodes.length && hubs.length < GROUPS) {
    const hub = nodes.reduce((best, node) => (worth(node) > worth(best) ? node : best));
    if (worth(hub) < 2) break;
    for (let ring = [hub], hops = 0; ring.length; hops++) {
      const nearer = [...new Set(ring)].filter((node) => hops < (distance.get(node) ?? Infinity));
      for (const node of nearer) distance.set(Object.assign(node, { group: hubs.length }), hops);
      ring = nearer.flatMap(neighboursOf);
    }
    hubs.push(Object.assign(hub, { hub: true }));
  }
  return hubs;
}

// A chain is the part of a path that can be read in one run: each step starts where the last one ended.
function readAnswer(trail, byName) {
  const chains = [];
  trail.path.forEach(([subject, predicate, object], index) => {
    if (chains.at(-1)?.steps.at(-1).object !== subject) chains.push({ colour: `chain-${chains.length % CHAIN_COLOURS}`, start: subject, steps: [] });
    const edge = byName.get(subject)?.edges.find((each) =>
      !each.proposal && each.source.name === subject && each.predicate === predicate && each.target.name === object);
    chains.at(-1).steps.push({ number: index + 1, predicate, object, edge });
  });
  const onPath = new Set(trail.path.flatMap(([subject, , object]) => [subject, object]));
  const aside = trail.nodes.filter((name) => !onPath.has(name));
  const nodes = [...onPath, ...aside].map((name) => byName.get(name)).filter(Boolean);
  const edges = [...new Set(chains.flatMap(({ steps }) => steps.map(({ edge }) => edge)))].filter(Boolean);
  return { question: trail.question, ids: trail.ids ?? [], chains, aside, nodes, edges };
}
