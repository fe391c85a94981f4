// Follows new text from the bottom, and holds the reader's place anywhere else.
const NEAR_END = 24;

const scroller = document.getElementById("scroller");
const log = document.getElementById("log");
const jump = document.getElementById("jump");

let following = true;
let lastTop = 0;

export function followEnd() {
  following = jump.hidden = true;
  scroller.scrollTop = scroller.scrollHeight;
  lastTop = scroller.scrollTop;
}

// Only a move upwards stops the following: text that arrives also leaves the view short of the end.
function noticeScroll() {
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  const short = scrollHeight - scrollTop - clientHeight;
  if (scrollTop < lastTop && short > 1) following = false;
  else if (short <= 1 || (scrollTop > lastTop && short < NEAR_END)) following = true;
  lastTop = scrollTop;
  jump.hidden = following;
}
scroller.addEventListener("scroll", noticeScroll, { passive: true });

const resizes = new ResizeObserver(() => following && followEnd());
resizes.observe(scroller);
resizes.observe(document.getElementById("column"));
jump.addEventListener("click", followEnd);
followEnd();

// Unfolding a row must not carry it out of view.
log.addEventListener("click", ({ target }) => {
  if (!target.closest("summary")) return;
  following = false;
  requestAnimationFrame(() => requestAnimationFrame(noticeScroll));
});

// Browsers do not anchor at the very top, which is where earlier entries are added.
document.addEventListener("htmx:before:swap", ({ target }) => {
  const anchor = target.id === "older" && log.firstElementChild;
  if (!anchor) return;
  const before = anchor.getBoundingClientRect().top;
  queueMicrotask(() => {
    scroller.scrollTop += anchor.getBoundingClientRect().top - before;
    lastTop = scroller.scrollTop;
  });
});
