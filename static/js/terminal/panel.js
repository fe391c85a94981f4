// The panel's tabs and buttons.
import { post, toast } from "../requests.js";
import { byId, closest, find, messageOf, parse } from "../shared/dom.js";
import { here } from "../showing.js";
import { remember } from "../storage.js";
import { region, takeTypedAhead, tellPage } from "./host.js";
import "./keys.js";
import { linkPaths, openLink } from "./links.js";
import { Screen } from "./screen.js";
import { offerTouchKeys } from "./touch_keys.js";
import { darkMode, theme } from "./xterm.js";

const bar = byId("bar");
/** @type {Map<string, Screen>} */
const screens = new Map();
/** @type {Screen | undefined} */
let current;
let shownBar = "";

function draw() {
  byId("lost").hidden = current?.isConnected ?? true;
  byId("quote-output").hidden = !current?.xterm.hasSelection();
  if (!current?.bar || current.bar === shownBar) return;
  const focused = closest(document.activeElement, "#bar [id]")?.id;
  shownBar = current.bar;
  bar.replaceChildren(parse(shownBar));
  find(bar, "[aria-current]")?.parentElement?.scrollIntoView({ inline: "nearest", block: "nearest" });
  if (focused) (document.getElementById(focused) ?? current.xterm).focus();
}

/** @param {string} tab */
function newScreen(tab) {
  const screen = new Screen(`${here()}/terminal/${tab}/socket`, { openLink, changed: draw, ended: (wasLost) => forget(tab, wasLost) });
  linkPaths(screen.xterm);
  return screen;
}

/**
 * @param {string} tab
 * @param {boolean} takesFocus
 */
function select(tab, takesFocus = true) {
  for (const [id, screen] of screens) screen.element.hidden = id !== tab;
  current = screens.get(tab) ?? newScreen(tab);
  screens.set(tab, current);
  remember("terminal-tab", tab);
  draw();
  if (takesFocus) current.xterm.focus();
}

/**
 * @param {string} tab
 * @param {boolean} wasLost
 */
async function forget(tab, wasLost) {
  const [screen, hadFocus] = [screens.get(tab), document.hasFocus()];
  screens.delete(tab);
  screen?.dispose();
  if (screen !== current) return;
  current = undefined;
  const next = await ask("find", { tab: [...screens.keys()].at(-1) ?? "" });
  if (next) select(next, hadFocus);
  else if (!current) tellPage("ended", wasLost ? "The terminal ended while the connection was lost." : "");
}

/**
 * @param {string} action
 * @param {Record<string, string>} fields
 */
const ask = (action, fields = {}) =>
  post(`${here()}/terminal/${action}`, fields).then(
    (/** @type {Response} */ response) => response.text(),
    (/** @type {unknown} */ error) => toast(messageOf(error)) ?? "",
  );

bar.addEventListener("click", async ({ target }) => {
  const { tab, action, restart, stops, closes } = closest(target, "button")?.dataset ?? {};
  const shown = tab ?? (action && (await ask(action, restart === undefined ? {} : { restart })));
  if (shown) select(shown);
  if (stops) await ask(`${stops}/stop`);
  const question = closes && (await ask(`${closes}/close`));
  if (question && confirm(question)) await ask(`${closes}/close`, { force: "" });
});

byId("quote-output").addEventListener("click", () => {
  const text = /** @type {string} */ (current?.xterm.getSelection() ?? "").replace(/^\s*\n/, "").trimEnd();
  if (!text) return;
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  current?.xterm.clearSelection();
  tellPage("quote", `${fence}\n${text}\n${fence}`);
});

darkMode.addEventListener("change", () => {
  for (const { xterm } of screens.values()) xterm.options.theme = theme();
});
document.addEventListener("visibilitychange", () => current?.use());
byId("fill").addEventListener("click", () => current?.xterm.focus());
// The page gives the focus to the frame, as it does when the viewer closes.
addEventListener("focus", () => document.activeElement === document.body && current?.xterm.focus());
offerTouchKeys(() => current?.xterm);

function follow() {
  if (!region.dataset.tab) return;
  select(region.dataset.tab, "takesFocus" in region.dataset && region.contains(region.ownerDocument.activeElement));
  const typed = takeTypedAhead();
  if (typed) current?.xterm.input(typed);
}
region.addEventListener("terminal:show", follow);
// The region outlasts this frame.
addEventListener("pagehide", () => region.removeEventListener("terminal:show", follow));
follow();
