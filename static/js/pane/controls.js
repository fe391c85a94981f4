// The links, buttons and keys that open the pane, change its tab and close it.
import { offer } from "../actions.js";
import { onOpening } from "../dialogs.js";
import { all, byId, closest, find, messageOf } from "../shared/dom.js";
import { onArriving } from "../showing.js";
import { close, paneState } from "./frame.js";
import { loadExplorer } from "./loading.js";
import { resume, showChanges, showFile, showFiles } from "./opening.js";

const viewer = byId("viewer");
const focused = () => closest(document.activeElement, "body *");

/** @param {HTMLElement} button */
const turnTo = (button) => resume(/** @type {import("./frame.js").Tab} */ (button.dataset.tab));

offer({ files: () => showFiles("list", focused()), searchFiles: () => showFiles("search", focused()) });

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
