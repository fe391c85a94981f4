// Adds text to the message that is being written.
import { byId } from "./dom.js";

/**
 * As a paragraph of its own, with the cursor after it.
 * @param {string} text
 */
export function addToMessage(text) {
  const box = /** @type {HTMLTextAreaElement} */ (byId("message"));
  box.value = `${[box.value.trimEnd(), text].filter(Boolean).join("\n\n")}\n\n`;
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
  box.scrollTop = box.scrollHeight;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}
