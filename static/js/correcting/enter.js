// What Enter does in a box of text.

const touchOnly = matchMedia("(hover: none) and (pointer: coarse)");

/**
 * A phone's keyboard has no Shift+Enter, so there Enter breaks the line and a button sends.
 * @param {KeyboardEvent} event
 */
export function submitsText(event) {
  // Safari ends the composition before this event, which then differs only in its keyCode.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return false;
  return !touchOnly.matches || event.ctrlKey || event.metaKey || event.altKey;
}
