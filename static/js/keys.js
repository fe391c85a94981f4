// Turns key presses into actions, and names the keys as this keyboard does.
//
// "Alt" is the modifier that browsers leave to pages. On macOS that is Control with Option, because Option
// alone types. "Mod" is Command there, and Ctrl elsewhere.
import { actions, isAvailable, perform } from "./actions.js";
import { onArriving } from "./showing.js";

const ON_MAC = /Mac|iPhone|iPad/.test(navigator.platform);
const MODIFIERS = ON_MAC ? { Alt: "ctrl alt", Mod: "meta", Ctrl: "ctrl" } : { Alt: "alt", Mod: "ctrl" };
const MAC_NAMES = { "Alt+Enter": "⌥Enter", "Alt+": "⌃⌥", "Mod+": "⌘", "Ctrl+": "⌃", "Shift+": "⇧" };
const NAMES = { ...(ON_MAC ? MAC_NAMES : { "Mod+": "Ctrl+" }), Escape: "Esc", Page: "Page " };

const bindings = actions.flatMap((action) =>
  [...action.querySelectorAll("[data-key]")].map(({ dataset }) => ({ chord: ON_MAC ? dataset.key : dataset.key.replace("Ctrl+", "Mod+"), action })),
);

export function nameKeys(root) {
  for (const key of root.querySelectorAll("kbd[data-key]")) {
    key.textContent = Object.entries(NAMES).reduce((name, [from, to]) => name.replace(from, to), key.dataset.key);
  }
}

function chordOf(event) {
  const held = ["ctrl", "alt", "meta"].filter((name) => event[`${name}Key`]).join(" ");
  if (!held) return event.shiftKey && event.key.length > 1 ? null : event.key;
  const modifier = Object.keys(MODIFIERS).find((name) => MODIFIERS[name] === held);
  if (!modifier || (!ON_MAC && event.getModifierState("AltGraph"))) return null;
  // A key that gives no Latin letter, as on a Cyrillic layout, goes by its place.
  const key = /^[ -~]$/.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "").replace("Slash", "/").replace("Comma", ",").replace("Period", ".");
  return event.shiftKey && /^[A-Z]$/.test(key) ? null : `${modifier}+${key}`;
}

/** Whether the key already means something where it was pressed. */
function isSpokenFor(chord, target) {
  if (chord.includes("+")) return false;
  const field = target.closest("input, textarea, select");
  if (chord.length === 1) return Boolean(field);
  if ((field && field.id !== "message") || document.querySelector(":popover-open")) return true;
  if (chord === "Escape") return false;
  // The browser pages through whatever has the focus, unless that is a box with nothing to scroll.
  return field ? field.scrollHeight > field.clientHeight : target !== document.body;
}

// On the window, so that every other listener has had its say.
addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || event.keyCode === 229 || !event.key) return;
  const chord = chordOf(event);
  const bound = bindings.filter((binding) => binding.chord === chord).map(({ action }) => action);
  if (!bound.length || isSpokenFor(chord, event.target)) return;
  const dialog = document.querySelector("dialog[open]");
  const action = bound.find(isAvailable);
  if (dialog && action?.dataset.deed !== "open") return;
  // With no message box, Ctrl+R is left to reload the page.
  if (action || chord.startsWith("Alt+")) event.preventDefault();
  // An Escape that is held down after closing something must not go on to stop the turn.
  if (action && (!event.repeat || chord.startsWith("Page"))) perform(action);
});

onArriving(() => nameKeys(document));

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches("[data-enter-sends]")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});
