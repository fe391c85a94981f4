// Buttons and forms that ask the server for something, and show the dialog or the problem that comes back.
//
// `data-dialog` gets an address and `data-post` posts to one, as does a form with `data-async`. With
// `data-fills` or `data-appends`, the answer is text for those fields. `data-kept` fields outlast a reload.
import { dismiss, openDialog, show } from "../dialogs.js";
import { all, closest, field, find, messageOf, parse } from "../shared/dom.js";
import { fragment } from "../fragments.js";
import { post } from "../requests.js";
import { goTo, keepPageFor } from "../showing.js";
import { recall, remember } from "../storage.js";

/** @param {ParentNode} root */
export function restoreKept(root) {
  for (const box of /** @type {HTMLInputElement[]} */ (all(root, "[data-kept]"))) box.value = recall(box.id) || box.value;
}

/** @param {string} markup */
function showDialog(markup) {
  for (const open of all(document, "dialog.task-dialog")) dismiss(open);
  return show(parse(markup).firstElementChild, restoreKept);
}

/**
 * It keeps its address, so that it can be opened again after an upgrade.
 * @param {string} address
 */
export async function loadDialog(address) {
  const [path, query] = address.split("?");
  showDialog(await keepPageFor(fragment(path, query))).dataset.address = address;
}

/**
 * @param {HTMLElement} source
 * @param {string} text
 */
export function showProblem(source, text) {
  const form = source.isConnected ? closest(source, "form[data-async]") : null;
  const alert = find(form ?? openDialog("problem"), "[role=alert]");
  if (alert) Object.assign(alert, { textContent: text, hidden: false });
}

/**
 * As if it were typed, so that Ctrl+Z brings back what was there.
 * @param {HTMLInputElement} box
 * @param {string} text
 */
function replaceText(box, text) {
  if (!text) return;
  box.focus();
  box.select();
  if (document.activeElement === box && document.execCommand("insertText", false, text)) return;
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {string} address */
function takeDraftTo(address) {
  if (recall("draft")) localStorage.setItem(`tripod:${address.split("/").at(-1)}:draft`, recall("draft"));
}

/** The button that had it may have been redrawn. */
function restoreFocus() {
  // On a phone, the message box would bring up the keyboard.
  const place = find(document, "#viewer:not([hidden]) #changes") ?? (matchMedia("(hover)").matches ? find(document, "#message") : null);
  if (document.activeElement === document.body) place?.focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} source
 * @param {string} text
 */
function fill({ dataset }, text) {
  const [first, second] = (dataset.fills ?? dataset.appends ?? "").split(" ").map((selector) => field(document, selector));
  const [title, ...rest] = text.split("\n");
  if (!first) return;
  if (dataset.appends) replaceText(first, [first.value, text].filter(Boolean).join("\n\n"));
  else replaceText(first, second ? title.replace(/^#+ /, "") : text);
  if (second) replaceText(second, rest.join("\n").trim());
  first.focus();
}

/**
 * @param {HTMLElement} source
 * @param {() => Promise<void>} work
 */
async function whileBusy(source, work) {
  if (source.ariaBusy) return;
  source.ariaBusy = "true";
  const alert = find(closest(source, "form") ?? source, "[role=alert]");
  if (alert) alert.hidden = true;
  try {
    await work();
  } catch (error) {
    showProblem(source, messageOf(error));
    document.dispatchEvent(new CustomEvent("tripod:refused", { detail: closest(source, "form")?.getAttribute("id") }));
  } finally {
    source.ariaBusy = null;
  }
}

/**
 * @param {HTMLElement} source
 * @param {string} address
 * @param {FormData | Record<string, string>} fields
 */
async function submit(source, address, fields) {
  const dialog = closest(source, "dialog");
  const response = await post(address, fields);
  const [text, onward] = [await response.text(), response.headers.get("HX-Redirect")];
  if (source.dataset.fills) return fill(source, text);
  const form = source.matches("[data-post]") ? null : closest(source, "form");
  if (dialog) dismiss(dialog);
  for (const box of /** @type {HTMLInputElement[]} */ (form ? all(form, "[data-kept]") : [])) {
    remember(box.id, "");
    box.value = "";
  }
  if (onward && address.endsWith("/branch/move")) takeDraftTo(onward);
  if (source.dataset.appends) fill(source, text);
  else if (onward) onward.startsWith("/c/") ? goTo(onward) : location.assign(onward);
  else if (text) showDialog(text);
  document.dispatchEvent(new CustomEvent("tripod:acted", { detail: form?.getAttribute("id") }));
  restoreFocus();
}

document.addEventListener("click", ({ target }) => {
  if (closest(target, "[data-archives]")) find(document, "#conversation-menu [data-files=archive]")?.click();
  const button = closest(target, "[data-dialog], [data-post]");
  if (!button) return;
  const { dialog, post: address = "", fields, confirm: question } = button.dataset;
  if (question && !confirm(question)) return;
  whileBusy(button, async () => {
    if (dialog) return loadDialog(dialog);
    const form = /** @type {HTMLFormElement | null} */ (closest(button, "form"));
    await submit(button, address, fields ? JSON.parse(fields) : new FormData(form ?? undefined));
  });
});

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.matches("[data-async]")) return;
  event.preventDefault();
  const button = event.submitter ?? form;
  const address = button.getAttribute("formaction") ?? form.getAttribute("action") ?? "";
  whileBusy(button, () => submit(button, address, new FormData(form, event.submitter)));
});

document.addEventListener("input", ({ target }) => {
  const box = /** @type {HTMLInputElement | null} */ (closest(target, "[data-kept]"));
  if (box) remember(box.id, box.value);
});
