// Going back changes messages that the page has not loaded. Shown at once, they would stand without their answers.
import { all } from "../shared/dom.js";
import { onLeaving } from "../showing.js";
import { log, positionOf } from "./entries.js";

const SETTLED = ".user:is([data-delivery=delivered], [data-delivery=uncertain]), [data-kind=rewind]";

/** Kept, since a request for that part may have been answered before the change. @type {Map<string, HTMLElement>} */
const waiting = new Map();

/** @param {string} id */
export const latestOf = (id) => document.getElementById(id) ?? waiting.get(id);

/** @param {HTMLElement} entry */
function isUnloaded(entry) {
  const position = positionOf(entry);
  return (
    !document.getElementById(entry.id) &&
    (position < Number(document.getElementById("older")?.dataset.before) ||
      all(log, ":scope > .missing").some(({ dataset }) => Number(dataset.after) < position && position < Number(dataset.before)))
  );
}

document.addEventListener("htmx:before:swap", (event) => {
  /** @type {{ target: Element | null, fragment: DocumentFragment }[]} */
  const tasks = /** @type {CustomEvent} */ (event).detail.tasks;
  const incoming = tasks.find(({ target }) => target === log)?.fragment;
  if (!incoming) return;
  const wasAskedFor = incoming.querySelector(".missing") || tasks.some(({ target }) => target?.id === "older");
  for (const entry of all(incoming, SETTLED)) {
    const kept = waiting.get(entry.id);
    waiting.delete(entry.id);
    if (!wasAskedFor && isUnloaded(entry)) {
      waiting.set(entry.id, entry);
      entry.remove();
    } else if (kept && Number(kept.dataset.revision) > Number(entry.dataset.revision)) entry.replaceWith(kept);
  }
});

onLeaving(() => waiting.clear());
