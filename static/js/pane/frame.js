// The pane beside the transcript: whether it is open and at which tab, for each conversation.
//
// A tab that is not selected keeps its markup, and so all that was typed, folded or scrolled in it.
import { all, byId, find } from "../shared/dom.js";
import { onArriving, onLeaving } from "../showing.js";
import { recallObject, remember } from "../storage.js";

/** @typedef {"changes" | "files" | "other"} Tab */
/** @typedef {{route: string, query: string}} Other What the third tab holds: a review, or the notes. */
/** @typedef {{tab?: Tab, scope?: string, other?: Other}} State Without a tab, the pane is closed. */

/** @type {Tab[]} */
const TABS = ["changes", "files", "other"];
/** @type {Record<string, string>} */
const OTHER_NAMES = { review: "Review", notes: "Notes" };

const viewer = byId("viewer");
const scroller = byId("scroller");

/** @type {State} */
let state = {};
/** @type {HTMLElement | null} */
let opener = null;
let claims = 0;

export const paneState = () => state;

/** @param {Tab} tab */
export const panelOf = (tab) => byId(`panel-${tab}`);

/** @param {State} change */
export function keep(change) {
  state = { ...state, ...change };
  remember("pane", state.tab || state.scope ? JSON.stringify(state) : "");
}

/** Gives a function that tells whether nothing else has been asked of the pane since. */
export function latestClaim() {
  const mine = claims;
  return () => mine === claims;
}

/** Whatever was on its way to the pane is no longer wanted. */
export function claim() {
  claims += 1;
  return latestClaim();
}

function draw() {
  viewer.hidden = !state.tab;
  byId("tab-other").textContent = OTHER_NAMES[state.other?.route ?? ""] ?? "";
  for (const tab of TABS) {
    const isSelected = tab === state.tab;
    Object.assign(byId(`tab-${tab}`), { ariaSelected: String(isSelected), tabIndex: isSelected ? 0 : -1 });
    panelOf(tab).hidden = !isSelected;
  }
}

/** @param {HTMLElement} element */
function isInView(element) {
  const [box, view] = [element, scroller].map((one) => one.getBoundingClientRect());
  return box.height > 0 && box.bottom > view.top && box.top < view.bottom;
}

// The transcript changes width, so its text wraps anew and would slide away.
function drawInPlace() {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight <= 1;
  const landmarks = atEnd ? [] : [opener, ...all(scroller, ".prose > *, summary, .bubble")];
  const anchor = landmarks.find((one) => one && scroller.contains(one) && isInView(one));
  const before = anchor?.getBoundingClientRect().top ?? 0;
  draw();
  if (anchor) scroller.scrollTop += anchor.getBoundingClientRect().top - before;
}

/**
 * @param {Tab} tab
 * @param {HTMLElement | null} [from] It gets the focus back when the pane closes.
 */
export function select(tab, from) {
  if (from && !viewer.contains(from)) opener = from;
  keep({ tab });
  drawInPlace();
}

/** @param {ParentNode} part */
export const focusIn = (part) => find(part, "[tabindex]")?.focus({ preventScroll: true });

function empty() {
  claim();
  for (const tab of TABS) panelOf(tab).replaceChildren();
}

export function close() {
  const hadFocus = viewer.contains(document.activeElement) || document.activeElement === document.body;
  keep({ tab: undefined, other: undefined });
  drawInPlace();
  empty();
  if (hadFocus) (opener?.checkVisibility() ? opener : byId("message")).focus({ preventScroll: true });
}

/** On a narrow screen, the pane takes the place of the conversation. */
export const isCovering = () => !viewer.hidden && getComputedStyle(viewer).position === "fixed";

onLeaving(empty);
// At once, so that the transcript is laid out and scrolled at its final width.
onArriving(() => {
  state = recallObject("pane");
  opener = null;
  draw();
});
