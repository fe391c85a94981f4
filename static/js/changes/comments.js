// Comments on lines and ranges. They stay in the browser until they go to the agent together.
import { close, sendHere } from "../conversation.js";
import { all, byId, closest, field, find } from "../shared/dom.js";
import { recallObject, remember } from "../storage.js";
import { fileAround, scope, shownFiles } from "./files.js";
import { hasGone, strayComment } from "./stray_comments.js";

const STORED = "change-comments";
const MOST_QUOTED = 40;

/** @typedef {{file: string, from: string, to: string, last: string, subject: string, text: string, scope?: string}} Comment */

/** @returns {Record<string, Comment>} */
const comments = () => recallObject(STORED);

const viewer = byId("panel-changes");
/** Where a range begins. @type {HTMLElement | null} */
let anchor = null;

/** @param {HTMLElement} line */
const placeOf = ({ dataset }) => `${dataset.old}:${dataset.new}`;

/** @param {HTMLElement} line */
const textOf = (line) => line.lastElementChild?.textContent ?? "";

/**
 * Side by side, a line that did not change is there twice.
 * @param {HTMLElement} file
 */
const linesOf = (file) => all(file, ".line").filter((line) => !line.matches(".pair > .same:first-child"));

/**
 * @param {string} name
 * @param {HTMLElement[]} lines
 */
function subjectOf(name, lines) {
  const side = lines.some(({ dataset }) => dataset.new) ? "new" : "old";
  const numbers = lines.map(({ dataset }) => dataset[side]).filter(Boolean);
  const span = [...new Set([numbers[0], numbers.at(-1)])].join("-");
  const quoted = lines.map((line) => `> ${line.matches(".added") ? "+" : line.matches(".removed") ? "-" : " "}${textOf(line)}`);
  const cut = quoted.length > MOST_QUOTED ? ["> …"] : [];
  return [`${name}:${span}${side === "old" ? " (removed)" : ""}`, ...quoted.slice(0, MOST_QUOTED), ...cut].join("\n");
}

/** @param {Comment} comment */
const idOf = ({ file, subject }) => `${file} ${subject}`;

/** @param {Comment} comment */
function newBox(comment) {
  const template = /** @type {HTMLTemplateElement} */ (byId("change-comment-template"));
  const box = /** @type {HTMLTextAreaElement} */ (template.content.firstElementChild?.cloneNode());
  Object.assign(box.dataset, { id: idOf(comment), comment: JSON.stringify(comment) });
  box.value = comments()[idOf(comment)]?.text ?? "";
  return box;
}

/**
 * @param {Comment} comment
 * @param {boolean} mayBeHidden By a fold or a filter. Another view may never have had its line.
 */
const stray = (comment, mayBeHidden) => strayComment(comment.subject, newBox(comment), !mayBeHidden && comment.scope === scope());

/**
 * @param {HTMLElement} file
 * @param {Comment} comment
 * @returns {HTMLTextAreaElement}
 */
function boxFor(file, comment) {
  const present = all(file, ".change-comment").find((box) => box.dataset.id === idOf(comment));
  if (present) return /** @type {HTMLTextAreaElement} */ (present);
  const last = linesOf(file).find((line) => placeOf(line) === comment.to && textOf(line) === comment.last);
  if (last && hasGone(last, last.dataset.new)) find(file, ".file-body")?.prepend(strayComment(comment.subject, newBox(comment), true));
  else if (last) (closest(last, ".pair") ?? last).after(newBox(comment));
  else {
    const isUnchangedLine = /^\d+:\d+$/.test(comment.to);
    find(file, ".file-body")?.prepend(stray(comment, isUnchangedLine && !!find(file, ".more-context")));
  }
  return boxFor(file, comment);
}

/** @param {HTMLElement} file */
function markLines(file) {
  const lines = linesOf(file);
  const places = lines.map(placeOf);
  const ranges = all(file, ".change-comment").map((box) => JSON.parse(box.dataset.comment ?? "")).map(({ from, to }) => [places.indexOf(from), places.indexOf(to)]);
  for (const [index, line] of lines.entries()) line.classList.toggle("commented", ranges.some(([from, to]) => from >= 0 && from <= index && index <= to));
}

/**
 * @param {HTMLElement} clicked
 * @param {boolean} extending
 */
function comment(clicked, extending) {
  const file = fileAround(clicked);
  if (!file) return;
  const lines = linesOf(file);
  const line = lines.find((one) => placeOf(one) === placeOf(clicked)) ?? clicked;
  if (!extending || !anchor || !lines.includes(anchor)) anchor = line;
  const [from, to] = [lines.indexOf(anchor), lines.indexOf(line)].sort((a, b) => a - b);
  const range = lines.slice(from, to + 1);
  for (const box of /** @type {HTMLTextAreaElement[]} */ (all(viewer, ".change-comment"))) if (!box.value.trim()) (closest(box, ".stray-comment") ?? box).remove();
  const subject = subjectOf(file.dataset.name ?? "", range);
  boxFor(file, { file: file.dataset.file ?? "", from: placeOf(lines[from]), to: placeOf(lines[to]), last: textOf(lines[to]), subject, text: "", scope: scope() }).focus();
  for (const one of all(viewer, ".changed-file:has(.commented, .change-comment)")) markLines(one);
}

/** Those on a file that is not in the list are going to be sent too, so they get a place of their own. */
export function showComments() {
  const [place, shown] = [find(viewer, "#other-comments"), new Set(shownFiles().map(({ dataset }) => dataset.file))];
  const others = Object.values(comments()).filter(({ file }) => !shown.has(file));
  if (place && !place.contains(document.activeElement)) {
    const isPartial = !!(field(viewer, "#changes-filter")?.value || find(viewer, "[data-more-files]"));
    find(place, "div")?.replaceChildren(...others.map((one) => stray(one, isPartial)));
    place.hidden = !others.length;
  }
  showCommentCount();
}

function showCommentCount() {
  const count = Object.keys(comments()).length;
  Object.assign(find(viewer, "#send-change-comments") ?? {}, { hidden: !count, textContent: `Send ${count} comment${count > 1 ? "s" : ""}` });
}

viewer.addEventListener("tripod:diff-drawn", ({ target }) => {
  const file = fileAround(target);
  if (!file) return;
  for (const one of Object.values(comments())) if (one.file === file.dataset.file) boxFor(file, one);
  markLines(file);
});

// Otherwise a Shift-click would select the text between.
viewer.addEventListener("mousedown", (event) => event.shiftKey && closest(event.target, "#changes .line") && event.preventDefault());

viewer.addEventListener("click", ({ target, shiftKey }) => {
  const line = closest(target, "#changes .line");
  if (line && (shiftKey || getSelection()?.isCollapsed)) comment(line, shiftKey);
  if (!closest(target, "#send-change-comments")) return;
  sendHere(["My comments on the changes:", ...Object.values(comments()).map(({ subject, text }) => `${subject}\n${text.trim()}`)].join("\n\n"));
  remember(STORED, "");
  close();
});

viewer.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
  const file = fileAround(event.target);
  if (step === undefined || !file || event.target !== find(file, ".rows")) return;
  event.preventDefault();
  const lines = linesOf(file);
  const index = lines.findIndex((line) => line.matches(".chosen"));
  const line = lines[Math.min(Math.max(index + step, 0), lines.length - 1)];
  lines[index]?.classList.remove("chosen");
  line.classList.add("chosen");
  line.scrollIntoView({ block: "nearest" });
  if (!step) comment(line, true);
  else if (!event.shiftKey) anchor = line;
});

// On the window, to come before the pane's own listener, which would close it.
addEventListener(
  "keydown",
  (event) => {
    const box = event.key === "Escape" && !event.isComposing && closest(event.target, ".change-comment, #changes-filter:not(:placeholder-shown)");
    if (!box) return;
    event.preventDefault();
    if (box.matches("#changes-filter")) Object.assign(box, { value: "" }).dispatchEvent(new Event("input", { bubbles: true }));
    else (closest(box, ".rows") ?? byId("changes")).focus({ preventScroll: true });
  },
  { capture: true },
);

viewer.addEventListener("input", ({ target }) => {
  const box = /** @type {HTMLTextAreaElement | null} */ (closest(target, ".change-comment"));
  if (!box) return;
  const one = box.value.trim() ? { ...JSON.parse(box.dataset.comment ?? ""), text: box.value } : undefined;
  remember(STORED, JSON.stringify({ ...comments(), [box.dataset.id ?? ""]: one }));
  showCommentCount();
});

// Later, so that the layout does not move under the click that took the focus away.
viewer.addEventListener("focusout", ({ target }) => closest(target, "#other-comments") && setTimeout(showComments, 300));
