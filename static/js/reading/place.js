// Opens a conversation at what is new, or else where it was left, with its forms as they were.
import { tell } from "../requests.js";
import { isFollowing, scrollToOffset } from "../scrolling.js";
import { here } from "../showing.js";
import { recallObject, remember } from "../storage.js";
import { showAgain } from "../switching.js";
import { upsert } from "../upsert.js";
import { childrenOf, firstInView, fromTemplate, log, positionOf, scroller, unfolded } from "./entries.js";

const ABOVE_NEW_LINE = 48;
const FIELDS = ".question.open :is(input:not([type=hidden]), textarea, select)";

/** @type {number | undefined} How far the transcript went when the tab was hidden. */
let hiddenAt;
// The page is fetching the place where it was left.
let isReturning = false;

const fields = () => /** @type {HTMLInputElement[]} */ ([...log.querySelectorAll(FIELDS)]);
/** @param {HTMLInputElement} field */
const isChoice = (field) => ["radio", "checkbox"].includes(field.type);
/** @param {HTMLInputElement} field */
const keyOf = (field) => `${field.closest(".entry")?.id} ${field.name} ${isChoice(field) ? field.value : ""}`;

function saveForms() {
  const filled = fields().map((field) => [keyOf(field), isChoice(field) ? field.checked : field.value]);
  remember("forms", filled.length ? JSON.stringify(Object.fromEntries(filled)) : "");
}

export function restoreForms() {
  const saved = recallObject("forms");
  for (const field of fields().filter((one) => keyOf(one) in saved)) {
    Object.assign(field, { [isChoice(field) ? "checked" : "value"]: saved[keyOf(field)] });
  }
}

/** An answer that is still growing has not been seen whole. */
function lastShown() {
  const shown = childrenOf(log).filter((one) => one.matches(".entry"));
  const growing = shown.find((one) => one.matches("[aria-busy]"));
  return growing ? positionOf(growing) - 1 : Math.max(0, ...shown.map((one) => Number(one.dataset.last ?? positionOf(one))));
}

export function leave() {
  if (isReturning) return;
  if (!fields().length) remember("forms", "");
  const entry = isFollowing() ? undefined : firstInView();
  const offset = entry && entry.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
  const inside = entry?.matches(".fold") ? childrenOf(log).find((one) => one.matches("[data-kind]") && positionOf(one) > positionOf(entry)) : entry;
  remember("scroll", entry ? JSON.stringify({ id: entry.id, near: inside?.id, offset, unfolded: [...unfolded] }) : "");
  if (hiddenAt === undefined && log.childElementCount) tell(`${here()}/looked`, { position: lastShown() }, true);
}

function showNewLine() {
  const line = document.getElementById("new-line");
  if (line) scrollToOffset(line, ABOVE_NEW_LINE);
}

/** @param {URLSearchParams} query The address's. */
export function arrive(query) {
  hiddenAt = document.hidden ? lastShown() : undefined;
  isReturning = false;
  const isReturn = query.has("returning");
  if (query.has("entry") && !isReturn) return;
  if (!isReturn && document.querySelector("#new-line[data-unread]")) return showNewLine();
  const { id, near, offset, unfolded: turns } = recallObject("scroll");
  const entry = id && document.getElementById(id);
  if (entry && (isReturn || !turns.length)) scrollToOffset(entry, offset);
  else if (near && !isReturn) {
    isReturning = true;
    showAgain({ entry: near.split("-")[1], unfolded: turns, returning: "" });
  }
}

function comeBack() {
  const seen = hiddenAt;
  hiddenAt = undefined;
  const first = childrenOf(log).find((one) => {
    const end = Number(one.dataset.last ?? one.dataset.before ?? positionOf(one));
    return seen !== undefined && end > seen && one.matches(".entry:not([data-kind=user])");
  });
  if (!first) return;
  document.getElementById("new-line")?.remove();
  const line = fromTemplate("new-line");
  line.dataset.position = String(Math.ceil(positionOf(first)) - 0.9);
  const wasFollowing = isFollowing();
  upsert(log, line);
  if (wasFollowing && !log.querySelector(".question.open")) showNewLine();
}

log.addEventListener("input", saveForms);
addEventListener("pagehide", leave);
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) return comeBack();
  leave();
  hiddenAt ??= lastShown();
});
