// The message box. Text stays in the browser's storage until the server has said that it has it.
import { restoreAttachments, takeAttachments } from "./attachments.js";
import { submitsText } from "./correcting/enter.js";
import { post, tell, toast } from "./requests.js";
import { followEnd } from "./scrolling.js";
import { here, keepPageFor, onArriving, onLeaving } from "./showing.js";
import { namesStartingWith, onChangeInAnotherTab, recall, recallObject, remember } from "./storage.js";

const WAKE_EVERY_MS = 20_000;
const SUGGESTION_GAP_MS = 2500;
const IN_FLIGHT = "in-flight:";

const box = document.getElementById("message");
const uploadNote = document.getElementById("awaiting-uploads");

// Messages that have left the box, and wait for their own files or for an earlier message's.
const waiting = [];
let queue = Promise.resolve();
let lastWake = -Infinity;

function setText(text) {
  box.value = text;
  remember("draft", text);
}

const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const putBack = (text) => setText([text, box.value].filter(Boolean).join("\n\n"));

function deliver(message) {
  remember(IN_FLIGHT + message.id, JSON.stringify(message));
  queue = queue.then(async () => {
    const outcome = { message };
    try {
      outcome.markup = await (await post(`${here()}/messages`, message)).text();
    } catch (error) {
      outcome.problem = error.message;
      remember("returned", JSON.stringify(message));
      putBack(message.text);
      restoreAttachments(message.attachments);
      toast(`${error.message} Your message is back in the box.`);
    }
    remember(IN_FLIGHT + message.id, "");
    box.dispatchEvent(new CustomEvent("tripod:sent", { detail: outcome }));
  });
}

export function send(text, { attachments = "", hold = "" } = {}) {
  // A message that came back may have arrived after all. Sent again under the same id, it counts once.
  const returned = recallObject("returned");
  remember("returned", "");
  const isRepeat = returned.text === text && returned.attachments === attachments;
  const id = isRepeat ? returned.id : `${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
  const message = { id, text, attachments, hold };
  box.dispatchEvent(new CustomEvent("tripod:sending", { detail: message }));
  deliver(message);
  // After the request has left, since it lays the page out.
  if (!hold) queueMicrotask(followEnd);
}

function putWaitingBack() {
  for (const { text, files } of waiting.splice(0).reverse()) {
    putBack(text);
    files.putBack();
  }
}

async function sendWaiting() {
  while (waiting.length) {
    const [{ text, files, hold }] = waiting;
    if (files.uploaded) {
      uploadNote.hidden = false;
      await files.uploaded;
    }
    // The user pressed Enter without knowing that a file would be left out.
    if (files.anyRefused()) putWaitingBack();
    if (!waiting.shift()) break;
    const attachments = files.names();
    if (text.trim() || attachments) send(text, { attachments, hold });
    files.clear();
  }
  uploadNote.hidden = true;
}

function sendBox(hold) {
  const [text, files] = [box.value, takeAttachments()];
  if (!text.trim() && files.isEmpty) return files.putBack();
  remember("last", text);
  lastWake = -Infinity;
  setText("");
  if (waiting.push({ text, files, hold: hold ? "1" : "" }) === 1) sendWaiting();
}

function recallLast(event) {
  const last = recall("last") || [...document.querySelectorAll("#log .bubble")].at(-1)?.textContent;
  if (!last) return;
  event.preventDefault();
  setText(last);
}

box.addEventListener("keydown", (event) => {
  // Safari ends the composition before this event, which then differs only in its keyCode.
  if (event.defaultPrevented || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  if (event.key === "ArrowUp" && !box.value && !event.altKey) recallLast(event);
  if (!submitsText(event)) return;
  event.preventDefault();
  sendBox(event.altKey);
});

function sayTyping() {
  const asleep = document.querySelector("[data-conversation-state=asleep]");
  if (performance.now() - lastWake < (asleep ? 1000 : WAKE_EVERY_MS)) return;
  lastWake = performance.now();
  tell(`${here()}/typing`);
}

box.addEventListener("input", () => {
  remember("draft", box.value);
  sayTyping();
});

// The session may have gone on in a terminal, which the server looks for when it hears of typing.
addEventListener("focus", () => {
  lastWake = -Infinity;
  if (box.value && document.querySelector("[data-conversation-state=idle]")) sayTyping();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("#send, #hold, #stop, [data-messages]");
  if (!button) return;
  if (button.matches("#send, #hold")) sendBox(button.id === "hold");
  // Spaced out, so that a later message lands in the middle of the first one's answer.
  JSON.parse(button.dataset.messages ?? "[]").forEach((text, index) => keepPageFor(after(index * SUGGESTION_GAP_MS).then(() => send(text))));
  box.focus();
});

addEventListener("pagehide", putWaitingBack);
onChangeInAnotherTab("draft", (text) => (box.value = text));

onLeaving(() => {
  // Ends a composition, whose text belongs to this draft.
  box.blur();
  box.value = "";
  lastWake = -Infinity;
});

onArriving(() => {
  // Typing can begin before this script has loaded.
  setText(recall("draft") + box.value);
  for (const name of namesStartingWith(IN_FLIGHT)) deliver(JSON.parse(recall(name)));
});
