// The keys that a phone's keyboard lacks.
import { byId, closest } from "../shared/dom.js";

const ARROWS = { ArrowUp: "A", ArrowDown: "B", ArrowRight: "C", ArrowLeft: "D" };
const controlKey = byId("control-key");

function takeControlKey() {
  const isHeld = controlKey.ariaPressed === "true";
  if (isHeld) controlKey.ariaPressed = "false";
  return isHeld;
}

/**
 * What was typed, with the on-screen Ctrl if that is down.
 * @param {string} typed
 */
export function withControlKey(typed) {
  return /^[ @-_a-z]$/.test(typed) && takeControlKey() ? String.fromCharCode(typed.charCodeAt(0) & 31) : typed;
}

/** @param {() => import("./xterm.js").Xterm | undefined} current */
export function offerTouchKeys(current) {
  const keys = byId("touch-keys");
  // The focus stays in the terminal, and so the keyboard stays up.
  keys.addEventListener("mousedown", (event) => event.preventDefault());
  keys.addEventListener("click", ({ target }) => {
    const [button, xterm] = [closest(target, "button"), current()];
    if (!button || !xterm) return;
    const { key } = button.dataset;
    const arrow = ARROWS[/** @type {keyof typeof ARROWS} */ (key)];
    if (!key) button.ariaPressed = String(button.ariaPressed !== "true");
    else if (!arrow) xterm.input(key === "Tab" ? "\t" : "\x1b");
    else xterm.input(`\x1b${takeControlKey() ? "[1;5" : xterm.modes.applicationCursorKeysMode ? "O" : "["}${arrow}`);
    xterm.focus();
  });
}
