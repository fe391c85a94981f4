// A comment whose line is not on the page. It is still going to be sent, so it stays in sight.
import { byId, closest, find } from "../shared/dom.js";

/**
 * @param {string} subject
 * @param {HTMLTextAreaElement} box
 * @param {boolean} isOutdated Whether the line is known to have changed.
 */
export function strayComment(subject, box, isOutdated) {
  const template = /** @type {HTMLTemplateElement} */ (byId("stray-comment-template"));
  const card = /** @type {HTMLElement} */ (template.content.firstElementChild?.cloneNode(true));
  find(card, "pre")?.append(subject);
  find(card, isOutdated ? "[data-elsewhere]" : "[data-outdated]")?.remove();
  find(card, "button")?.addEventListener("click", () => {
    box.value = "";
    box.dispatchEvent(new Event("input", { bubbles: true }));
    find(byId("viewer"), "[role=tabpanel]:not([hidden]) .review")?.focus({ preventScroll: true });
    card.remove();
  });
  card.append(box);
  return card;
}

/**
 * A turn's diff is of the past, and the file may have been changed or put back since.
 * @param {HTMLElement} line
 * @param {string} [number] In the file as the turn left it.
 */
export function hasGone(line, number = "") {
  const gone = closest(line, "[data-outdated-lines]")?.dataset.outdatedLines;
  return gone === "all" || Boolean(number && gone?.split(" ").includes(number));
}
