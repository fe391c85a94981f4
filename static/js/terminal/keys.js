// The few keys that the panel keeps from the shell, and those that a phone's keyboard lacks.
import { byId, closest, find } from "../shared/dom.js";
import { tellPage } from "./host.js";

const ARROWS = { ArrowUp: "A", ArrowDown: "B", ArrowRight: "C", ArrowLeft: "D" };
const controlKey = byId("control-key");

/** @type {Record<string, () => void>} A terminal cannot tell these from the same keys without Shift. */
const WITH_CONTROL_AND_SHIFT = {
  KeyC: () => document.execCommand("copy"),
  KeyL: () => byId("quote-output").click(),
  ArrowUp: () => find(document, "#tabs [aria-current]")?.focus(),
};

addEventListener(
  "keydown",
  (event) => {
    if (!event.ctrlKey || event.altKey || event.metaKey) return;
    const hides = event.code === "Backquote" && !event.shiftKey;
    const act = hides ? () => tellPage("hide") : event.shiftKey && WITH_CONTROL_AND_SHIFT[event.code];
    if (!act) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) act();
  },
  { capture: true },
);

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
