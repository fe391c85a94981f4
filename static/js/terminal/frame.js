// Shows and hides the frame that holds the terminal panel. The panel's own script runs inside it.
// The two talk through events on the region around the frame.
import { post, toast } from "../requests.js";
import { byId, closest, find, messageOf } from "../shared/dom.js";
import { addToMessage } from "../shared/message_box.js";
import { here, onArriving, onLeaving } from "../showing.js";
import { recall, remember } from "../storage.js";
import { showBeside } from "../viewer.js";
import { THIS_MACHINE, throughTripod } from "./servers.js";

const FOCUSED = "tripod:terminal-focused";
const isNarrow = () => matchMedia("(width <= 760px)").matches;

const region = byId("terminal");
// Takes the keys until the panel has loaded, and is hidden from then on.
const typedAhead = /** @type {HTMLTextAreaElement} */ (byId("typed-ahead"));
/** @type {HTMLIFrameElement | undefined} */
let frame;

/**
 * @param {string} name
 * @param {(detail: string) => void} listener
 */
const on = (name, listener) => region.addEventListener(`terminal:${name}`, (event) => listener(/** @type {CustomEvent} */ (event).detail));

on("hide", hide);
on("ended", (why) => {
  remove();
  remember("terminal-open", "");
  if (document.activeElement === document.body && !isNarrow()) byId("message").focus();
  if (why) toast(why);
});
on("quote", (text) => {
  if (region.matches(".filling")) hide();
  addToMessage(text);
});
on("file", (query) => {
  if (region.matches(".filling")) hide();
  showBeside("file", query, frame ?? region);
});
typedAhead.addEventListener("keydown", (event) => {
  event.stopPropagation();
  // A text box drops these two, and an editor would then take the next commands for text.
  if (event.key === "Escape") typedAhead.value += "\x1b";
  if (event.key === "c" && event.ctrlKey) typedAhead.value += "\x03";
});
// Pasted lines would run as they were handed on.
typedAhead.addEventListener("paste", (event) => {
  event.preventDefault();
  event.stopPropagation();
});

function create() {
  region.classList.toggle("filling", isNarrow() || Boolean(recall("terminal-fills")));
  return region.appendChild(Object.assign(document.createElement("iframe"), { title: "Terminal panel", src: `${here()}/terminal` }));
}

function remove() {
  frame?.remove();
  frame = undefined;
  region.hidden = true;
  delete region.dataset.tab;
  Object.assign(typedAhead, { value: "", hidden: false });
}

function hide() {
  region.hidden = true;
  remember("terminal-open", "");
  if (!matchMedia("(pointer: coarse)").matches) byId("message").focus();
}

/** @param {boolean} takesFocus */
function reveal(takesFocus) {
  frame ??= create();
  region.hidden = false;
  region.toggleAttribute("data-takes-focus", takesFocus);
  if (takesFocus) (typedAhead.hidden ? frame : typedAhead).focus();
}

/**
 * @param {string} action
 * @param {Record<string, string>} fields
 */
async function show(action, fields = {}, takesFocus = true) {
  const [address, wasShown] = [here(), !region.hidden];
  // At once, so that what is typed meanwhile is not sent to the agent.
  if (takesFocus && (action === "open" || action === "find")) reveal(true);
  let tab = "";
  try {
    tab = await (await post(`${address}/terminal/${action}`, { tab: recall("terminal-tab"), ...fields })).text();
  } catch (error) {
    if (takesFocus) toast(messageOf(error));
  }
  if (address !== here()) return;
  if (!tab) return wasShown || remove();
  remember("terminal-tab", tab);
  remember("terminal-open", "yes");
  reveal(takesFocus);
  region.dataset.tab = tab;
  region.dispatchEvent(new Event("terminal:show"));
}

/** @param {HTMLElement} button */
function commandsBeside(button) {
  const text = find(button.closest("[data-copyable]") ?? button, "[data-copy-source]")?.textContent ?? "";
  // A block that shows a prompt has the commands' output too.
  const typed = text.startsWith("$ ") && text.match(/^\$ (?:.*\\\n)*.*/gm);
  return typed ? typed.map((line) => line.slice(2)).join("\n") : text;
}

document.addEventListener("click", ({ target, detail }) => {
  const button = closest(target, "[data-terminal]");
  const { terminal: action, tab } = button?.dataset ?? {};
  if (!button || !action) return;
  // A key that is pressed outside an open terminal goes to it. A click on the button hides it.
  if (action === "toggle") return !region.hidden && detail ? hide() : show("open");
  show(action, action === "paste" ? { text: commandsBeside(button) } : tab ? { tab } : {});
});

/**
 * An answer may link to a server that would be sent Tripod's cookie, or that is inside the sandbox.
 * @param {Event} event
 */
function reroute({ target }) {
  const link = closest(target, "#log a[href^='http' i]");
  if (!(link instanceof HTMLAnchorElement) || link.host === location.host) return;
  const isConfined = THIS_MACHINE.test(link.hostname) && Boolean(find(document, `.port[href$="/${link.port}?confined"]`));
  if (isConfined || link.hostname === location.hostname) link.href = throughTripod(new URL(link.href), isConfined);
}
for (const name of ["click", "auxclick", "contextmenu"]) document.addEventListener(name, reroute);

onLeaving(remove);
onArriving(() => {
  const hadFocus = sessionStorage.getItem(FOCUSED) === here();
  sessionStorage.removeItem(FOCUSED);
  if (recall("terminal-open") && (hadFocus || !isNarrow())) show("find", {}, hadFocus);
});
// After a reload, keys that are meant for an editor must not go to the agent.
addEventListener("pagehide", () => region.contains(document.activeElement) && sessionStorage.setItem(FOCUSED, here()));
