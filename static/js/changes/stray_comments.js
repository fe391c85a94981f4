// A comment whose line is not on the page. It is still going to be sent, so it stays in sight.
import { byId, find } from "../shared/dom.js";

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
    find(byId("viewer"), ".review")?.focus({ preventScroll: true });
    card.remove();
  });
  card.append(box);
  return card;
}
