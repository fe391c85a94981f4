// A gap stands for entries that the page does not have, and is filled as the reader comes near.
import { onConnectionChange } from "../connection.js";
import { fragment } from "../fragments.js";
import { htmx } from "../requests.js";
import { holdStill, isFollowing, scrollToOffset } from "../scrolling.js";
import { here, keepPageFor } from "../showing.js";
import { upsert } from "../upsert.js";
import { fromTemplate, log, scroller, unfolded } from "./entries.js";

const watcher = new IntersectionObserver(
  (seen) => {
    const near = seen.find((one) => one.isIntersecting && one.target.isConnected);
    if (near) fill(/** @type {HTMLElement} */ (near.target));
  },
  { root: scroller, rootMargin: "300px" },
);
let filling = false;
let made = 0;

export function watchGaps() {
  watcher.disconnect();
  for (const gap of log.querySelectorAll(".missing")) watcher.observe(gap);
}

/**
 * @param {HTMLElement} list
 * @param {number} after
 * @param {number} before
 */
export function addGap(list, after, before) {
  const gap = Object.assign(fromTemplate("gap"), { id: `gap-${++made}` });
  Object.assign(gap.dataset, { position: after + 0.5, after, before }, list !== log && { into: list.id });
  upsert(list, gap);
  return gap;
}

/** @param {HTMLElement} gap */
function isReadingBelow(gap) {
  const { top, height } = scroller.getBoundingClientRect();
  // An unfolded turn is read from its beginning.
  return !gap.matches(".downwards") && gap.getBoundingClientRect().top < top + height / 2;
}

/**
 * Returns what puts it back in its place, even if the page follows the end.
 * @param {Element} anchor
 */
function pin(anchor) {
  const offset = anchor.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
  return () => scrollToOffset(anchor, offset);
}

/** @param {HTMLElement} gap */
async function fill(gap) {
  if (filling) return;
  filling = true;
  const { after, before, into } = gap.dataset;
  const upwards = isReadingBelow(gap);
  const query = {
    ...{ id: gap.id, after, before, unfolded: [...unfolded] },
    ...(into && { parent: into.split("-")[1] }),
    ...(upwards && { upwards: "" }),
  };
  const text = await keepPageFor(fragment(`${here()}/entries/between`, query)).catch(() => null);
  // It may have been folded away, or joined with another.
  if (text && gap.isConnected) {
    const anchor = upwards ? gap.nextElementSibling : gap.previousElementSibling;
    const putBack = anchor && (gap.matches(".downwards") ? pin(anchor) : !isFollowing() && holdStill(anchor));
    await htmx.swap({ text, sourceElement: document.body, target: document.body, swap: "none" });
    if (putBack && anchor.isConnected) putBack();
  }
  filling = false;
  if (text) watchGaps();
}

onConnectionChange(watchGaps);
document.addEventListener("htmx:config:request", (event) => {
  const { request } = /** @type {CustomEvent} */ (event).detail.ctx;
  if (/** @type {Element} */ (event.target).id === "older" && unfolded.size) request.action += `&unfolded=${[...unfolded]}`;
});
