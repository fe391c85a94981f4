// Desktop notifications. Every tab sees every event, so Web Locks settle which one speaks: a tab that shows
// the conversation, since a click can only raise the tab that spoke, or else one tab for all the rest.
import { onConnectionChange } from "./connection.js";
import { stopPush } from "./devices/push.js";
import { notifyThroughWorker } from "./devices/registration.js";
import { toast } from "./requests.js";
import { onArriving, onLeaving } from "./showing.js";
import { listedLinks, newsOf, onListChange, visit } from "./sidebar.js";

const WANTED = "tripod:notifications";
const ALL_THE_REST = "speaks-for-the-rest";
const speaksFor = (address) => `speaks-for:${address}`;
const looksAt = (address) => `looks-at:${address}`;

const toggle = document.getElementById("notify");
const held = new Set();
const shown = new Map();
const readNews = () => new Map(listedLinks().map((link) => [link.pathname, newsOf(link)]));
let known = readNews();

const isOn = () => Boolean(localStorage.getItem(WANTED)) && window.Notification?.permission === "granted";
const showToggle = () => toggle.setAttribute("aria-pressed", isOn());

/** Queues for a lock, and returns the way to give it up. */
function claim(name, mode = "exclusive") {
  const release = new AbortController();
  const keep = () => {
    if (release.signal.aborted) return null;
    held.add(name);
    return new Promise((resolve) => release.signal.addEventListener("abort", resolve));
  };
  navigator.locks?.request(name, { mode, signal: release.signal }, keep).catch(() => {});
  return () => {
    held.delete(name);
    release.abort();
  };
}

async function isMineToTell(address) {
  const taken = (await navigator.locks.query()).held.map(({ name }) => name);
  if (taken.includes(looksAt(address))) return false;
  return held.has(taken.includes(speaksFor(address)) ? speaksFor(address) : ALL_THE_REST);
}

async function tell(link) {
  const { pathname: address, dataset } = link;
  const endings = { failed: "has failed", interrupted: "was interrupted", incomplete: "did not finish its answer", stopped: "was stopped" };
  const news = dataset.state === "waiting" ? "needs your answer" : (endings[dataset.outcome] ?? "has finished");
  if (!(await isMineToTell(address)) || !known.get(address)) return;
  const mark = link.querySelector(".mark");
  const options = { body: `${mark.alt} ${news}.`, icon: mark.src, tag: address, renotify: true };
  const title = link.querySelector(".title").textContent;
  let notification;
  try {
    notification = new Notification(title, options);
  } catch {
    // Phones let only a service worker show one.
    return shown.set(address, await notifyThroughWorker(title, options));
  }
  notification.addEventListener("click", () => {
    focus();
    notification.close();
    visit(address);
  });
  shown.set(address, notification);
}

onListChange(() => {
  const before = known;
  known = readNews();
  for (const link of listedLinks()) {
    const news = known.get(link.pathname);
    if (news === (before.get(link.pathname) ?? "")) continue;
    shown.get(link.pathname)?.close();
    shown.delete(link.pathname);
    if (news && isOn()) tell(link);
  }
});

let stopLooking = null;
function lookAway() {
  stopLooking?.();
  stopLooking = null;
}

function noteLooking() {
  if (document.hidden || !document.hasFocus()) lookAway();
  else stopLooking ??= claim(looksAt(location.pathname), "shared");
}
onLeaving(lookAway);
onArriving(noteLooking);
for (const event of ["focus", "blur", "visibilitychange"]) addEventListener(event, noteLooking);

const giveUp = { rest: claim(ALL_THE_REST) };
onLeaving(() => giveUp.own());
onArriving(() => (giveUp.own = claim(speaksFor(location.pathname))));
onConnectionChange((state) => state === "outdated" && Object.values(giveUp).forEach((role) => role()));
// A click on one of these would no longer lead anywhere.
addEventListener("pagehide", () => shown.forEach((notification) => notification instanceof Notification && notification.close()));

toggle.addEventListener("click", async () => {
  if (isOn()) {
    localStorage.removeItem(WANTED);
    stopPush();
    toast("Desktop notifications are off.");
  } else if ((await window.Notification?.requestPermission()) === "granted") {
    localStorage.setItem(WANTED, "on");
    toast("Desktop notifications are on, for as long as a Tripod tab is open.");
  } else {
    toast("The browser does not allow notifications here. Allow them in its settings for this site.");
  }
  showToggle();
});
document.addEventListener("tripod:push-started", () => {
  localStorage.setItem(WANTED, "on");
  showToggle();
});
showToggle();
addEventListener("storage", ({ key }) => key === WANTED && showToggle());
