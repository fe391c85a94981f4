// The few keys that the panel keeps from the shell.
import { byId, find } from "../shared/dom.js";
import { tellPage } from "./host.js";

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
