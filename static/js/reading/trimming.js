// Keeps the page's size level: entries that are far from the view and from the end give way to gaps.
import { holdStill, isFollowing } from "../scrolling.js";
import { childrenOf, firstInView, isInUse, log, positionOf, scroller } from "./entries.js";
import { addGap, watchGaps } from "./gaps.js";

const MOST_FOLLOWING = 130;
const MOST_READING = 400;
const KEPT_AT_END = 60;
// More than the distance at which a gap is filled.
const SCREENS_KEPT = 1.5;

const entries = log.getElementsByClassName("entry");

/** @param {HTMLElement} list */
function spareRuns(list) {
  const view = scroller.getBoundingClientRect();
  const margin = Math.max(view.height * SCREENS_KEPT, 600);
  /** @type {HTMLElement[][]} */
  const runs = [[]];
  let fromEnd = 0;
  for (const child of childrenOf(list).reverse()) {
    const { top, bottom } = child.getBoundingClientRect();
    const isNear = bottom > view.top - margin && top < view.bottom + margin;
    if (isNear || fromEnd < KEPT_AT_END || child.id === "new-line" || isInUse(child)) runs.push([]);
    else runs.at(-1)?.unshift(child);
    fromEnd += 1 + child.getElementsByClassName("entry").length;
  }
  return runs.filter((run) => run.some((one) => one.matches(".entry")));
}

export function trim() {
  if (entries.length <= (isFollowing() ? MOST_FOLLOWING : MOST_READING)) return;
  const lists = [log, .../** @type {NodeListOf<HTMLElement>} */ (log.querySelectorAll(".tool > .children"))];
  const spare = lists.flatMap((list) => spareRuns(list).map((run) => ({ list, run })));
  const anchor = isFollowing() ? undefined : firstInView();
  const putBack = anchor && holdStill(anchor);
  for (const { list, run } of spare) {
    const after = Math.min(...run.map((one) => Number(one.dataset.after ?? Math.ceil(positionOf(one)) - 1)));
    const before = Math.max(...run.map((one) => Number(one.dataset.before ?? Math.ceil(positionOf(one)) + 1)));
    for (const one of run) one.remove();
    addGap(list, after, before);
  }
  putBack?.();
  watchGaps();
}
