// A finished turn of many calls is one line. Its steps are in the page only while it is unfolded.
import { holdStill, isFollowing } from "../scrolling.js";
import { childrenOf, firstInView, isInUse, log, positionOf, scroller, unfolded } from "./entries.js";
import { addGap, watchGaps } from "./gaps.js";

/** The folds whose state has been acted on, each with whether it is open. @type {WeakMap<Element, boolean>} */
const known = new WeakMap();

/** @param {HTMLElement} fold */
const detailsOf = (fold) => /** @type {HTMLDetailsElement} */ (fold.firstElementChild);

/** @param {HTMLElement} fold */
function stepsOf(fold) {
  const [first, last] = [Number(fold.dataset.first), Number(fold.dataset.last)];
  // Gaps stay, since one may stand for a message or a question.
  const steps = childrenOf(log).filter((one) => one.matches("[data-step]") && one.id !== fold.dataset.answer);
  return steps.filter((one) => positionOf(one) >= first && positionOf(one) <= last);
}

/** @param {HTMLElement} fold */
function isBeingRead(fold) {
  const steps = stepsOf(fold);
  if (steps.some(isInUse)) return true;
  if (document.hidden) return false;
  const view = scroller.getBoundingClientRect();
  const shown = steps.filter((one) => {
    const { top, bottom } = one.getBoundingClientRect();
    return bottom > view.top && top < view.bottom;
  });
  // At the end of the transcript, the reader is at the answer.
  return isFollowing() ? shown.some((one) => one.querySelector("details[open]")) : shown.length > 0;
}

/**
 * @param {HTMLElement} fold
 * @param {boolean} isOpen
 */
function note(fold, isOpen) {
  known.set(fold, isOpen);
  detailsOf(fold).open = isOpen;
  unfolded[isOpen ? "add" : "delete"](String(fold.dataset.turn));
}

/** @param {HTMLElement} fold */
function removeSteps(fold) {
  const steps = stepsOf(fold);
  if (!steps.length) return;
  const anchor = isFollowing() ? undefined : firstInView();
  const putBack = anchor && holdStill(steps.includes(anchor) ? fold : anchor);
  for (const step of steps) step.remove();
  putBack?.();
}

/** For after each redraw: a turn may have ended, and a late change may have brought back a step. */
export function settleFolds() {
  for (const fold of /** @type {NodeListOf<HTMLElement>} */ (log.querySelectorAll(".fold"))) {
    if (!known.has(fold)) {
      const isNew = "live" in fold.dataset && !unfolded.has(String(fold.dataset.turn));
      note(fold, isNew ? isBeingRead(fold) : detailsOf(fold).open);
    }
    if (!known.get(fold)) removeSteps(fold);
  }
}

log.addEventListener(
  "toggle",
  ({ target }) => {
    const fold = /** @type {Element} */ (target).parentElement;
    if (!fold?.matches(".fold") || !known.has(fold) || known.get(fold) === detailsOf(fold).open) return;
    note(fold, detailsOf(fold).open);
    if (known.get(fold)) addGap(log, Number(fold.dataset.first) - 1, Number(fold.dataset.last) + 1).classList.add("downwards");
    else removeSteps(fold);
    watchGaps();
  },
  { capture: true },
);
