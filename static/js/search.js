// Searching as the user types. The search outlasts a jump to one of its results, so that the next can be tried.
import { latestOnly } from "./fragments.js";
import { allGroups } from "./groups.js";
import { toast } from "./requests.js";
import { onLeaving } from "./showing.js";

const KEPT = "tripod:search";
const PAUSE_MS = 60;

const form = document.getElementById("finding");
const found = document.getElementById("found");
const { q: box, agent, project } = form.elements;
const requests = latestOnly();
let timer, searched, filtersFilled;

const asked = () => Object.fromEntries(new FormData(form));

async function fillFilters() {
  const all = await allGroups();
  for (const select of [agent, project]) {
    const groups = all[select.name];
    const label = ({ name, path }) => (path && groups.filter((other) => other.name === name).length > 1 ? path : name);
    const { value } = select;
    select.replaceChildren(select.options[0], ...groups.map((group) => new Option(label(group), group.key)));
    select.value = value;
  }
}

async function search() {
  clearTimeout(timer);
  timer = null;
  if (!box.value.trim()) {
    requests.cancel();
    // Out of sight, a filter would quietly narrow the next search.
    agent.value = project.value = "";
    filtersFilled = null;
    return found.replaceChildren();
  }
  filtersFilled ??= fillFilters().catch(() => (filtersFilled = null));
  const markup = await requests.get("/search", asked()).catch((error) => toast(error.message));
  if (typeof markup !== "string") return;
  found.innerHTML = markup;
  found.parentElement.scrollTop = 0;
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(() => (searched = search()), PAUSE_MS);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await (timer ? search() : searched);
  found.querySelector("a")?.click();
});

found.addEventListener("click", (event) => {
  if (!event.target.closest("a") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // The sidebar keeps a link to this very page from loading it again.
  if (event.target.closest("a").href !== location.href) sessionStorage.setItem(KEPT, JSON.stringify(asked()));
});

function takeKept() {
  const kept = JSON.parse(sessionStorage.getItem(KEPT));
  sessionStorage.removeItem(KEPT);
  return kept;
}

onLeaving(() => {
  if (takeKept() || !box.value) return;
  box.value = "";
  search();
});

const kept = takeKept();
if (kept) {
  box.value = kept.q;
  for (const select of [agent, project]) if (kept[select.name]) select.add(new Option(kept[select.name], kept[select.name], false, true));
}
// Typing can also begin before this script has loaded.
if (box.value) searched = search();
