// The panel's side of its frame: telling the page around it, and its own height.
import { byId } from "../shared/dom.js";
import { remember } from "../storage.js";

const HEIGHT = "tripod:terminal-height";
const STEP_PERCENT = 5;

export const region = /** @type {HTMLElement} */ (window.frameElement?.parentElement);
if (!region) location.replace(`/c/${document.body.dataset.conversation}`);

/**
 * @param {string} name
 * @param {string} detail
 */
export const tellPage = (name, detail = "") => region.dispatchEvent(new CustomEvent(`terminal:${name}`, { detail }));

/** What was typed while the panel loaded. */
export function takeTypedAhead() {
  const box = /** @type {HTMLTextAreaElement} */ (region.querySelector("#typed-ahead"));
  const typed = box.value.replaceAll("\n", "\r");
  Object.assign(box, { value: "", hidden: true });
  return typed;
}

const [edge, fill] = [byId("edge"), byId("fill")];
const room = () => /** @type {HTMLElement} */ (region.parentElement).getBoundingClientRect();

/** @param {number} percent */
function setHeight(percent) {
  const height = String(Math.round(Math.min(Math.max(percent, 10), 90)));
  region.style.height = `${height}%`;
  edge.setAttribute("aria-valuenow", height);
  localStorage.setItem(HEIGHT, height);
}
setHeight(Number(localStorage.getItem(HEIGHT)) || 40);

edge.addEventListener("pointerdown", (event) => {
  event.preventDefault();
  edge.setPointerCapture(event.pointerId);
});
edge.addEventListener("pointermove", ({ pointerId, clientY }) => {
  if (!edge.hasPointerCapture(pointerId)) return;
  setHeight((100 * (room().bottom - region.getBoundingClientRect().top - clientY)) / room().height);
});
edge.addEventListener("keydown", ({ key }) => {
  const direction = { ArrowUp: 1, ArrowDown: -1 }[key];
  if (direction) setHeight(Number(edge.getAttribute("aria-valuenow")) + direction * STEP_PERCENT);
});

fill.ariaPressed = String(region.matches(".filling"));
fill.addEventListener("click", () => {
  const fills = region.classList.toggle("filling");
  fill.ariaPressed = String(fills);
  remember("terminal-fills", fills ? "yes" : "");
});
byId("hide").addEventListener("click", () => tellPage("hide"));
