// A new chat: choosing the agent and where it works, and starting the task.
import { all, byId, closest, field, find, messageOf, parse } from "../shared/dom.js";
import { send } from "../composer.js";
import { fragment } from "../fragments.js";
import { post, toast } from "../requests.js";
import { goTo, here, onArriving, onLeaving } from "../showing.js";
import { recall, recallObject, remember } from "../storage.js";

// What goes along to the conversation that takes this one's place.
const CARRIED = ["draft", "attachments", "place", "send-on-arrival"];
const MOST_STARTED = 3;

const page = document.body.dataset;
const box = byId("message");
const place = () => /** @type {HTMLFormElement | null} */ (find(document, "body:has(#header[data-blank]) #place"));
const chosen = () => /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(place() ?? undefined)));

// Set from when this chat is given up for another until the page shows that. It is empty until the id is known.
/** @type {string | null} */
let successor = null;

/**
 * @param {string} text
 * @param {boolean} isProblem
 */
function say(text, isProblem = false) {
  const status = find(document, "#start-status");
  if (!status) return;
  status.textContent = text;
  status.classList.toggle("problem", isProblem);
}

/** @param {string} address */
function moveOn(address) {
  successor = address.split("/").at(-1) ?? "";
  goTo(address);
}

function carryOver() {
  for (const name of successor ? CARRIED : []) {
    if (recall(name)) localStorage.setItem(`tripod:${successor}:${name}`, recall(name));
    remember(name, "");
  }
  successor = null;
}

function sendIfWanted() {
  const wanted = recall("send-on-arrival");
  remember("send-on-arrival", "");
  if (wanted) find(document, wanted)?.click();
}

/** @param {string} agent */
async function chooseAgent(agent) {
  if (successor !== null) return;
  successor = "";
  // Until the agent's conversation is there, the address is not that of one.
  history.replaceState(null, "", `/new?${new URLSearchParams({ project: page.project ?? "", chat: page.conversation ?? "" })}`);
  box.focus();
  try {
    const response = await post("/conversations", { project: page.project, agent, replaces: page.conversation });
    const address = response.headers.get("HX-Redirect");
    if (address !== here()) return moveOn(address);
    history.replaceState(null, "", address);
  } catch (error) {
    remember("send-on-arrival", "");
    toast(messageOf(error));
  }
  successor = null;
  sendIfWanted();
}

async function suggest() {
  const form = place();
  const markup = form?.matches("[data-suggests]") && (await fragment(`${here()}/suggestions`).catch(() => ""));
  if (!markup || form !== place()) return;
  byId("suggestions").replaceChildren(parse(markup));
  const { current, hasSettings } = byId("branch-names").dataset;
  if (current) field(document, "#place [name=base]")?.setAttribute("placeholder", current);
  if (hasSettings !== undefined) byId("fix-choice").hidden = false;
}

function restoreChoices() {
  const [form, kept] = [place(), recallObject("place")];
  for (const input of /** @type {HTMLInputElement[]} */ (form && kept.where ? all(form, "[name]:enabled") : [])) {
    if (input.type === "radio" || input.type === "checkbox") input.checked = kept[input.name] === input.value;
    else input.value = kept[input.name] ?? input.value;
  }
}

const rememberChoices = () => remember("place", JSON.stringify(chosen()));

let ignoresPlace = false;

/**
 * For a message about this folder's files, which a new branch would not have.
 * @param {string} text
 */
export function sendHere(text) {
  ignoresPlace = true;
  send(text);
  ignoresPlace = false;
}

box.addEventListener("tripod:sending", (event) => {
  const message = /** @type {CustomEvent} */ (event).detail;
  const form = place();
  if (!form || /^(!|\/btw\s|\/rounds\s)/.test(message.text)) return;
  Object.assign(message, ignoresPlace ? { where: "folder" } : chosen());
  if (message.where === "folder" && !message.hold) return history.replaceState(null, "", here());
  if (!message.hold) successor = "";
  say(message.where === "folder" ? "Starting…" : "Making the worktree…");
  Object.assign(field(form, "[name=branch]") ?? {}, { value: "" });
  rememberChoices();
});

box.addEventListener("tripod:sent", (event) => {
  const { message, markup, problem } = /** @type {CustomEvent} */ (event).detail;
  if (!message.where) return;
  say(problem ?? "", Boolean(problem));
  const started = markup && parse(markup).firstElementChild;
  const address = started && find(started, "a")?.getAttribute("href");
  if (address && message.hold) {
    byId("started").prepend(started);
    for (const older of all(byId("started"), "li").slice(MOST_STARTED)) older.remove();
    return;
  }
  if (address) remember("place", "");
  if (address && address !== here()) return moveOn(address);
  successor = null;
  remember("send-on-arrival", "");
  const name = field(document, "#place [name=branch]");
  if (problem && name) name.value ||= message.branch;
});

// Sending while the page is on its way to another conversation is meant for that one.
/** @param {Event} event */
function putOffSending(event) {
  const isEnter = event instanceof KeyboardEvent && event.key === "Enter" && event.target === box && !event.shiftKey && !event.isComposing;
  const button = event.type === "click" && closest(event.target, "#send, #start-and-stay");
  if (successor === null || !(isEnter || button)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  remember("send-on-arrival", button ? `#${button.id}` : /** @type {KeyboardEvent} */ (event).altKey ? "#start-and-stay" : "#send");
}
addEventListener("keydown", putOffSending, { capture: true });
addEventListener("click", putOffSending, { capture: true });

document.addEventListener("click", ({ target }) => {
  const agent = closest(target, "[data-choose-agent]")?.dataset.chooseAgent;
  if (agent) chooseAgent(agent);
  if (closest(target, "#start-and-stay")) box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", altKey: true }));
});

document.addEventListener("input", ({ target }) => closest(target, "#place") && rememberChoices());
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !closest(event.target, "#place input")) return;
  event.preventDefault();
  box.focus();
});
document.addEventListener("tripod:acted", suggest);

onLeaving(carryOver);
addEventListener("pagehide", carryOver);
onArriving(() => {
  restoreChoices();
  suggest();
  // After what was typed on the way has reached the box.
  setTimeout(sendIfWanted);
});
