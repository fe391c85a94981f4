// The push controls of "Phone and push notifications", and the banner on a device that has yet to be paired.
import { all, byId, closest, find, messageOf } from "../shared/dom.js";
import { closeSidebar } from "../sidebar.js";
import { isPushOn, obstacle, startPush, stopPush, testPush } from "./push.js";

/** @type {Record<string, () => Promise<void>>} */
const ACTIONS = { start: startPush, stop: stopPush, test: testPush };

/** @param {string} [said] */
async function showState(said) {
  const isOn = await isPushOn().catch(() => false);
  const [dialog, status] = [find(document, "#devices"), find(document, "#push-status")];
  if (!dialog || !status) return;
  const focused = closest(document.activeElement, "[data-push]");
  for (const button of all(dialog, "[data-push]")) button.hidden = Boolean(obstacle()) || (button.dataset.push === "start") === isOn;
  status.textContent = said || obstacle() || (isOn ? "They are on." : "They are off.");
  if (focused?.hidden) find(dialog, "[data-push]:not([hidden])")?.focus();
}

document.addEventListener("click", async ({ target }) => {
  if (closest(target, "#open-devices")) closeSidebar();
  const button = closest(target, "[data-push]");
  if (!button || button.ariaBusy) return;
  const { push: action = "" } = button.dataset;
  button.ariaBusy = "true";
  await showState(await ACTIONS[action]().then(() => (action === "test" ? "The push service has taken it." : ""), messageOf));
  button.ariaBusy = null;
});

document.addEventListener("tripod:acted", () => find(document, "#devices") && showState());

// Safari gives an installed app the cookie, but not the storage that has the write key.
function showPairing() {
  byId("unpaired").hidden = Boolean(localStorage.getItem("tripod:key"));
}
showPairing();
for (const event of ["hashchange", "storage"]) addEventListener(event, showPairing);
