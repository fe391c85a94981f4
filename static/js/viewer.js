// The pane beside the transcript, and opening a linked file in it.
import { latestOnly } from "./fragments.js";
import { htmx, toast } from "./requests.js";
import { here, onArriving, onLeaving } from "./showing.js";

const viewer = document.getElementById("viewer");
const scroller = document.getElementById("scroller");
const requests = latestOnly();

let opener = null;

function isInView(element) {
  const [box, view] = [element, scroller].map((one) => one.getBoundingClientRect());
  return box.height > 0 && box.bottom > view.top && box.top < view.bottom;
}

// The transcript changes width, so its text wraps anew and would slide away.
function setShown(shown) {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight <= 1;
  const landmarks = [opener, ...scroller.querySelectorAll(".prose > *, summary, .bubble")];
  const anchor = !atEnd && landmarks.find((one) => scroller.contains(one) && isInView(one));
  const before = anchor && anchor.getBoundingClientRect().top;
  viewer.hidden = !shown;
  if (anchor) scroller.scrollTop += anchor.getBoundingClientRect().top - before;
}

/** Resolves to whether it is now shown. */
export async function showBeside(route, query, from) {
  if (from && !viewer.contains(from)) opener = from;
  const markup = await requests.get(`${here()}/${route}`, query).catch(({ message }) => toast(message));
  if (!markup) return false;
  viewer.innerHTML = markup;
  htmx.process(viewer);
  setShown(true);
  viewer.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
  viewer.querySelector("[tabindex]").focus({ preventScroll: true });
  return true;
}

export function close() {
  const hadFocus = viewer.contains(document.activeElement) || document.activeElement === document.body;
  requests.cancel();
  setShown(false);
  viewer.replaceChildren();
  if (hadFocus) (opener?.isConnected ? opener : document.getElementById("message")).focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  if (event.target.closest("#viewer [data-close]")) return close();
  const link = event.target.closest("a.file-link");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showBeside("file", link.search, link);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || viewer.hidden || event.defaultPrevented || event.isComposing) return;
  if (document.querySelector(":popover-open, dialog[open]")) return;
  event.preventDefault();
  close();
}, { capture: true });

onLeaving(() => {
  requests.cancel();
  viewer.hidden = true;
  viewer.replaceChildren();
});

// A link that was opened in a tab of its own.
onArriving(() => {
  if (!new URLSearchParams(location.search).has("file")) return;
  showBeside("file", location.search);
  history.replaceState(null, "", location.pathname);
});
