// What the other modules here need to know of the transcript.
export const log = /** @type {HTMLElement} */ (document.getElementById("log"));
export const scroller = /** @type {HTMLElement} */ (document.getElementById("scroller"));

/** The turns that the page shows whole, although they could be folded. @type {Set<string>} */
export const unfolded = new Set();

/** @param {HTMLElement} element */
export const positionOf = (element) => Number(element.dataset.position);

/** @param {Element} list */
export const childrenOf = (list) => /** @type {HTMLElement[]} */ ([...list.children]);

/** @param {string} name */
export function fromTemplate(name) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById(`${name}-template`));
  return /** @type {HTMLElement} */ (document.importNode(template.content, true).firstElementChild);
}

/** The first that is at least partly in view. */
export function firstInView() {
  const { top } = scroller.getBoundingClientRect();
  return childrenOf(log).find((one) => one.matches(".entry") && one.getBoundingClientRect().bottom > top);
}

/**
 * Whether taking it out of the page would cost the user something.
 * @param {Element} entry
 */
export function isInUse(entry) {
  const busy = "[data-keep], [aria-busy], [data-status=running], .question.open, .thought.live";
  const selection = getSelection();
  const isSelected = Boolean(selection && !selection.isCollapsed && selection.containsNode(entry, true));
  return isSelected || entry.matches(busy) || entry.contains(document.activeElement) || Boolean(entry.querySelector(busy));
}
