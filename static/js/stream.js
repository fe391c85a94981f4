// Follows the server from the revision that this page was drawn at.
//
// A browser gives one server six connections for all its tabs. So only the tabs that hold one of a few
// shared slots keep a stream open; the rest ask the same question now and then.
import { htmx } from "./requests.js";

const SLOTS = ["stream-1", "stream-2", "stream-3", "stream-4"];
const RETRY_MS = 700;
const POLL_MS = { visible: 400, hidden: 2500 };

const page = document.body.dataset;
let { revision } = page;
let wantsSlot = !document.hidden;
let endPause = () => {};
let source;

/** Resolves to whether the server answered to the end. */
function listen(extra, signal) {
  const query = new URLSearchParams({ since: revision, conversation: page.conversation, project: page.project, ...extra });
  return new Promise((resolve) => {
    const events = (source = new EventSource(`/stream?${query}`));
    const finish = (reached) => {
      events.close();
      resolve(reached);
    };
    events.addEventListener("build", ({ data }) => {
      if (page.connection !== "live") page.connection = "live";
      document.body.toggleAttribute("data-outdated", data !== page.build);
    });
    events.addEventListener("message", ({ data, lastEventId }) => {
      revision = lastEventId;
      // Markup from another build may not fit this page's scripts and styles.
      if (!("outdated" in page)) htmx.swap({ text: data, sourceElement: document.body, target: document.body, swap: "none" });
    });
    events.addEventListener("done", () => finish(true));
    events.addEventListener("error", () => finish(false));
    signal?.addEventListener("abort", () => finish(true));
  });
}

/** Resolves to null when the slot is taken. */
async function listenInSlot(slot, options) {
  const robbed = new AbortController();
  try {
    return await navigator.locks.request(slot, options, (lock) => lock && listen({}, robbed.signal));
  } catch {
    robbed.abort();
    return true;
  }
}

async function follow() {
  const mayRob = wantsSlot;
  wantsSlot = false;
  for (const slot of navigator.locks ? SLOTS : []) {
    const reached = await listenInSlot(slot, { ifAvailable: true });
    if (reached !== null) return reached;
  }
  if (!mayRob || !navigator.locks) return listen({ once: "" });
  return listenInSlot(SLOTS[Math.floor(Math.random() * SLOTS.length)], { steal: true });
}

async function explainLoss() {
  const health = await fetch("/health").catch(() => null);
  if (!health?.ok) page.connection = health?.status === 401 ? "locked" : "lost";
}

const pause = (ms) => new Promise((resolve) => setTimeout((endPause = resolve), ms));

for (const event of ["focus", "pointerdown", "keydown"]) {
  addEventListener(event, () => {
    wantsSlot = source?.readyState === EventSource.CLOSED;
    if (wantsSlot && page.connection === "live") endPause();
  });
}
// A page that comes back from the browser's back-forward cache has missed too much to patch up.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

export async function followServer() {
  while (true) {
    const reached = await follow();
    if (!reached) await explainLoss();
    await pause(reached ? POLL_MS[document.visibilityState] : RETRY_MS);
  }
}
