// Completes `/` and `@` in the message box, which keeps the focus throughout.
import { fragment, latestOnly } from "./fragments.js";
import { here, onArriving } from "./showing.js";
import { isSame, wordAtCaret } from "./word.js";

const ASK_AGAIN_MS = 700;
const STEPS = { ArrowDown: 1, ArrowUp: -1 };

const box = document.getElementById("message");
const popup = document.getElementById("completions");
const said = document.getElementById("completions-said");
const requests = latestOnly();

// The word being completed, the word that the list was made for, and the start of a word that was dismissed.
let word = null;
let answered = null;
let dismissedAt = null;
let listings = Promise.resolve();
let listingQueued = false;

const options = () => [...popup.querySelectorAll("[role=option]")];
const selected = () => popup.querySelector("[aria-selected=true]");

function select(option) {
  selected()?.removeAttribute("aria-selected");
  for (const name of ["aria-controls", "aria-activedescendant"]) box.removeAttribute(name);
  if (!option) return;
  option.setAttribute("aria-selected", "true");
  option.scrollIntoView({ block: "nearest" });
  box.setAttribute("aria-controls", option.parentElement.id);
  box.setAttribute("aria-activedescendant", option.id);
}

function close() {
  requests.cancel();
  select(null);
  word = answered = null;
  popup.hidden = true;
  popup.ariaBusy = null;
  popup.replaceChildren();
  said.textContent = "";
}

function show(markup) {
  // A newer listing for the same word must not move the user's choice.
  const kept = isSame(word, answered) && selected() !== options()[0] && selected()?.dataset.insert;
  popup.innerHTML = markup;
  popup.hidden = false;
  popup.ariaBusy = null;
  answered = word;
  select(options().find((option) => option.dataset.insert === kept) ?? options()[0]);
  const news = selected() ? "" : popup.textContent.trim();
  if (said.textContent !== news) said.textContent = news;
}

async function ask() {
  const asked = word;
  if (!asked) return;
  try {
    const markup = await requests.get(`${here()}/completions/${asked.source}`, { q: asked.query });
    if (markup === null) return;
    show(markup);
  } catch {
    return close();
  }
  // An agent lists its commands only once it has started.
  if (popup.querySelector("[data-ask-again]")) setTimeout(() => word === asked && ask(), ASK_AGAIN_MS);
}

// The last listing answers at once, while a new one is made to find the files that came since.
function relist() {
  if (listingQueued) return;
  listingQueued = true;
  listings = listings.then(async () => {
    listingQueued = false;
    await fragment(`${here()}/completions/paths`, { fresh: "" }).catch(() => {});
    if (word?.source === "paths") ask();
  });
}

function follow() {
  const next = wordAtCaret(box);
  if (!next || next.start === dismissedAt) return close();
  if (isSame(next, word)) return;
  if (next.start !== word?.start || next.source !== word.source) {
    close();
    if (next.source === "paths") relist();
  }
  word = next;
  popup.ariaBusy = true;
  ask();
}

function accept(option) {
  if (!isSame(wordAtCaret(box), answered)) return;
  const { insert } = option.dataset;
  const doubled = insert.endsWith(" ") && box.value[answered.end] === " ";
  box.setRangeText(insert, answered.start, answered.end + Number(doubled), "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Returns whether the key was for the list. */
function takeKey({ key, shiftKey }) {
  if (key === "Escape") {
    dismissedAt = word.start;
    close();
    return true;
  }
  if (shiftKey && key === "Tab") close();
  const option = selected();
  if (!option || shiftKey) return false;
  if (key in STEPS) {
    select(options().at((options().indexOf(option) + STEPS[key]) % options().length));
    return true;
  }
  // A command that is typed out in full has nothing left to complete.
  if (key === "Enter" && word.source === "commands" && option.dataset.insert === `${box.value} `) {
    close();
    return false;
  }
  if (key !== "Enter" && key !== "Tab") return false;
  accept(option);
  return true;
}

document.addEventListener("keydown", (event) => {
  const { target, key, altKey, ctrlKey, metaKey, isComposing, keyCode } = event;
  if (target !== box || !word || altKey || ctrlKey || metaKey || isComposing || keyCode === 229) return;
  if (takeKey(event)) event.preventDefault();
  // The message is about to leave, before any list has come.
  else if (key === "Enter") close();
}, { capture: true });

box.addEventListener("input", ({ data }) => {
  const next = wordAtCaret(box);
  if (!next || next.text === data) dismissedAt = null;
  if (document.activeElement === box) follow();
});
// So that a large project has been listed by the time of the first `@`.
const listAhead = () => fragment(`${here()}/completions/paths`).catch(() => {});
onArriving(() => {
  dismissedAt = null;
  box.setAttribute("aria-autocomplete", "list");
  box.addEventListener("input", listAhead, { once: true });
});
document.addEventListener("selectionchange", () => word && follow());
box.addEventListener("blur", close);

popup.addEventListener("mousedown", (event) => event.preventDefault());
popup.addEventListener("click", ({ target }) => {
  const option = target.closest("[role=option]");
  if (option) accept(option);
});
