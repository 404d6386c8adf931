// The side panel. Everything is built from elements and text nodes, so no text of the graph's is ever read as HTML.

const RESULTS = 60;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const folded = (text) => spoken(text).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const section = (title, ...content) => (content.flat().length ? [make("h3", {}, title), ...content.flat()] : []);
const list = (items, className = "") => (items.length ? [make("ul", { className }, items)] : []);
const tags = (...texts) => make("div", { className: "tags" }, texts.filter(Boolean).map((text) => make("span", {}, text)));
const remark = (text) => make("p", { className: "soft" }, text);

function search(nodes, query) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  const phrase = words.join(" ");
  const score = (node) => {
    const name = folded(node.data("name"));
    const text = `${name} ${folded(`${node.data("type")} ${node.data("text")}`)}`;
    if (!words.every((word) => text.includes(word))) return 0;
    return 1 + words.filter((word) => name.includes(word)).length + name.startsWith(phrase) + 2 * (name === phrase);
  };
  const scored = nodes.map((node) => [score(node), node]).filter(([points]) => points);
  return scored.sort((a, b) => b[0] - a[0] || b[1].degree() - a[1].degree()).map(([, node]) => node);
}

// The part of an answer's path that can be read in one run: each step starts where the last one ended.
function chains(path) {
  const found = [];
  for (const step of path) {
    if (found.at(-1)?.at(-1)[2] === step[0]) found.at(-1).push(step);
    else found.push([step]);
  }
  return found;
}

// `go` opens a node or a candidate, `point` shows where a node is, and `back` returns to the overview.
function createPanel(data, { cy, byName, hubs }, { go, point, back }) {
  function row(title, dot, properties, { detail, figure } = {}) {
    const mark = make("i", { className: dot === "new" ? "new" : "" });
    mark.style.setProperty("--dot", `var(--${dot})`);
    const parts = [mark, make("b", {}, title), make("span", {}, figure), detail && make("small", {}, detail)];
    return make("li", {}, make("button", { className: "row", ...properties }, parts));
  }

  function nodeRow(name, extras) {
    const node = byName.get(name);
    if (!node) return row(name, "group-none", { disabled: true }, { detail: "Not in this release of the graph" });
    const [enter, leave] = [() => point(node), () => point(null)];
    const events = { onclick: () => go("node", name), onmouseenter: enter, onfocus: enter, onmouseleave: leave, onblur: leave };
    return row(name, colourName(node), events, extras);
  }

  const proposalRow = (proposal) =>
    row(proposal.title, "new", { onclick: () => go("candidate", proposal.id) }, {
      detail: `${proposal.kind}, ${proposal.status}`,
      figure: `${proposal.count}×`,
    });

  const title = (text) => [
    make("button", { className: "back", onclick: back }, "← Overview"),
    make("h2", { tabIndex: -1 }, text),
  ];

  function relations(edges, otherEnd) {
    return list(edges.map((edge) => {
      const { predicate, text, status, proposal } = edge.data();
      const standing = proposal ? "proposed" : status;
      const detail = [make("em", {}, predicate), standing && ` (${standing})`, text && ` · ${text}`];
      return nodeRow(edge[otherEnd]().data("name"), { detail });
    }));
  }

  function chain(steps) {
    const rest = steps.flatMap(([, predicate, object]) => [make("li", { className: "link" }, `↓ ${predicate}`), nodeRow(object)]);
    return list([nodeRow(steps[0][0]), ...rest], "chain");
  }

  function answer({ question, nodes, path }) {
    const onPath = new Set(path.flatMap(([subject, , object]) => [subject, object]));
    return [
      ...section("Question", make("h2", {}, question.length > 300 ? `${question.slice(0, 300)}…` : question)),
      ...section("Reasoning path", chains(path).flatMap(chain)),
      ...section("Also used", list(nodes.filter((name) => !onPath.has(name)).map((name) => nodeRow(name)))),
    ];
  }

  function overview() {
    if (data.trail) return answer(data.trail);
    if (data.proposals.length) return section("Most wanted first", list(data.proposals.map(proposalRow)));
    const hubRow = (hub) => nodeRow(hub.data("name"), { detail: hub.data("type"), figure: counted(hub.degree(), "link") });
    return [
      data.heading !== data.graph.name && remark("No candidate is waiting for this graph."),
      ...section("Hubs", list(hubs.map(hubRow))),
      make("h3", {}, "Reading the map"),
      remark("A node has the colour of its nearest hub and grows with its links. Zoom in for more names; choose a node for its text and neighbours."),
    ];
  }

  const node = (chosen) => [
    ...title(chosen.data("name")),
    tags(chosen.data("type"), chosen.data("status")),
    chosen.data("text") ? make("p", {}, chosen.data("text")) : remark("This node has no description."),
    ...section("Links out", relations(chosen.outgoers("edge"), "target")),
    ...section("Links in", relations(chosen.incomers("edge"), "source")),
  ];

  const candidate = (proposal) => [
    ...title(proposal.title),
    tags(proposal.kind, proposal.type, proposal.status, `met ${proposal.count}×`, proposal.senders > 1 && counted(proposal.senders, "sender")),
    make("p", {}, proposal.description),
    ...section("Would attach to", list(proposal.relations.flatMap(([subject, predicate, object]) =>
      [subject, object].filter((end) => end !== proposal.node).map((end) =>
        nodeRow(end, { detail: end === object ? make("em", {}, predicate) : "" }))))),
    ...section("Asked as", proposal.questions.map((question) => make("blockquote", {}, question))),
    ...section("Decide", ["accept", "reject"].map((verb) => make("code", {}, `beckmann candidates ${verb} ${proposal.id}`))),
  ];

  const results = (found) => found.length
    ? [
        ...section(counted(found.length, "node"), list(found.slice(0, RESULTS).map((each) => nodeRow(each.data("name"), { detail: each.data("type") })))),
        found.length > RESULTS && remark(`The first ${RESULTS} are listed. Add a word to narrow the search.`),
      ]
    : [remark("No node has all of these words.")];

  return { overview, node, candidate, results };
}
