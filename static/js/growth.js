// Most updates only add to a message, and need none of the rest of a swap.
import { beforeRedraw } from "./redraws.js";
import { upsert } from "./upsert.js";

const STILL_GROWING_MS = 1000;
const parser = document.createElement("template");

const isSameKind = (one, other) => one.cloneNode().isEqualNode(other.cloneNode());

/** Adds only the new end, so that the browser keeps the lines that it has laid out. False if more has changed. */
function lengthen(present, incoming) {
  if (present instanceof Text && incoming instanceof Text) {
    if (!incoming.data.startsWith(present.data)) return false;
    present.appendData(incoming.data.slice(present.length));
    return true;
  }
  if (!isSameKind(present, incoming)) return false;
  let next = incoming.firstChild;
  for (let child = present.firstChild; child; child = child.nextSibling, next = next.nextSibling) {
    if (!next || !(child.isEqualNode(next) || lengthen(child, next))) return false;
  }
  // Copies, since a difference further on calls for a morph from the whole.
  for (; next; next = next.nextSibling) present.append(next.cloneNode(true));
  return true;
}

let growthEnds;
function showGrowth() {
  const column = document.getElementById("column");
  column.toggleAttribute("data-growing", true);
  clearTimeout(growthEnds);
  growthEnds = setTimeout(() => column.removeAttribute("data-growing"), STILL_GROWING_MS);
}

/** Says whether the update was of this kind. */
export function grow(markup) {
  if (!/^\s*<hx-partial hx-target="#prose-/.test(markup)) return false;
  parser.innerHTML = markup;
  if (parser.content.childElementCount > 1) return false;
  const partial = parser.content.firstElementChild;
  const list = document.querySelector(partial.getAttribute("hx-target"));
  const parts = [...partial.children];
  beforeRedraw(parts.flatMap(({ id }) => document.getElementById(id) ?? []), true);
  for (const part of parts) {
    const present = document.getElementById(part.id);
    if (!(present && lengthen(present, part))) upsert(list, part);
  }
  showGrowth();
  return true;
}
