// hx-swap="upsert": morphs the children that the target has, adds the rest, and keeps data-position order.
import { htmx } from "./requests.js";

let api;

const position = (element) => Number(element.dataset.position);

function place(list, element) {
  let next = null;
  for (let other = list.lastElementChild; other; other = other.previousElementSibling) {
    if (other === element) continue;
    if (position(other) <= position(element)) break;
    next = other;
  }
  if (element.parentNode === list && element.nextElementSibling === next) return;
  // Unlike an insertion, a move keeps the focus.
  if (element.isConnected && list.moveBefore) list.moveBefore(element, next);
  else list.insertBefore(element, next);
}

const listFor = ({ dataset }, target) => (dataset.into ? document.getElementById(dataset.into) : target);

export function upsert(list, incoming) {
  if (!list) return [];
  const present = document.getElementById(incoming.id);
  // An answer to a request can arrive after the stream's newer word on the same entry.
  if (Number(present?.dataset.revision) > Number(incoming.dataset.revision)) return [];
  if ("removed" in incoming.dataset) {
    present?.remove();
    return [];
  }
  if (!present) {
    place(list, incoming);
    return [incoming];
  }
  const moved = position(present) !== position(incoming);
  const fragment = document.createDocumentFragment();
  fragment.append(incoming);
  api.morph(present, fragment, false);
  if (moved) place(list, present);
  return [present];
}

htmx.registerExtension("upsert", {
  init: (internals) => (api = internals),
  handle_swap: (style, list, fragment) => style === "upsert" && [...fragment.children].flatMap((child) => upsert(listFor(child, list), child)),
});
