// What the side panel says in each view.

const LONGEST_HEADING = 200; // characters of a question

const addressOf = (fields) => new URLSearchParams(fields).toString();

// `go` opens an address, and `point` shows where a node is on the map.
function createPanel({ data, byName, hubs, proposals, answer }, { go, point }) {
  const title = (text) => make("h2", { tabIndex: -1, dir: "auto" }, text);
  const opening = (address, node) => {
    const [enter, leave] = [() => point(node), () => point(null)];
    // Safari gives a clicked button no focus, and going back returns to the focused row.
    const onclick = ({ currentTarget }) => currentTarget.focus({ preventScroll: true }) ?? go(address);
    return { onclick, onmouseenter: enter, onfocus: enter, onmouseleave: leave, onblur: leave };
  };
  const nodeRow = (node, extras, tint = colourName(node)) => row(node.name, tint, opening(addressOfNode(node), node), extras);
  const goneRow = (name) => row(name, "group-none", { disabled: true }, { detail: "Not in this release of the graph" });
  const namedRow = (name, extras, tint) => (byName.has(name) ? nodeRow(byName.get(name), extras, tint) : goneRow(name));
  const relation = (predicate, standing, text) => [make("em", {}, predicate), standing && ` (${standing})`, text && ` · ${text}`];
  const day = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
  const lastMet = ({ last }) => last && `last met ${day.format(new Date(last))}`.replaceAll(" ", "\u00a0");
  const manySenders = proposals.some(({ senders }) => senders > 1);

  function proposalRow(proposal, detail) {
    const { kind, status, unwritten, count, senders } = proposal;
    const facts = [kind, status, unwritten && "left to write", lastMet(proposal)].filter(Boolean).join(", ");
    const figure = manySenders ? `${counted(senders, "sender")} · ${count}×` : `${count}×`;
    return row(proposal.title, "new", opening(addressOf({ candidate: proposal.id }), proposal.own), { detail: detail ?? facts, figure });
  }

  function chain({ start, steps, colour: tint }, index) {
    const rest = steps.flatMap(({ number, predicate, object, edge }) => [
      make("li", { className: "link" }, make("b", {}, `${number}`), predicate, !edge && " (not in this release)"),
      namedRow(object, {}, tint),
    ]);
    const first = namedRow(start, { figure: "start" }, tint);
    first.classList.add("start");
    const heading = answer.chains.length > 1 ? `Chain ${index + 1}` : "Reasoning path";
    return section(heading, list([first, ...rest], undefined, "chain").map((each) => tinted(each, tint)));
  }

  function answered(inContext) {
    const { question, chains, aside, nodes } = answer;
    const [label, address] = inContext ? ["Show it on its own", ""] : ["Show it in the whole graph", "context"];
    return [
      ...section("Question", title(shortened(question, LONGEST_HEADING))),
      question.length > LONGEST_HEADING && make("details", {}, make("summary", {}, "The whole question"), paragraph(question)),
      !chains.length && !aside.length && remark("This answer used no node of the graph."),
      ...chains.flatMap(chain),
      ...section(chains.length ? "Also used" : "Nodes used", list(aside, (name) => namedRow(name, {}, "group-none"))),
      ...section("What the graph lacks", list(proposals, (each) => proposalRow(each))),
      (nodes.length > 0 || proposals.length > 0) && make("button", { className: "more", onclick: () => go(address) }, label),
    ];
  }

  function overview() {
    if (answer) return answered(false);
    const left = data.remarks.map((text) => remark(text));
    if (proposals.length) {
      const order = remark(`${manySenders ? "By senders, then by" : "By"} how often and how lately a gap was met.`);
      return [...section("Most wanted first", order, list(proposals, (each) => proposalRow(each))), ...left];
    }
    return [
      data.heading !== data.graph.name && remark("No candidate is waiting for this graph."),
      ...left,
      ...section("Hubs", list(hubs, (hub) => nodeRow(hub, { detail: hub.type, figure: counted(hub.edges.length, "link") }))),
      make("h3", {}, "Reading the map"),
      remark("A node has the colour of its nearest hub and grows with its links. Zoom in for more names; choose a node for its text and neighbours."),
    ];
  }

  function node(chosen) {
    const links = (heading, end) => {
      const edges = chosen.edges.filter((edge) => edge[end] === chosen);
      return section(`${heading} (${edges.length.toLocaleString("en")})`, list(edges, (edge) =>
        nodeRow(otherEnd(edge, chosen), { detail: relation(edge.predicate, edge.proposal ? "proposed" : edge.status, edge.text) })));
    };
    return [
      title(chosen.name),
      tags(chosen.type, chosen.status),
      paragraph(chosen.text) || remark("This node has no description."),
      ...section("Notes", paragraph(chosen.notes)),
      ...links("Links out", "source"),
      ...links("Links in", "target"),
    ];
  }

  function candidate(proposal) {
    const { own, links, count, senders } = proposal;
    const ends = links.flatMap((link) => [
      { ...link, name: link.subject, end: link.source, says: `${link.predicate} → ${link.object}`, text: own && link.text },
      { ...link, name: link.object, end: link.target, says: own ? link.predicate : "" },
    ]).filter(({ name }) => !own || name !== own.name);
    const endRow = ({ name, end, says, text }) => (end ? nodeRow(end, { detail: says ? relation(says, "", text) : text }) : goneRow(name));
    const namesakes = proposals.filter((other) => own && other !== proposal && other.own && spaced(other.node) === spaced(own.name));
    return [
      title(proposal.title),
      tags(proposal.kind, proposal.type, proposal.status, `met ${count}×`, senders > 1 && counted(senders, "sender"), lastMet(proposal)),
      proposal.description !== proposal.evidence && paragraph(proposal.description),
      proposal.remark && remark(proposal.remark),
      ...section("A model read it from", proposal.evidence && make("blockquote", { dir: "auto" }, proposal.evidence)),
      ...section("Would give a type to", list(proposal.about ? [proposal.about] : [], (name) => namedRow(name))),
      ...section("Would attach to", list(ends, endRow)),
      ...section("Also proposed under this name", list(namesakes, (each) => proposalRow(each))),
      ...section("Asked as", list(proposal.questions, (text) => make("li", {}, make("blockquote", { dir: "auto" }, text)), "asked")),
      ...section("Next", nextSteps(proposal, namesakes).map((step) => command(...step))),
    ];
  }

  function hitRow(hit, words) {
    const pieces = glimpse(hit, words).map(([text, matches]) => (matches ? make("mark", {}, text) : text));
    const detail = pieces.length ? pieces : undefined;
    if (hit.proposal) return proposalRow(hit.proposal, detail);
    if (hit.node) return nodeRow(hit.node, { detail: detail ?? hit.node.type });
    if (hit.answer) return row("This answer", "accent", opening(""), { detail });
    const { source, target } = hit.edge;
    return row(`${source.name} → ${target.name}`, colourName(source), opening(addressOfNode(source), source), { detail });
  }

  function results({ hits, words, partial }) {
    const group = (noun, found) => section(counted(found.length, noun), list(found, (hit) => hitRow(hit, words)));
    return [
      !hits.length && remark("Nothing on this page has these words."),
      hits.length > 0 && partial && remark("Nothing has all of these words. These have some."),
      ...group("hit", hits.filter(({ edge }) => !edge)),
      ...group("relation", hits.filter(({ edge }) => edge)),
      ...(hits.length && !partial ? [] : data.remarks.map((text) => remark(text))),
    ];
  }

  const missing = (kind, name, { hits, words }) => [
    title(`No such ${kind}`),
    paragraph(`This page has no ${kind} “${name}”. It may have been ${kind === "node" ? "renamed or removed" : "rejected, merged or closed"} since the link was made.`),
    ...section("Perhaps", list(hits.filter(({ edge }) => !edge).slice(0, 5), (hit) => hitRow(hit, words))),
  ];

  return { overview, context: () => answered(true), node, candidate, results, missing };
}

const addressOfNode = ({ name, proposal }) => addressOf(proposal ? { candidate: proposal.id } : { node: name });
