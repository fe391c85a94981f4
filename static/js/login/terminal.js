// The one terminal of a login, in a frame of its dialog.
import { byId } from "../shared/dom.js";
import { Screen } from "../terminal/screen.js";
import { offerTouchKeys } from "../terminal/touch_keys.js";
import { darkMode, theme } from "../terminal/xterm.js";

/**
 * @param {string} address
 * @param {boolean} isLabelled Whether the output may have shown other words in its place.
 */
function openLink(address, isLabelled) {
  const url = new URL(address);
  if (/^https?:$/.test(url.protocol) && (!isLabelled || confirm(`Open ${url}?`))) open(url, "_blank", "noopener,noreferrer");
}

/** @type {Screen} */
const screen = new Screen(`/logins/${document.body.dataset.attempt}/socket`, {
  openLink,
  changed: () => (byId("lost").hidden = screen.isConnected),
  ended: () => {},
});
screen.xterm.focus();
offerTouchKeys(() => screen.xterm);
darkMode.addEventListener("change", () => (screen.xterm.options.theme = theme()));

addEventListener(
  "keydown",
  (event) => {
    if (!(event.ctrlKey && event.shiftKey && (event.code === "KeyC" || event.code === "ArrowUp"))) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.code === "KeyC") document.execCommand("copy");
    else parent.document.getElementById("login-close")?.focus();
  },
  { capture: true },
);
