// The links, buttons and keys that open the pane, change its tab and close it.
import { offer } from "../actions.js";
import { onOpening } from "../dialogs.js";
import { all, byId, closest, find, messageOf } from "../shared/dom.js";
import { onArriving } from "../showing.js";
import { close, isCovering, paneState } from "./frame.js";
import { loadExplorer } from "./loading.js";
import { resume, showChanges, showFile, showFiles } from "./opening.js";

const viewer = byId("viewer");
const focused = () => closest(document.activeElement, "body *");

/** @param {HTMLElement} button */
const turnTo = (button) => resume(/** @type {import("./frame.js").Tab} */ (button.dataset.tab));

/**
 * Keeps what is typed while the tab is on its way, which would otherwise change or send the message.
 * @param {"list" | "search"} focus
 */
async function showFilesByKey(focus) {
  const [waiting, typed] = [new AbortController(), /** @type {string[]} */ ([])];
  const options = { capture: true, signal: waiting.signal };
  /** @param {KeyboardEvent} event */
  function hold(event) {
    if (event.key === "Escape") return waiting.abort();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key.length === 1) typed.push(event.key);
    else if (event.key === "Backspace") typed.pop();
    else if (event.key !== "Enter") return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("keydown", hold, options);
  addEventListener("pointerdown", () => waiting.abort(), options);
  const isShown = await showFiles(focus, focused());
  waiting.abort();
  if (!isShown || focus !== "search" || !typed.length) return;
  Object.assign(byId("file-search"), { value: typed.join("") }).dispatchEvent(new Event("input", { bubbles: true }));
}

offer({ files: () => showFilesByKey("list"), searchFiles: () => showFilesByKey("search") });

onOpening("quick-open", (/** @type {HTMLDialogElement} */ dialog) => {
  const from = focused();
  loadExplorer().then(
    ({ quickOpen }) => quickOpen(dialog, from),
    (error) => find(dialog, "[role=status]")?.append(messageOf(error)),
  );
});

document.addEventListener("click", async (event) => {
  const { target } = event;
  const selectors = ["#viewer [data-tab]", "[data-opens-files]", "[data-changes-scope]", "a.file-link"];
  const [tab, files, changes, link] = selectors.map((selector) => closest(target, selector));
  if (closest(target, "#viewer [data-close]")) close();
  else if (tab) turnTo(tab);
  else if (files) showFiles("list", files);
  else if (changes) {
    const isShown = await showChanges(changes.dataset.changesScope ?? "", changes);
    if (isShown && "toCommit" in changes.dataset) find(viewer, "#commit-summary")?.focus();
  } else if (link instanceof HTMLAnchorElement && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    showFile(link.search, link);
  }
});

// Before the terminal hears it, since one that is covered cannot take the focus.
document.addEventListener("click", ({ target }) => closest(target, "[data-terminal]") && isCovering() && close(), { capture: true });

viewer.addEventListener("keydown", (event) => {
  const [tab, step] = [closest(event.target, "[data-tab]"), { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
  if (!tab || !step || event.altKey || event.metaKey) return;
  const tabs = all(viewer, "[data-tab]").filter((one) => one.checkVisibility());
  const next = tabs.at((tabs.indexOf(tab) + step) % tabs.length) ?? tab;
  next.focus();
  turnTo(next);
});

document.addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "Escape" || viewer.hidden || event.defaultPrevented || event.isComposing) return;
    if (document.querySelector(":popover-open, dialog[open]")) return;
    event.preventDefault();
    close();
  },
  { capture: true },
);

onArriving(() => {
  const { tab } = paneState();
  // A link that was opened in a tab of its own.
  if (new URLSearchParams(location.search).has("file")) {
    showFile(location.search, null);
    history.replaceState(null, "", location.pathname);
  } else if (tab) resume(tab);
});
