// How this page stands with the server: "live", "lost", "locked" or "outdated". Controls work only when live.
import { htmx, toast } from "./requests.js";

const ACTING = ":is([hx-post], #send, #hold, #attach, #compact, [data-messages])";
const CONTROLS = `:is(button, select):is(${ACTING}, ${ACTING} *):enabled`;

const page = document.body.dataset;
const listeners = [];
let frozen = null;

export const onConnectionChange = (listener) => listeners.push(listener);

function freeze() {
  frozen = { controls: document.querySelectorAll(CONTROLS), focused: document.activeElement };
  for (const control of frozen.controls) control.disabled = true;
}

function thaw() {
  for (const control of frozen.controls) control.disabled = false;
  if (document.activeElement === document.body) frozen.focused.focus({ preventScroll: true });
  frozen = null;
  // What failed to load on scrolling has used up its trigger.
  for (const loader of document.querySelectorAll("[hx-trigger^=intersect]")) htmx.process(loader, true);
}

export function setConnection(state) {
  if (page.connection === state) return;
  page.connection = state;
  if (state !== "live" && !frozen) freeze();
  if (state === "live" && frozen) thaw();
  for (const listener of listeners) listener(state);
}

/** Says why the page is falling behind a server that does answer. An empty reason takes that back. */
export function showFault(reason) {
  const banner = document.getElementById("fault");
  if (banner.hidden && !reason) return;
  banner.hidden = !reason;
  banner.querySelector("samp").textContent = reason;
}

function holdMessage(event) {
  const sends = event.target.id === "message" && event.key === "Enter" && !event.shiftKey;
  if (!frozen || !sends || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  toast("Not sent. Your message stays in the box.");
}
addEventListener("keydown", holdMessage, { capture: true });
