// This browser's subscription to push messages. A failure's message is fit to show.
import { post, tell } from "../requests.js";
import { messageOf } from "../shared/dom.js";
import { existingWorker, readyWorker } from "./registration.js";

const subscription = async () => (await existingWorker())?.pushManager?.getSubscription();

/** Why this browser cannot have them, or nothing. */
export function obstacle() {
  if (!isSecureContext) return "They need an https address.";
  if ("PushManager" in window && "Notification" in window && navigator.serviceWorker) return "";
  return "This browser has none. On an iPhone or iPad, add Tripod to the Home Screen and open it from there.";
}

export async function isPushOn() {
  const endpoint = (await subscription())?.endpoint;
  return Boolean(endpoint && (await (await post("/push/status", { endpoint })).json()).subscribed);
}

export async function startPush() {
  // First, since Safari asks only straight after a tap.
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("The browser does not allow notifications here. Allow them in its settings for this site.");
  }
  const applicationServerKey = await (await post("/push/key")).text();
  // One that is left over may be for another key.
  await stopPush();
  const { pushManager } = await readyWorker();
  const made = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey }).catch((error) => {
    throw new Error(`The browser could not subscribe. ${messageOf(error)}`);
  });
  await post("/push/subscribe", { endpoint: made.endpoint, ...made.toJSON().keys });
  document.dispatchEvent(new Event("tripod:push-started"));
}

export async function stopPush() {
  const current = await subscription();
  // Either is enough: the push service tells Tripod of a subscription that has ended.
  if (current) await Promise.allSettled([tell("/push/unsubscribe", { endpoint: current.endpoint }), current.unsubscribe()]);
}

export async function testPush() {
  const endpoint = (await subscription())?.endpoint;
  if (!endpoint) throw new Error("Push notifications are off in this browser.");
  await post("/push/test", { endpoint });
}
