// Shows the entry that the address names, and fills the gap between it and the newest ones.
import { onConnectionChange } from "./connection.js";
import { fragment } from "./fragments.js";
import { htmx } from "./requests.js";
import { holdStill, scrollToShow } from "./scrolling.js";
import { here, keepPageFor, onArriving } from "./showing.js";

const scroller = document.getElementById("scroller");
let gap;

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

function show(entry, match) {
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

const watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && fillGap(), { root: scroller, rootMargin: "300px" });
let filling = false;

function watchGap() {
  watcher.disconnect();
  if (gap?.isConnected) watcher.observe(gap);
}

function isReadingBelowGap() {
  const { top, height } = scroller.getBoundingClientRect();
  return gap.getBoundingClientRect().top < top + height / 2;
}

async function fillGap() {
  if (filling) return;
  filling = true;
  const { after, before } = gap.dataset;
  const query = { after, before, ...(isReadingBelowGap() && { upwards: "" }) };
  const text = await keepPageFor(fragment(`${here()}/entries/between`, query)).catch(() => null);
  if (text) {
    const putBack = holdStill(isReadingBelowGap() ? gap.nextElementSibling : gap.previousElementSibling);
    await htmx.swap({ text, sourceElement: document.body, target: document.body, swap: "none" });
    putBack();
    watchGap();
  }
  filling = false;
}

onArriving(() => {
  gap = document.getElementById("gap");
  const query = new URLSearchParams(location.search);
  const entry = document.getElementById(`entry-${query.get("entry")}`);
  if (entry) show(entry, query.get("match"));
  if (query.has("entry")) history.replaceState(null, "", location.pathname);
  watchGap();
});
onConnectionChange(watchGap);
