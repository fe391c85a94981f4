// Follows the server from the revision that this page was drawn at.
//
// A browser gives one server six connections for all its tabs. So only the tabs that hold one of a few
// shared slots keep a stream open; the rest ask the same question now and then.
import { setConnection, showFault } from "./connection.js";
import { grow } from "./growth.js";
import { htmx } from "./requests.js";
import { keepPageFor, onArriving, onLeaving } from "./showing.js";

const SLOTS = ["stream-1", "stream-2", "stream-3", "stream-4"];
const RETRY_MS = { cut: 700, fault: 3000, left: 0 };
const POLL_MS = { visible: 400, hidden: 2500 };
// A stream speaks every five seconds. One through a dead tunnel, or from a suspended server, never ends.
const SILENCE_MS = 15_000;
const HEALTH_MS = 5000;
const CUTS_TO_REPORT = 3;

const page = document.body.dataset;
let revision;
// The sidebar stays when the conversation changes, so it may be further behind.
let listed = Infinity;
let wantsSlot;
let endPause = () => {};
let stopListening = () => {};
let source;
let cuts = 0;

const draw = async (text) => grow(text) || htmx.swap({ text, sourceElement: document.body, target: document.body, swap: "none" });

/** Resolves to how it ended: "answered", "cut", "fault", "left" or "outdated". */
function listen(extra, signal) {
  const query = new URLSearchParams({ since: revision, listed, conversation: page.conversation, project: page.project, setup: page.setup, ...extra });
  return new Promise((resolve) => {
    const events = (source = new EventSource(`/stream?${query}`));
    let silence;
    const finish = (ending) => {
      clearTimeout(silence);
      events.close();
      resolve(ending);
    };
    stopListening = finish;
    const heard = () => {
      clearTimeout(silence);
      silence = setTimeout(finish, SILENCE_MS, "cut");
    };
    const fail = (reason) => {
      showFault(reason);
      finish("fault");
    };
    const caughtUp = () => {
      heard();
      cuts = 0;
      showFault("");
    };
    heard();
    events.addEventListener("build", ({ data }) => (data === page.build ? setConnection("live") : finish("outdated")));
    events.addEventListener("message", ({ data, lastEventId }) => {
      const drawn = () => {
        revision = listed = lastEventId;
        caughtUp();
      };
      keepPageFor(draw(data).then(drawn, fail));
    });
    events.addEventListener("alive", caughtUp);
    events.addEventListener("done", () => {
      caughtUp();
      finish("answered");
    });
    events.addEventListener("fault", ({ data }) => fail(data));
    events.addEventListener("error", () => finish("cut"));
    signal?.addEventListener("abort", () => finish("answered"));
  });
}

/** Resolves to null when the slot is taken. */
async function listenInSlot(slot, options) {
  const robbed = new AbortController();
  try {
    return await navigator.locks.request(slot, options, (lock) => lock && listen({}, robbed.signal));
  } catch {
    robbed.abort();
    return "answered";
  }
}

async function follow() {
  const mayRob = wantsSlot;
  wantsSlot = false;
  for (const slot of navigator.locks ? SLOTS : []) {
    const ending = await listenInSlot(slot, { ifAvailable: true });
    if (ending) return ending;
  }
  if (!mayRob || !navigator.locks) return listen({ once: "" });
  return listenInSlot(SLOTS[Math.floor(Math.random() * SLOTS.length)], { steal: true });
}

async function explainCut() {
  const health = await fetch("/health", { signal: AbortSignal.timeout(HEALTH_MS) }).catch(() => null);
  cuts = health?.ok ? cuts + 1 : 0;
  if (!health?.ok) setConnection(health?.status === 401 ? "locked" : "lost");
  else if (cuts >= CUTS_TO_REPORT) showFault("Tripod answers, but its updates do not get through.");
}

const pause = (ms) => new Promise((resolve) => setTimeout((endPause = resolve), ms));

for (const event of ["focus", "pointerdown", "keydown"]) {
  addEventListener(event, () => {
    wantsSlot = source?.readyState === EventSource.CLOSED;
    if (wantsSlot && page.connection === "live" && document.getElementById("fault").hidden) endPause();
  });
}
// A page that comes back from the browser's back-forward cache has missed too much to patch up.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

onLeaving(() => {
  stopListening("left");
  endPause();
});
onArriving(() => {
  revision = page.revision;
  listed = Math.min(listed, revision);
  wantsSlot = !document.hidden;
});

export async function followServer() {
  while (true) {
    const ending = await follow();
    // Markup from another build may not fit this page's scripts and styles.
    if (ending === "outdated") return setConnection("outdated");
    if (ending === "cut") await explainCut();
    await pause(RETRY_MS[ending] ?? POLL_MS[document.visibilityState]);
  }
}
