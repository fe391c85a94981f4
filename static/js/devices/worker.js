// The service worker: shows push messages, and opens the conversation on a tap. It handles no request, so
// it caches nothing and never delays a page.

// TypeScript cannot load a worker's types beside a page's.
const worker = /** @type {any} */ (self);
const SAME_NEWS_MS = 15_000;

/** @param {{title: string, body: string, address: string}} message */
async function show({ title, body, address }) {
  // A notification that replaces another makes no sound, which is right only if a tab has just said the same.
  for (const old of await worker.registration.getNotifications({ tag: address })) {
    if (old.body !== body || !(Date.now() - old.timestamp < SAME_NEWS_MS)) old.close();
  }
  const pictures = { icon: "/public/marks/tripod-192.png", badge: "/public/marks/tripod-badge.png" };
  await worker.registration.showNotification(title, { body, tag: address, ...pictures });
}

/** @param {string} address */
async function bringUp(address) {
  /** @type {{url: string, focus: () => Promise<unknown>, navigate: (address: string) => Promise<unknown>}[]} */
  const windows = await worker.clients.matchAll({ type: "window" });
  const showing = windows.find(({ url }) => address === "/" || new URL(url).pathname === address);
  try {
    await (showing ?? windows[0]).focus();
    if (!showing) await windows[0].navigate(address);
  } catch {
    await worker.clients.openWindow(address);
  }
}

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("activate", (/** @type {any} */ event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener("push", (/** @type {any} */ event) => event.waitUntil(show(event.data.json())));
worker.addEventListener("notificationclick", (/** @type {any} */ event) => {
  event.notification.close();
  event.waitUntil(bringUp(event.notification.tag));
});
