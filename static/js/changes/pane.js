// The "Changes" tab: keeping it current, and its buttons.
import { here, post, restoreKept, showChanges, showProblem } from "../conversation.js";
import { all, byId, closest, field, find, messageOf, parse } from "../shared/dom.js";
import { fragment, latestOnly } from "../fragments.js";
import { showComments } from "./comments.js";
import { fileAround, forgetFiles, identity, isOpen, isSplit, narrowScreen, prepareFiles, scope, setOpen, setViewed, shownFiles, toggleLayout, loadDiff } from "./files.js";
import { hasParts, resetSelection, showSelection } from "./selection.js";

const RENEWED = ["#changes-scope", "#changes-operation", "#commit-count", "#commit-form [name=listed]", "#commit-form [name=shown_at]", "#changes-foot .finishing"];

const viewer = byId("panel-changes");
const refreshes = latestOnly();
const filter = () => field(viewer, "#changes-filter")?.value ?? "";
let isAllFolded = false;

const ends = new IntersectionObserver((seen) => seen.map(({ isIntersecting, target }) => isIntersecting && loadMore(/** @type {HTMLElement} */ (target))));

function prepare() {
  find(viewer, "#changes-layout")?.setAttribute("aria-pressed", String(isSplit()));
  Object.assign(find(viewer, "#fold-all") ?? {}, { textContent: isAllFolded ? "Unfold all" : "Fold all" });
  restoreKept(viewer);
  showComments();
  showSelection();
  ends.disconnect();
  for (const button of all(viewer, "[data-more-files]")) ends.observe(button);
}

viewer.addEventListener("tripod:pane-filled", () => {
  refreshes.cancel();
  forgetFiles();
  isAllFolded = false;
  prepareFiles(shownFiles());
  prepare();
});

/** @param {HTMLElement} button */
async function loadMore(button) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  const markup = await fragment(`${here()}/changes/files`, { scope: scope(), start: button.dataset.moreFiles, filter: filter() }).catch(() => "");
  button.ariaBusy = null;
  if (!markup || !button.isConnected) return;
  const more = parse(markup);
  const files = all(more, ".changed-file");
  button.replaceWith(more);
  prepareFiles(files, isAllFolded);
  prepare();
}

/** A file that has not changed keeps its place, its folding and what is being typed in it. */
async function refresh() {
  const [list, shown] = [find(viewer, "#changes"), scope()];
  const query = { scope: shown, count: shownFiles().length, filter: filter() };
  const markup = list && !viewer.hidden && (await refreshes.get(`${here()}/changes`, query).catch(() => null));
  if (!list?.isConnected || !markup) return;
  const [fresh, known] = [parse(markup), new Map(shownFiles().map((file) => [identity(file), file]))];
  const wanted = all(fresh, "#changes > *").map((one) => (one.id ? find(list, `#${one.id}`) : known.get(identity(one))) ?? one);
  const hadFocus = viewer.contains(document.activeElement);
  const added = wanted.filter((one) => !one.isConnected && one.matches(".changed-file"));
  for (const one of [...list.children]) if (!wanted.includes(/** @type {HTMLElement} */ (one))) one.remove();
  for (const [index, one] of wanted.entries()) if (list.children[index] !== one) list.insertBefore(one, list.children[index] ?? null);
  refreshControls(fresh);
  prepareFiles(added, isAllFolded);
  prepare();
  if (hadFocus && !viewer.contains(document.activeElement)) list.focus({ preventScroll: true });
}

/** @param {DocumentFragment} fresh */
function refreshControls(fresh) {
  const [form, freshForm] = [viewer, fresh].map((root) => find(root, "#commit-form"));
  for (const selector of RENEWED) {
    const [present, incoming] = [viewer, fresh].map((root) => find(root, selector));
    if (present && incoming && !present.isEqualNode(incoming) && !present.querySelector("[aria-busy], [open]")) present.replaceWith(incoming);
  }
  if (!freshForm) form?.remove();
  else if (!form) find(viewer, "#changes-foot .finishing")?.before(freshForm);
}

/**
 * @param {HTMLElement} button
 * @param {HTMLElement} file
 */
async function revert(button, file) {
  const hunk = closest(button, "[data-hunk]")?.dataset.hunk;
  const part = hunk ? { hunk, patch: find(file, "[data-patch]")?.dataset.patch } : {};
  try {
    const response = await post(`${here()}/changes/revert`, { scope: scope(), file: file.dataset.file, signature: file.dataset.signature, ...part });
    find(viewer, "#changes-status")?.replaceChildren(parse(await response.text()));
  } catch (error) {
    showProblem(button, messageOf(error));
  }
  refresh();
}

function layOut() {
  for (const one of shownFiles()) setOpen(one, isOpen(one));
  prepare();
}

narrowScreen.addEventListener("change", () => find(viewer, "#changes") && layOut());

viewer.addEventListener("click", ({ target }) => {
  const [button, file] = [closest(target, "button"), fileAround(target)];
  if (!button) return;
  if (button.matches("#changes-layout")) {
    toggleLayout();
    layOut();
  } else if (button.matches("#fold-all")) {
    isAllFolded = !isAllFolded;
    for (const one of shownFiles()) setOpen(one, !isAllFolded);
    prepare();
  } else if (button.matches("[data-more-files]")) loadMore(button);
  else if (file && button.matches(".fold")) setOpen(file, !isOpen(file));
  else if (file && button.matches("[data-revert]")) revert(button, file);
  else if (file && button.matches("[data-reveals]")) {
    file.dataset.revealed = `${file.dataset.revealed ?? ""},${button.dataset.reveals}`;
    loadDiff(file).then(() => find(file, ".rows")?.focus({ preventScroll: true }));
  }
});

viewer.addEventListener("change", async ({ target }) => {
  const [input, file] = [/** @type {HTMLInputElement} */ (target), fileAround(target)];
  if (file && input.matches("[data-viewed]")) setViewed(file, input.checked);
  if (input.matches("#changes-scope") && (await showChanges(input.value, input))) find(viewer, "#changes-scope")?.focus();
});

viewer.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && closest(event.target, "#commit-summary")) find(viewer, "#commit-form .primary")?.click();
});

viewer.addEventListener("input", ({ target }) => closest(target, "#changes-filter") && refresh());
document.addEventListener("tripod:refused", (event) => {
  // Only that view shows the chosen hunks, and finds those that are out of date.
  const isCommit = /** @type {CustomEvent} */ (event).detail === "commit-form";
  const problem = find(viewer, "#commit-form [role=alert]")?.textContent ?? "";
  if (!isCommit || !hasParts() || scope() === "uncommitted") return refresh();
  showChanges("uncommitted", byId("changes-scope")).then(() => showProblem(byId("commit-form"), problem));
});
viewer.addEventListener("tripod:diff-drawn", showSelection);
document.addEventListener("tripod:acted", (event) => {
  if (/** @type {CustomEvent} */ (event).detail === "commit-form") resetSelection();
  refresh();
});
document.addEventListener("tripod:undone", () => {
  find(viewer, "#changes-status")?.replaceChildren();
  refresh();
});
viewer.addEventListener("tripod:pane-resumed", refresh);
addEventListener("focus", refresh);
// The header's branch is redrawn when git's status changes, and its state when a turn ends.
new MutationObserver(refresh).observe(byId("branch"), { childList: true });
new MutationObserver(refresh).observe(byId("header"), { subtree: true, attributeFilter: ["data-conversation-state"] });
new MutationObserver(refresh).observe(byId("pending"), { subtree: true, attributeFilter: ["data-state-of"] });
