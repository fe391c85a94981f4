// Offers to quote the text that is selected in the transcript into the message box.
import { byId, closest } from "../shared/dom.js";
import { addToMessage } from "../shared/message_box.js";
import { onLeaving } from "../showing.js";

const GAP_PX = 8;
// A phone draws the selection's handles just below it.
const TOUCH_GAP_PX = 30;

const button = byId("quote");
let selected = "";

function rangeInTranscript() {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed || closest(document.activeElement, "input, textarea")) return null;
  const range = selection.getRangeAt(0);
  return byId("log").contains(range.startContainer) ? range : null;
}

function follow() {
  // A tap on the button, or a dialog that opens, can end the selection before it is quoted.
  if (button.matches(":active") || document.querySelector("dialog[open]")) return;
  const range = rangeInTranscript();
  selected = range ? String(getSelection()).replace(/^\n+/, "").trimEnd() : "";
  button.hidden = !selected;
  if (!range || !selected) return;
  const [words, view] = [range.getBoundingClientRect(), byId("scroller").getBoundingClientRect()];
  const gap = matchMedia("(hover: none)").matches ? TOUCH_GAP_PX : GAP_PX;
  const top = Math.min(words.bottom + gap, view.bottom - button.offsetHeight - GAP_PX);
  const left = Math.min(words.left, view.right - button.offsetWidth - GAP_PX);
  button.style.top = `${Math.max(top, view.top + GAP_PX)}px`;
  button.style.left = `${Math.max(left, view.left + GAP_PX)}px`;
}

document.addEventListener("selectionchange", follow);
byId("scroller").addEventListener("scroll", () => selected && follow(), { passive: true });
addEventListener("resize", () => selected && follow());
button.addEventListener("mousedown", (event) => event.preventDefault());

button.addEventListener("click", () => {
  const quote = selected.split("\n").map((line) => `> ${line}`.trimEnd());
  getSelection()?.removeAllRanges();
  button.hidden = true;
  addToMessage(quote.join("\n"));
});

onLeaving(() => {
  button.hidden = true;
});
