// Shows the entry that the address names.
import { scrollToShow } from "./scrolling.js";

const scroller = document.getElementById("scroller");

function rangeOf(text, entry) {
  const texts = document.createTreeWalker(entry, NodeFilter.SHOW_TEXT);
  while (text && texts.nextNode()) {
    const start = texts.currentNode.data.indexOf(text);
    if (start < 0 || texts.currentNode.parentElement.closest(".unseen")) continue;
    const range = new Range();
    range.setStart(texts.currentNode, start);
    range.setEnd(texts.currentNode, start + text.length);
    return range;
  }
  return null;
}

export function showEntry(entry, match) {
  scroller.querySelector("[aria-current]")?.removeAttribute("aria-current");
  CSS.highlights?.delete("sought");
  for (let around = entry; around; around = around.parentElement.closest(".entry")) {
    around.querySelector(":scope > details")?.setAttribute("open", "");
  }
  entry.setAttribute("aria-current", "location");
  const range = rangeOf(match, entry);
  if (range) CSS.highlights?.set("sought", new Highlight(range));
  const output = range?.startContainer.parentElement.closest("pre");
  if (output) output.scrollTop += range.getBoundingClientRect().top - output.getBoundingClientRect().top - output.clientHeight / 2;
  const tall = entry.offsetHeight > scroller.clientHeight / 2;
  scrollToShow(tall && range?.getClientRects().length ? range : entry);
}

export function showSought(query) {
  const entry = document.getElementById(`entry-${query.get("entry")}`);
  if (entry) showEntry(entry, query.get("match"));
}
