// Finds text in this conversation and goes between the user's messages, also where the page has not loaded them.
import { offer } from "../actions.js";
import { dismiss, onOpening } from "../dialogs.js";
import { fragment, latestOnly } from "../fragments.js";
import { Listbox } from "../listbox.js";
import { toast } from "../requests.js";
import { followEnd } from "../scrolling.js";
import { here, onLeaving } from "../showing.js";
import { showEntry } from "../sought.js";
import { showAgain } from "../switching.js";
import { firstInView, log, positionOf, unfolded } from "./entries.js";
import { showTimes } from "./times.js";

// So that the next match is one key away.
let last = { text: "", option: "" };

/**
 * @param {string} id
 * @param {string} match
 */
function goToEntry(id, match = "") {
  const entry = document.getElementById(`entry-${id}`);
  if (entry) showEntry(entry, match);
  else showAgain({ entry: id, match, unfolded: [...unfolded] });
}

/** @param {1 | -1} direction */
async function step(direction) {
  const list = document.createElement("template");
  list.innerHTML = await fragment(`${here()}/outline`);
  const messages = /** @type {HTMLElement[]} */ ([...list.content.querySelectorAll("[data-entry]")]);
  const current = /** @type {HTMLElement | null} */ (log.querySelector("[data-kind=user][aria-current]"));
  const { top = -1, bottom = -1 } = current?.getBoundingClientRect() ?? {};
  const from = current && bottom > 0 && top < innerHeight ? current : firstInView();
  const position = Number(from?.dataset.position);
  const next = direction > 0 ? messages.find((one) => positionOf(one) > position) : messages.findLast((one) => positionOf(one) < position);
  if (next) goToEntry(String(next.dataset.entry));
  else if (direction > 0) followEnd();
}

/** @param {Error} error */
const report = (error) => toast(error.message);

offer({
  previousMessage: () => step(-1).catch(report),
  nextMessage: () => step(1).catch(report),
  /** @param {Element} _ @param {string} selector */
  clickLast: (_, selector) => /** @type {HTMLElement} */ ([...document.querySelectorAll(selector)].at(-1)).click(),
});

onOpening("outline", (/** @type {HTMLDialogElement} */ dialog) => {
  const input = /** @type {HTMLInputElement} */ (dialog.querySelector("input"));
  const list = /** @type {HTMLElement} */ (dialog.querySelector("[role=listbox]"));
  const requests = latestOnly();
  const listbox = new Listbox(dialog);

  async function search() {
    const markup = await requests.get(`${here()}/outline`, { q: input.value });
    if (markup === null) return;
    list.innerHTML = markup;
    list.removeAttribute("aria-busy");
    showTimes(list);
    const before = input.value === last.text && listbox.options.find(({ id }) => id === last.option);
    listbox.activate(before || listbox.options.at(-1));
  }

  /** @param {HTMLElement | null} option */
  function choose(option) {
    if (!option) return;
    last = { text: input.value, option: option.id };
    dismiss(dialog);
    goToEntry(String(option.dataset.entry), option.dataset.match);
  }

  input.value = last.text;
  input.select();
  let searched = search().catch(report);
  input.addEventListener("input", () => {
    searched = search().catch(report);
  });
  input.addEventListener("keydown", async (event) => {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || (!direction && event.key !== "Enter")) return;
    event.preventDefault();
    await searched;
    if (direction) listbox.move(direction);
    else choose(listbox.active);
  });
  list.addEventListener("click", ({ target }) => choose(/** @type {Element} */ (target).closest("[role=option]")));
});

let shown = here();
onLeaving(() => {
  queueMicrotask(() => {
    if (shown !== here()) last = { text: "", option: "" };
    shown = here();
  });
});
