// Keeps the sidebar's rows in their groups, and loads more of a group when its end comes into view.
import { onConnectionChange } from "./connection.js";
import { fragment } from "./fragments.js";
import { ARCHIVED, EARLIER, groupOf, named, newestFirst, timeOf } from "./grouping.js";
import { onArriving } from "./showing.js";

const GROUPING = "tripod:grouping";
const FOLDED = "tripod:folded-groups";

const list = document.getElementById("recent");
const arrivals = document.getElementById("arrivals");
const choices = [...document.querySelectorAll("#grouping input")];
const archiveToggle = document.getElementById("show-archived");
const blank = document.getElementById("group-template").content.firstElementChild;
// Every row up to this one came with the page, so each group goes on from here.
const firstCursor = JSON.parse(list.dataset.more);
const folded = new Set(JSON.parse(localStorage.getItem(FOLDED)));
const groups = new Map();
let by;

const groupAround = (element) => groups.get(element.closest(".group")?.dataset.key);
const ends = new IntersectionObserver(
  (seen) => seen.forEach(({ isIntersecting, target }) => isIntersecting && loadMore(groupAround(target))),
  { root: list.parentElement, rootMargin: "200px" },
);

/** Watching anew tells at once if the end is still in view. */
function watch({ end, cursor }) {
  ends.unobserve(end);
  end.hidden = !cursor;
  if (cursor) ends.observe(end);
}

function ensure(kind, latest = 0) {
  if (groups.has(kind.key)) return groups.get(kind.key);
  const element = document.importNode(blank, true);
  const [heading, rows, end] = element.children;
  Object.assign(heading.firstElementChild, { textContent: kind.name, title: kind.hint ?? "" });
  heading.hidden = !kind.name;
  element.dataset.key = kind.key;
  element.open = !folded.has(kind.key);
  const group = { ...kind, element, rows, end, latest, cursor: kind === ARCHIVED ? {} : kind.filter && firstCursor };
  groups.set(kind.key, group);
  list.append(element);
  watch(group);
  return group;
}

/** Moves only what is out of place, and in a way that keeps the focus. */
function putInOrder(parent, wanted) {
  const staying = new Set(wanted);
  let next = parent.firstElementChild;
  for (const element of wanted) {
    while (next && !staying.has(next)) next = next.nextElementSibling;
    if (element === next) next = next.nextElementSibling;
    else if (parent.moveBefore) parent.moveBefore(element, next);
    else parent.insertBefore(element, next);
  }
}

function parentOf({ dataset }) {
  const parent = dataset.parent && document.getElementById(`chat-${dataset.parent}`);
  return parent && !("archived" in dataset || "archived" in parent.dataset || "pinned" in dataset) ? parent : null;
}

function arrange() {
  const children = Map.groupBy([...list.querySelectorAll("li")].sort(newestFirst), parentOf);
  const family = (row) => [row, ...(children.get(row) ?? []).flatMap(family)];
  const members = Map.groupBy(children.get(null) ?? [], (row) => ensure(groupOf(row, by)));
  for (const [group, rows] of members) {
    putInOrder(group.rows, rows.flatMap(family));
    group.latest = timeOf(rows[0]);
  }
  const ordered = [...groups.values()].sort((a, b) => a.rank - b.rank || b.latest - a.latest);
  putInOrder(list, ordered.map(({ element }) => element));
  changes.takeRecords();
}
const changes = new MutationObserver(arrange);

async function fetchMore(group) {
  const answer = document.createElement("template");
  answer.innerHTML = await fragment("/conversations", { ...group.filter, ...group.cursor });
  const page = answer.content.firstElementChild;
  // The stream knows better about a row that is here already.
  arrivals.append(...[...page.children].filter(({ id }) => !document.getElementById(id)));
  group.cursor = JSON.parse(page.dataset.more);
  arrange();
  watch(group);
}

/** Resolves to whether it worked. What failed is tried again when the connection is back. */
function loadMore(group) {
  if (!group?.cursor) return false;
  return (group.loading ??= fetchMore(group).then(() => true, () => false).finally(() => (group.loading = null)));
}

/** Loads the rows that belong before this one, and the one after it. */
export async function listPast(row) {
  const own = groupAround(row);
  const group = /^(date|needs):/.test(own.key) ? groups.get(EARLIER.key) : own;
  while (group.cursor && !(timeOf(row) > group.cursor.active) && (await loadMore(group)));
}

/** Every agent and project that has a conversation. */
export const allGroups = async () => JSON.parse(await fragment("/conversations/groups"));

async function addUnlistedGroups() {
  if (groups.has(EARLIER.key) || !firstCursor) return;
  const all = await allGroups().catch(() => ({}));
  for (const { key, name, active } of all[by] ?? []) if (active) ensure(named(by, key, name), active);
  arrange();
}

function groupBy(wanted) {
  const choice = choices.find(({ value }) => value === wanted) ?? choices[0];
  choice.checked = true;
  by = choice.value;
  const before = [...groups.values()];
  groups.clear();
  ends.disconnect();
  ensure(ARCHIVED);
  if (by === "date" || by === "needs") ensure(EARLIER);
  arrange();
  for (const { element } of before) element.remove();
  addUnlistedGroups();
}

function showArchived(shown) {
  archiveToggle.setAttribute("aria-pressed", shown);
  list.classList.toggle("archive", shown);
  list.parentElement.scrollTop = 0;
}

for (const choice of choices) {
  choice.addEventListener("change", () => {
    localStorage.setItem(GROUPING, choice.value);
    groupBy(choice.value);
    showArchived(false);
  });
}
archiveToggle.addEventListener("click", () => showArchived(!list.classList.contains("archive")));

function rememberFolding({ target }) {
  if (target.open !== folded.has(target.dataset.key)) return;
  folded[target.open ? "delete" : "add"](target.dataset.key);
  localStorage.setItem(FOLDED, JSON.stringify([...folded]));
}
list.addEventListener("toggle", rememberFolding, { capture: true });

let wasCutOff = false;
onConnectionChange((state) => {
  if (state !== "live") wasCutOff = true;
  else if (wasCutOff) addUnlistedGroups().then(() => groups.forEach(watch));
});
// A day may have ended while the tab was out of sight.
document.addEventListener("visibilitychange", arrange);

groupBy(localStorage.getItem(GROUPING));
onArriving(() => {
  for (const link of list.querySelectorAll("[aria-current]")) link.removeAttribute("aria-current");
  const row = document.getElementById(`chat-${document.body.dataset.conversation}`);
  row?.firstElementChild.setAttribute("aria-current", "page");
  if (arrivals.childElementCount) arrange();
  const archived = Boolean(row?.closest("[data-key=archived]"));
  if (archived !== list.classList.contains("archive")) showArchived(archived);
});
changes.observe(list, { subtree: true, childList: true, attributeFilter: ["data-position", "data-pinned", "data-archived", "data-state", "data-unread", "data-need"] });
