// Which files and hunks a commit takes. It is kept apart from the markup, since not every file is on the page.
import { all, byId, closest, field, find } from "../shared/dom.js";
import { onArriving } from "../conversation.js";
import { recallObject, remember } from "../storage.js";
import { fileAround, scope, shownFiles } from "./files.js";

const STORED = "commit-selection";

let takesAll = true;
/** The files that differ from that. @type {Set<string>} */
const exceptions = new Set();
/** By file: its patch, and the hunks that are left out. @type {Map<string, {patch: string, hunks: Set<string>}>} */
const parts = new Map();

export function resetSelection() {
  takesAll = true;
  exceptions.clear();
  parts.clear();
  remember(STORED, "");
}

export const hasParts = () => parts.size > 0;

function saveSelection() {
  const hunks = [...parts].map(([key, part]) => [key, part.patch, [...part.hunks]]);
  remember(STORED, takesAll && !exceptions.size && !parts.size ? "" : JSON.stringify({ takesAll, exceptions: [...exceptions], hunks }));
}

function restoreSelection() {
  const kept = recallObject(STORED);
  resetSelection();
  takesAll = kept.takesAll ?? true;
  for (const key of kept.exceptions ?? []) exceptions.add(key);
  for (const [key, patch, hunks] of kept.hunks ?? []) parts.set(key, { patch, hunks: new Set(hunks) });
  saveSelection();
}

/** @param {string} key */
const isTaken = (key) => takesAll !== exceptions.has(key);

/**
 * @param {string} key
 * @param {boolean} taken
 */
const setTaken = (key, taken) => (taken === takesAll ? exceptions.delete(key) : exceptions.add(key));

/** @param {HTMLElement} file */
const hunkBoxes = (file) => /** @type {HTMLInputElement[]} */ (all(file, "[data-include-hunk]"));

/** @param {HTMLElement} box */
const hunkOf = (box) => closest(box, "[data-hunk]")?.dataset.hunk ?? "";

export function showSelection() {
  for (const file of scope() === "uncommitted" ? shownFiles() : []) {
    const key = file.dataset.file ?? "";
    const patch = field(file, "[data-patch]")?.dataset.patch;
    // Its hunks are others now, and taking all of them would take what was left out.
    if (patch && parts.has(key) && parts.get(key)?.patch !== patch) {
      parts.delete(key);
      setTaken(key, false);
    }
    Object.assign(field(file, "[data-include]") ?? {}, { checked: isTaken(key), indeterminate: parts.has(key) });
    for (const box of hunkBoxes(file)) box.checked = isTaken(key) && !parts.get(key)?.hunks.has(hunkOf(box));
  }
  Object.assign(field(document, "#include-all") ?? {}, { checked: takesAll, indeterminate: exceptions.size + parts.size > 0 });
  Object.assign(find(document, "#commit-left-out") ?? {}, { hidden: takesAll && !exceptions.size && !parts.size });
  saveSelection();
}

const viewer = byId("panel-changes");

viewer.addEventListener("change", ({ target }) => {
  const box = /** @type {HTMLInputElement | null} */ (closest(target, "#include-all, [data-include], [data-include-hunk]"));
  if (!box) return;
  const file = fileAround(box);
  const key = file?.dataset.file ?? "";
  if (!file) {
    resetSelection();
    takesAll = box.checked;
  } else {
    const boxes = box.matches("[data-include]") ? [box] : hunkBoxes(file);
    const [taken, leftOut] = [boxes.some((one) => one.checked), boxes.filter((one) => !one.checked)];
    setTaken(key, taken);
    parts.delete(key);
    if (taken && leftOut.length) parts.set(key, { patch: field(file, "[data-patch]")?.dataset.patch ?? "", hunks: new Set(leftOut.map(hunkOf)) });
  }
  showSelection();
});

viewer.addEventListener(
  "formdata",
  ({ target, formData }) => {
    if (!closest(target, "#commit-form")) return;
    if (!takesAll) formData.set("only", "1");
    for (const key of exceptions) formData.append(takesAll ? "without" : "with", key);
    for (const [key, { patch, hunks }] of parts) for (const hunk of hunks) formData.append("without_hunk", `${key} ${patch} ${hunk}`);
  },
  { capture: true },
);

onArriving(restoreSelection);
