// Ties the address to the panel and the map.

const TYPING_PAUSE = 200; // milliseconds that the map waits for the next letter
const DRAWN_AT_ONCE = 50; // nodes; with more, the panel is painted before the map takes the thread

function facts({ heading, graph, nodes, edges, proposals, trail }) {
  const release = [heading !== graph.name && graph.name, /^\d/.test(graph.version) && `v${graph.version}`];
  const size = [counted(nodes.length, "node"), counted(edges.length, "relation")];
  if (proposals.length && !trail) size.unshift(counted(proposals.length, "candidate"));
  return [release.filter(Boolean).join(" "), size.join(" · ")].filter(Boolean).join(release[0] ? "\n" : " · ");
}

function start() {
  const model = createModel(JSON.parse(part("data").textContent));
  const [scenes, search, pageTitle] = [createScenes(model), createSearch(model), document.title];
  const map = createMap(part("map"), { tools: part("tools"), caption: part("caption") });
  const labels = createOverlay(map, part("labels"), [part("tools"), part("keys"), part("caption")]);
  const visits = createHistory({ enter, leave });
  const panel = createPanel(model, { go: visits.go, point: labels.point });
  const { body } = document;
  let [view, drawing] = [null, 0];

  function viewOf(address) {
    const asked = new URLSearchParams(address);
    const [query, name, id] = ["q", "node", "candidate"].map((key) => asked.get(key));
    const node = model.byName.get(name);
    const proposal = !node && model.proposals.find((each) => each.id === id || (name && each.node === name));
    if (query?.trim()) {
      const found = search.find(query);
      const [title, said] = [`Search: ${query}`, counted(found.hits.length, "hit")];
      return { kind: "search", query, title, said, content: () => panel.results(found), scene: (room) => scenes.results(found.hits, room) };
    }
    if (node) return { kind: "node", title: name, content: () => panel.node(node), scene: (room) => scenes.node(node, room) };
    if (proposal) {
      return { kind: "candidate", title: proposal.title, content: () => panel.candidate(proposal), scene: (room) => scenes.candidate(proposal, room) };
    }
    if (name || id) {
      const kind = name ? "node" : "candidate";
      return { kind: "missing", title: `No such ${kind}`, content: () => panel.missing(kind, name || id, search.find(name || id)), scene: scenes.overview };
    }
    if (asked.has("context") && model.answer) return { kind: "overview", content: panel.context, scene: scenes.context };
    return { kind: "overview", content: panel.overview, scene: scenes.overview };
  }

  function heading({ kind }) {
    if (kind === "search") return null;
    if (kind === "overview") return !model.answer && make("p", { className: "masthead" }, make("b", {}, model.data.heading), part("facts").textContent);
    const button = (text, onclick) => make("button", { className: "back", onclick }, text);
    const ways = visits.overviewIsBehind() ? [button("← Overview", visits.back)] : [button("← Back", visits.back), button("Overview", () => visits.go(""))];
    return make("nav", {}, ways);
  }

  function drawMap(viewport) {
    map.show(view.scene(map.room()), viewport);
    part("waiting")?.remove();
    body.dataset.ready = "";
    part("map").ariaBusy = "false";
  }

  function drawMapAfter(pause, viewport) {
    clearTimeout(drawing);
    part("map").ariaBusy = "true";
    if (pause) drawing = setTimeout(drawMap, pause, viewport);
    else drawMap(viewport);
  }

  function leave() {
    const focus = part("panel").contains(document.activeElement) || view.kind === "search" ? document.activeElement : null;
    return { content: [...part("panel").children], scroll: part("panel").scrollTop, focus, viewport: map.ownViewport() };
  }

  function enter(address, left, typed) {
    const first = !view;
    view = viewOf(address);
    body.dataset.view = view.kind;
    document.title = view.title ? `${view.title} · ${pageTitle}` : pageTitle;
    if (!typed) part("search").value = view.query ?? "";
    part("panel").replaceChildren(...(left?.content ?? [heading(view), ...view.content()].filter(Boolean)));
    part("panel").scrollTop = left?.scroll ?? 0;
    labels.point(null);
    announce(view.said ?? view.title ?? "Overview");
    if (!typed && !first) (left?.focus ?? part("panel").querySelector("h2") ?? part("panel")).focus({ preventScroll: true });
    drawMapAfter(model.nodes.length <= DRAWN_AT_ONCE ? 0 : typed ? TYPING_PAUSE : 30, left?.viewport);
  }

  const nodeUnder = ({ renderedPosition, originalEvent }) => labels.nodeAt(renderedPosition, originalEvent.touches ? "touch" : "mouse");
  map.cy.on("tap", (event) => {
    const node = nodeUnder(event);
    if (node) visits.go(addressOfNode(node));
  });
  map.cy.on("mousemove", (event) => {
    const node = event.originalEvent.buttons ? null : nodeUnder(event);
    part("map").style.cursor = node ? "pointer" : "";
    labels.point(node);
  });
  part("map").onmouseleave = () => labels.point(null);
  map.onResize = () => drawMapAfter(60);
  part("search").oninput = ({ target }) => visits.search(target.value);
  part("search").onfocus = () => setTimeout(search.prepare);
  for (const button of part("panes").children) {
    button.onclick = () => {
      body.dataset.pane = body.dataset.pane === button.value ? "" : button.value;
      for (const each of part("panes").children) each.ariaPressed = each.value === body.dataset.pane;
    };
  }
  wireKeys(map, visits.back);
  wireTheme(map.restyle);
  part("facts").textContent = facts(model.data);
  window.beckmann = { cy: map.cy, labels };
  visits.arrive();
}

start();
