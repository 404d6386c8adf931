// Light or dark: the system's, unless the other was chosen. The choice is kept for all of these pages.

function wireTheme(changed) {
  const KEY = "beckmann-theme";
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const system = () => (prefersDark.matches ? "dark" : "light");
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null; // the browser is set to keep nothing
    }
  };
  let chosen = withStorage((storage) => storage.getItem(KEY));

  function apply() {
    const dark = (chosen ?? system()) === "dark";
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    part("theme").textContent = dark ? "Light" : "Dark";
    changed();
  }

  prefersDark.onchange = apply;
  part("theme").onclick = () => {
    const wanted = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    chosen = wanted === system() ? null : wanted;
    withStorage((storage) => (chosen ? storage.setItem(KEY, chosen) : storage.removeItem(KEY)));
    apply();
  };
  apply();
}
