// The panel's building blocks. All are elements and text nodes, so no outside text is ever read as HTML.

const ROWS_AT_ONCE = 100;
const part = (id) => document.getElementById(id);
const announce = (text) => (part("announcer").textContent = text);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

function tinted(element, name) {
  element.style.setProperty("--tint", `var(--${name})`);
  return element;
}

const section = (title, ...content) => (content.flat().some(Boolean) ? [make("h3", {}, title), ...content.flat()] : []);
const tags = (...texts) => make("div", { className: "tags" }, texts.filter(Boolean).map((text) => make("span", {}, text)));
const remark = (...content) => make("p", { className: "soft" }, ...content);
const paragraph = (text) => text && make("p", { dir: "auto" }, text);

// A long list ends in a button that says how many more there are, and adds the next.
function list(items, itemFor = (item) => item, className = "") {
  if (!items.length) return [];
  const element = make("ul", { className });
  function extend(from) {
    const added = items.slice(from, from + ROWS_AT_ONCE).map(itemFor);
    const left = items.length - from - added.length;
    const onclick = () => {
      const { scrollTop } = part("panel");
      element.lastChild.remove();
      const [first] = extend(from + ROWS_AT_ONCE);
      (first.querySelector("button") ?? Object.assign(first, { tabIndex: -1 })).focus({ preventScroll: true });
      part("panel").scrollTop = scrollTop;
    };
    element.append(...added);
    if (left) element.append(make("li", {}, make("button", { className: "more", onclick }, `${left.toLocaleString("en")} more`)));
    return added;
  }
  extend(0);
  return [element];
}

function row(title, tint, properties, { detail, figure } = {}) {
  const mark = tinted(make("i", { className: tint === "new" ? "new" : "" }), tint);
  const parts = [mark, make("b", { dir: "auto" }, title), make("span", {}, figure), detail && make("small", {}, detail)];
  return make("li", {}, make("button", { className: "row", ...properties }, parts));
}

function command(purpose, line) {
  // A line may break between words only, or an id would look like two.
  const text = make("code", {}, line.split(/( )(?!")/).map((word) => (word === " " ? word : make("span", {}, word))));
  async function onclick() {
    try {
      await navigator.clipboard.writeText(line);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text); // a page that is not trusted with the clipboard
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    announce(button.textContent);
  }
  const button = make("button", { className: "copy", ariaLabel: `Copy: ${line}`, onclick, onblur: () => (button.textContent = "Copy") }, "Copy");
  return make("div", { className: "command" }, make("small", {}, purpose), text, button);
}
