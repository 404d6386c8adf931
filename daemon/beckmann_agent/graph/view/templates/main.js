// Ties the map to the panel. What is open stands in the address, so the browser's Back button works.

const part = (id) => document.getElementById(id);

function start() {
  const data = JSON.parse(part("data").textContent);
  const map = createMap(part("map"), data);
  const { cy, byName } = map;
  layOut(cy);
  const labels = createLabels(cy, part("labels"), [part("tools"), part("keys")]);
  const point = (node) => {
    labels.pointedAt = node;
    labels.draw();
  };
  const navigate = (hash) => {
    part("search").value = "";
    if (location.hash.slice(1) === hash) route();
    else location.hash = hash;
  };
  const go = (kind, name) => navigate(new URLSearchParams({ [kind]: name }).toString());
  const panel = createPanel(data, map, { go, point, back: () => navigate("") });

  function show(content, lit, chosen, announcement) {
    part("panel").replaceChildren(...content.filter(Boolean));
    part("panel").scrollTop = 0;
    part("announcer").textContent = announcement;
    labels.pointedAt = null;
    highlight(cy, lit, chosen);
    frame(cy, lit, "ready" in document.body.dataset);
  }

  function route() {
    const asked = new URLSearchParams(location.hash.slice(1));
    const node = byName.get(asked.get("node"));
    const proposal = node?.data("proposal") ?? data.proposals.find((each) => each.id === asked.get("candidate"));
    if (proposal) {
      const own = cy.elements().filter((element) => element.data("proposal") === proposal);
      show(panel.candidate(proposal), own.union(own.connectedNodes()), own.nodes(), proposal.title);
    } else if (node) {
      show(panel.node(node), node.closedNeighborhood(), node, node.data("name"));
    } else {
      show(panel.overview(), trailElements(map, data.trail), undefined, "Overview");
    }
    if (document.activeElement !== part("search") && "ready" in document.body.dataset) {
      (part("panel").querySelector("h2[tabindex]") ?? part("panel")).focus({ preventScroll: true });
    }
  }

  part("search").oninput = ({ target }) => {
    if (!target.value.trim()) return route();
    const found = search(cy.nodes(), target.value);
    show(panel.results(found), cy.collection(found), undefined, counted(found.length, "node"));
  };
  cy.on("tap", "node", ({ target }) => go("node", target.data("name")));
  cy.on("tap", ({ target }) => target === cy && location.hash && navigate(""));
  cy.on("mouseover mouseout", "node", ({ type, target }) => {
    part("map").style.cursor = type === "mouseover" ? "pointer" : "";
    point(type === "mouseover" ? target : null);
  });
  addEventListener("hashchange", route);
  wireControls(cy, () => navigate(""));
  part("facts").textContent = facts(data);
  route();
  part("waiting").remove();
  document.body.dataset.ready = "";
  window.beckmann = { cy, labels };
}

function facts({ heading, graph, nodes, edges }) {
  const release = [heading !== graph.name && graph.name, /^\d/.test(graph.version) && `v${graph.version}`];
  const size = `${counted(nodes.length, "node")} · ${counted(edges.length, "relation")}`;
  return [release.filter(Boolean).join(" "), size].filter(Boolean).join(release[0] ? "\n" : " · ");
}

function trailElements({ cy, byName }, trail) {
  if (!trail) return cy.collection();
  const steps = new Set(trail.path.map((step) => JSON.stringify(step)));
  const triple = (edge) => [edge.source().data("name"), edge.data("predicate"), edge.target().data("name")];
  const edges = cy.edges().filter((edge) => steps.has(JSON.stringify(triple(edge))));
  return cy.collection(trail.nodes.map((name) => byName.get(name)).filter(Boolean)).union(edges).union(edges.connectedNodes());
}

function wireControls(cy, leave) {
  const zoomBy = (factor) =>
    cy.stop(true).zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
  const shortcuts = {
    "+": (part("zoom-in").onclick = () => zoomBy(1.4)),
    "=": () => zoomBy(1.4),
    "-": (part("zoom-out").onclick = () => zoomBy(1 / 1.4)),
    0: (part("fit").onclick = () => frame(cy, cy.collection())),
    "/": () => part("search").select() ?? part("search").focus(),
  };
  const pans = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };
  const rows = () => [...part("panel").querySelectorAll(".row:enabled")];
  const step = (by) => {
    const stops = [part("search"), ...rows()];
    stops[Math.max(0, Math.min(stops.length - 1, Math.max(0, stops.indexOf(document.activeElement)) + by))].focus();
  };
  const openFirst = () => {
    const first = rows()[0];
    first?.focus();
    first?.click();
  };

  function action({ key, target }) {
    if (key === "Escape") return leave;
    if (target === part("map") && pans[key]) return () => cy.panBy({ x: pans[key][0], y: pans[key][1] });
    if (key === "ArrowDown" || key === "ArrowUp") return () => step(key === "ArrowDown" ? 1 : -1);
    if (target !== part("search")) return shortcuts[key];
    return key === "Enter" && target.value.trim() ? openFirst : null;
  }

  addEventListener("keydown", (event) => {
    const act = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing) && action(event);
    if (!act) return;
    event.preventDefault();
    act();
  });
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  part("theme").textContent = dark ? "Light" : "Dark";
  if (window.beckmann?.cy) restyle(window.beckmann.cy);
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme(prefersDark.matches);
part("theme").onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
setTheme(prefersDark.matches);
setTimeout(start, 30); // lets the page paint before the layout takes the thread
