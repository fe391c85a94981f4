// Follows new text from the bottom, and holds the reader's place anywhere else.
import { Passage } from "./passage.js";
import { aroundRedraws } from "./redraws.js";
import { onArriving } from "./showing.js";

const NEAR_END = 24;
const BELOW_LAST_ENTRY = 60;
const ABOVE_QUESTION = 8;
const PAGE_SHARE = 0.85;

const scroller = document.getElementById("scroller");
const log = document.getElementById("log");
const jump = document.getElementById("jump");

let following = true;
// Text must not slide away under a pressed mouse button.
let pressed = false;
let lastTop = 0;

function scrollTo(top) {
  scroller.scrollTop = top;
  lastTop = scroller.scrollTop;
}

export function followEnd() {
  following = true;
  jump.toggleAttribute("hidden", true);
  scrollTo(scroller.scrollHeight);
}

// A question that is taller than the view is read from its top. Once is enough: the reader then moves on.
const introduced = new WeakSet();
function introduceQuestion() {
  const question = log.querySelector(".question.open");
  if (!question || introduced.has(question) || question.contains(document.activeElement)) return;
  const above = scroller.getBoundingClientRect().top - question.getBoundingClientRect().top;
  if (above <= 1 || question.offsetHeight + BELOW_LAST_ENTRY < scroller.clientHeight) return;
  introduced.add(question);
  scrollTo(scroller.scrollTop - above - ABOVE_QUESTION);
  following = jump.hidden = false;
}

function keepUp() {
  if (!following || pressed) return;
  followEnd();
  introduceQuestion();
}

// Only a move upwards stops the following: text that arrives also leaves the view short of the end.
function noticeScroll() {
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  const short = scrollHeight - scrollTop - clientHeight;
  if (scrollTop < lastTop && short > 1) following = false;
  else if (short <= 1 || (scrollTop > lastTop && short < NEAR_END)) following = true;
  lastTop = scrollTop;
  jump.toggleAttribute("hidden", following);
}

export function turnPage(direction) {
  scroller.scrollTop += direction * scroller.clientHeight * PAGE_SHARE;
  noticeScroll();
}

function hold(topBefore, topAfter = topBefore) {
  const before = topBefore();
  return () => {
    const moved = topAfter() - before;
    if (Math.abs(moved) >= 1) scrollTo(scroller.scrollTop + moved);
  };
}

/** Returns what puts the element back where it is on the screen now. */
export const holdStill = (element) => hold(() => element.getBoundingClientRect().top);

/** Takes an element or a range. */
export function scrollToShow(target) {
  following = false;
  scrollTo(scroller.scrollTop + target.getBoundingClientRect().top - scroller.getBoundingClientRect().top - scroller.clientHeight / 3);
  noticeScroll();
}

export const isFollowing = () => following;

/** Puts the element that far below the top of the view. */
export function scrollToOffset(element, offset) {
  following = false;
  scrollTo(scroller.scrollTop + element.getBoundingClientRect().top - scroller.getBoundingClientRect().top - offset);
  noticeScroll();
}

// Browsers do not anchor at the very top, which is where earlier entries are added.
function holdBelow(older) {
  const first = [...log.children].find((entry) => Number(entry.dataset.position) >= Number(older.dataset.before));
  return first && holdStill(first);
}

function lineTop(passage, offset) {
  const [node, start] = passage.pointAt(offset, true);
  const letter = new Range();
  letter.setStart(node, start);
  letter.setEnd(node, Math.min(start + 1, node.length));
  return letter.getClientRects()[0]?.top;
}

// Nor can they anchor on a message's parts while its whole text replaces them.
function holdLineIn(message) {
  const edge = scroller.getBoundingClientRect().top;
  const { top, bottom } = message.getBoundingClientRect();
  if (top >= edge || bottom <= edge) return null;
  const before = new Passage(message);
  const words = Array.from(before.text.matchAll(/\S+/g), ({ index }) => index);
  if (!words.length) return null;
  let [low, high] = [0, words.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lineTop(before, words[middle]) >= edge) high = middle;
    else low = middle + 1;
  }
  const bookmark = before.bookmark(words[low], true);
  const topAfter = () => {
    const after = new Passage(message);
    return after.text ? lineTop(after, after.find(bookmark)) : undefined;
  };
  return hold(() => lineTop(before, words[low]), topAfter);
}

// Scroll events come a frame late, by when a redraw that shrank the text would pass for the reader's move.
aroundRedraws((redrawn, onlyGrows) => {
  // The change of size will be seen within the frame, with no layout forced before it.
  if (following && onlyGrows) return null;
  noticeScroll();
  if (following) return keepUp;
  const older = redrawn.find(({ id }) => id === "older");
  if (older) return holdBelow(older);
  return redrawn.filter((one) => one.querySelector(".part")).map(holdLineIn).find(Boolean);
});

scroller.addEventListener("scroll", noticeScroll, { passive: true });
const resizes = new ResizeObserver(keepUp);
resizes.observe(scroller);
resizes.observe(document.getElementById("column"));

jump.addEventListener("click", () => {
  if (jump.matches(":focus-visible")) document.getElementById("message").focus();
  followEnd();
});

log.addEventListener("pointerdown", ({ button }) => (pressed = button === 0));
for (const event of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(event, () => {
    if (!pressed) return;
    pressed = false;
    if (getSelection().isCollapsed) return keepUp();
    following = false;
    noticeScroll();
  });
}

// Unfolding a row must not carry it out of view.
log.addEventListener("click", ({ target }) => {
  if (!target.closest("summary")) return;
  following = false;
  requestAnimationFrame(() => requestAnimationFrame(noticeScroll));
});

onArriving(followEnd);
