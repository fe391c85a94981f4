// The message box. Text stays in the browser's storage until the server has said that it has it.
import { post, toast } from "./requests.js";
import { followEnd } from "./scrolling.js";

const WAKE_EVERY_MS = 20_000;
const SUGGESTION_GAP_MS = 2500;

const { conversation } = document.body.dataset;
const box = document.getElementById("message");
const DRAFT = `tripod:draft:${conversation}`;
const IN_FLIGHT = `tripod:in-flight:${conversation}:`;
// A message that came back may have arrived after all. Sent again under the same id, it counts once.
const RETURNED = `tripod:returned:${conversation}`;

let queue = Promise.resolve();
let lastWake = -Infinity;

function remember(key, text) {
  try {
    text ? localStorage.setItem(key, text) : localStorage.removeItem(key);
  } catch {
    // Larger than the browser will store; the box itself still has it.
  }
}

function setText(text) {
  box.value = text;
  remember(DRAFT, text);
}

function deliver(id, text) {
  remember(IN_FLIGHT + id, text);
  queue = queue.then(async () => {
    try {
      await post(`/c/${conversation}/messages`, { id, text });
    } catch (error) {
      remember(RETURNED, JSON.stringify({ id, text }));
      setText([text, box.value].filter(Boolean).join("\n\n"));
      toast(`${error.message} Your message is back in the box.`);
    }
    remember(IN_FLIGHT + id, "");
  });
}

function send(text) {
  const returned = JSON.parse(localStorage.getItem(RETURNED));
  remember(RETURNED, "");
  deliver(returned?.text === text ? returned.id : `${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("")}`, text);
  followEnd();
}

function sendBox() {
  const text = box.value;
  if (!text.trim()) return;
  send(text);
  setText("");
}

box.addEventListener("keydown", (event) => {
  // Safari ends the composition before this event, which then differs only in its keyCode.
  if (event.defaultPrevented || event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  sendBox();
});

box.addEventListener("input", () => {
  remember(DRAFT, box.value);
  const asleep = document.querySelector("[data-conversation-state=asleep]");
  if (performance.now() - lastWake < (asleep ? 1000 : WAKE_EVERY_MS)) return;
  lastWake = performance.now();
  post(`/c/${conversation}/typing`).catch(() => {});
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("#send, #stop, [data-messages]");
  if (button?.id === "send") sendBox();
  // Spaced out, so that a later message lands in the middle of the first one's answer.
  JSON.parse(button?.dataset.messages ?? "[]").forEach((text, index) => setTimeout(send, index * SUGGESTION_GAP_MS, text));
  if (button) box.focus();
});

// Typing can begin before this script has loaded.
setText((localStorage.getItem(DRAFT) ?? "") + box.value);
for (const key of Object.keys(localStorage).filter((key) => key.startsWith(IN_FLIGHT)).sort()) {
  deliver(key.slice(IN_FLIGHT.length), localStorage.getItem(key));
}
