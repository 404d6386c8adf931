// What is open stands in the address, so links, a reload and the browser's Back work. Going back finds a view as it was left.

// `leave()` gives what there is to remember of the view on the screen, and `enter(address, left, typed)` shows one.
function createHistory({ enter, leave }) {
  const visits = []; // by depth in the browser's history
  let depth = history.state?.depth ?? 0;
  let spare = false; // an emptied search box shows the view before it, and the next view takes its entry
  const address = () => location.hash.slice(1);
  const isSearch = (text) => new URLSearchParams(text).has("q");

  function remember() {
    visits[depth].left = leave();
  }

  function open(target, { replace, left, typed }) {
    remember();
    if (!replace) depth++;
    history[replace ? "replaceState" : "pushState"]({ depth }, "", `#${target}`);
    visits.length = depth;
    visits[depth] = { address: address() };
    spare = false;
    enter(target, left, typed);
  }

  function go(target) {
    const left = target ? undefined : visits.findLast((visit) => visit?.address === "" && visit.left)?.left;
    if (target !== address()) open(target, { replace: spare, left });
  }

  function search(query) {
    const replace = spare || isSearch(address());
    if (query.trim()) return open(addressOf({ q: query }), { replace, typed: true });
    if (!isSearch(address())) return;
    open(visits[depth - 1]?.address ?? "", { replace, left: visits[depth - 1]?.left, typed: true });
    spare = depth > 0;
  }

  function back() {
    if (!address() && !spare) return;
    if (depth > spare) history.go(-1 - spare);
    else go("");
  }

  function arrive() {
    if (!history.state) history.replaceState({ depth }, "");
    if (visits[depth]?.address !== address()) visits[depth] = { address: address() };
    spare = false;
    enter(address(), visits[depth].left);
  }

  addEventListener("popstate", () => {
    remember();
    if (history.state) depth = history.state.depth;
    else visits.length = ++depth; // an address that was typed, or a link
    arrive();
  });
  return { go, search, back, arrive, overviewIsBehind: () => depth === 0 || visits[depth - 1]?.address === "" };
}
