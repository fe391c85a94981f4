// Loads the new version of the page after an upgrade, at the first moment when that loses nothing.
import { loadDialog, showProblem } from "../branches/actions.js";
import { onConnectionChange } from "../connection.js";
import { closest, find, messageOf } from "../shared/dom.js";
import { isPageKept, onLeaving } from "../showing.js";
import { changedFields, changedValues, focusedName, hasUnsentText, restoreValues } from "./fields.js";

// The page of one version writes it, and that of the next reads it.
const KEPT = "tripod:upgrade";
const LOOK_MS = 300;

const page = document.body.dataset;
const kept = JSON.parse(sessionStorage.getItem(KEPT) ?? "{}");
sessionStorage.removeItem(KEPT);
let isComposing = false;

/** @param {HTMLInputElement} field */
const cannotBeRestored = (field) => field.type === "password" || Boolean(closest(field, "dialog:not([data-address])"));

function keep() {
  const dialog = find(document, "dialog[data-address]")?.dataset.address;
  const state = { build: page.build, path: location.pathname, values: changedValues(), focused: focusedName(), dialog };
  sessionStorage.setItem(KEPT, JSON.stringify(state));
}

function reloadWhenSafe() {
  if (isComposing || isPageKept() || hasUnsentText() || changedFields().some(cannotBeRestored)) {
    setTimeout(reloadWhenSafe, LOOK_MS);
    return;
  }
  // If the browser has no room for it, this throws, and the banner stays.
  keep();
  // Typing goes on while the new page is fetched.
  addEventListener("pagehide", keep);
  location.reload();
}

addEventListener("compositionstart", () => (isComposing = true));
addEventListener("compositionend", () => (isComposing = false));

// A reload that gave the same version again, as a proxy's cache might, is not repeated.
onConnectionChange((/** @type {string} */ state) => state === "outdated" && kept.build !== page.build && reloadWhenSafe());

// The other modules set their fields up first.
setTimeout(() => {
  if (kept.path !== location.pathname) return;
  onLeaving(restoreValues(kept.values, kept.focused));
  if (kept.dialog) loadDialog(kept.dialog).catch((error) => showProblem(document.body, messageOf(error)));
});
