const form = /** @type {HTMLFormElement} */ (document.getElementById("filter"));
const scenarios = [...document.querySelectorAll("details")].filter((details) => details.matches(".scenario"));

function filter() {
  const chosen = new FormData(form);
  const labels = chosen.getAll("label");
  const rule = String(chosen.get("rule"));
  const text = String(chosen.get("text")).trim().toLowerCase();
  for (const scenario of scenarios) {
    const { label = "", rules = "" } = scenario.dataset;
    const fits =
      labels.includes(label) &&
      (rule === "" || rules.split(" ").includes(rule)) &&
      (scenario.textContent ?? "").toLowerCase().includes(text);
    scenario.hidden = !fits;
    document.querySelector(`#matrix a[href="#${scenario.id}"]`)?.toggleAttribute("hidden", !fits);
  }
  for (const area of document.querySelectorAll("#matrix tr")) {
    area.toggleAttribute("hidden", !area.querySelector("a:not([hidden])"));
  }
  form.shown.value = `${scenarios.filter((scenario) => !scenario.hidden).length} of ${scenarios.length}`;
}

/** @param {string} hash */
function reveal(hash) {
  scenarios.find((scenario) => `#${scenario.id}` === hash)?.toggleAttribute("open", true);
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
for (const link of document.links) {
  link.addEventListener("click", () => reveal(link.hash));
}
filter();
reveal(location.hash);
