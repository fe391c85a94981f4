// The service worker is registered only once a notification needs it.

export async function readyWorker() {
  await navigator.serviceWorker.register("/worker.js");
  return navigator.serviceWorker.ready;
}

export const existingWorker = async () => navigator.serviceWorker?.getRegistration().catch(() => undefined);

/** @param {string} tag */
export async function closeNotifications(tag) {
  for (const notification of (await (await existingWorker())?.getNotifications?.({ tag })) ?? []) notification.close();
}

/**
 * @param {string} title
 * @param {NotificationOptions & {tag: string}} options
 */
export async function notifyThroughWorker(title, options) {
  await (await readyWorker()).showNotification(title, options);
  return { close: () => closeNotifications(options.tag) };
}
