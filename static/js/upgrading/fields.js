// Carries what was typed or chosen, and not yet sent, across a reload.
import { all, closest } from "../shared/dom.js";

/** @typedef {Record<string, string | boolean>} Values */

// The message box keeps its own draft.
const FIELDS = ":is(input, textarea, select):not(#message, #typed-ahead, [type=hidden], [type=file])";
// A change of these is sent at once, so it must not be made again.
const SENT_ON_CHANGE = "[data-setting], [hx-post][hx-trigger*=change]";

const fields = () => /** @type {HTMLInputElement[]} */ (all(document, FIELDS));

/** @param {HTMLInputElement} field */
const isTicked = (field) => field.matches("[type=checkbox], [type=radio]");

/** @param {HTMLInputElement} field */
const stateOf = (field) => (isTicked(field) ? field.checked : field.value);

/** @param {HTMLInputElement} field */
function isChanged(field) {
  if (field.type === "radio") return field.checked && !field.defaultChecked;
  if (!field.matches("select")) return stateOf(field) !== (isTicked(field) ? field.defaultChecked : field.defaultValue);
  const usual = field.querySelector("option[selected]") ?? field.querySelector("option");
  return usual !== field.querySelector("option:checked");
}

export const changedFields = () => fields().filter((field) => isChanged(field) && !closest(field, SENT_ON_CHANGE));

/** Text that is sent when its field loses the focus. */
export const hasUnsentText = () =>
  fields().some((field) => field.matches(":focus:not(select, [type=checkbox], [type=radio])") && closest(field, SENT_ON_CHANGE) && isChanged(field));

/**
 * A place in the page would not do, since the new version may lay it out differently.
 * @param {HTMLInputElement} field
 */
function nameOf(field) {
  const around = closest(field, "dialog")?.ariaLabel ?? closest(field, "[id]")?.id;
  const form = field.form?.getAttribute("action") ?? field.form?.getAttribute("hx-post");
  const subject = closest(field, "[data-id], [data-file]")?.dataset;
  const label = field.ariaLabel ?? field.labels?.[0]?.textContent?.trim();
  return JSON.stringify([around, form, subject?.id, subject?.file, field.name || label, isTicked(field) && field.value]);
}

/** @returns {Values} */
export const changedValues = () => Object.fromEntries(changedFields().map((field) => [nameOf(field), stateOf(field)]));

/**
 * Fills each field as it appears, since a pane or a dialog loads later than the page.
 * @param {Values} values
 * @param {string} focused
 */
export function restoreValues(values, focused) {
  const observer = new MutationObserver(fill);
  function fill() {
    for (const field of fields()) {
      const name = nameOf(field);
      if (!(name in values)) continue;
      const value = values[name];
      delete values[name];
      if (name === focused) field.focus({ preventScroll: true });
      if (stateOf(field) === value) continue;
      Object.assign(field, isTicked(field) ? { checked: value } : { value });
      for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
    }
    if (!Object.keys(values).length) observer.disconnect();
  }
  observer.observe(document.body, { subtree: true, childList: true });
  fill();
  return () => observer.disconnect();
}

export function focusedName() {
  const focused = fields().find((field) => field === document.activeElement);
  return focused ? nameOf(focused) : "";
}
