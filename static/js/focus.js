// Hands the focus, and a code block's own scrolling, on to the element that takes the place of theirs.
import { Passage } from "./passage.js";
import { aroundRedraws } from "./redraws.js";

const log = document.getElementById("log");
const box = document.getElementById("message");
let scrolled = null;

/** Only a message's parts are replaced by other elements; a morph keeps the rest. */
function rememberSuccessor(redrawn, element) {
  const around = element?.closest(".part") && redrawn.find((one) => one.contains(element));
  if (!around) return () => null;
  const before = new Passage(around);
  const bookmark = { ...before.bookmark(before.offsetOf(element), true), space: 0 };
  return () => {
    const after = new Passage(around);
    return after.elementAt(after.find(bookmark), element);
  };
}

aroundRedraws((redrawn) => {
  const focused = document.activeElement;
  // A later entry hides a notice's buttons.
  const isOffer = focused.matches(".notice button");
  if (!isOffer && !redrawn.some((one) => one.contains(focused))) return null;
  const successor = rememberSuccessor(redrawn, focused);
  // After a tap, focusing the box would bring up a phone's keyboard.
  const fallback = focused.matches(matchMedia("(pointer: fine)").matches ? ":focus-visible, button" : ":focus-visible") ? box : null;
  return () => {
    if (![focused, document.body].includes(document.activeElement)) return;
    const shown = focused.isConnected && !focused.closest("[hidden]") && (!isOffer || focused.offsetParent);
    (shown ? focused : (successor() ?? fallback))?.focus({ preventScroll: true });
  };
});

log.addEventListener("scroll", ({ target }) => (scrolled = target), { capture: true, passive: true });

aroundRedraws((redrawn) => {
  if (!redrawn.some((one) => one.contains(scrolled))) return null;
  const { scrollLeft } = scrolled;
  const successor = rememberSuccessor(redrawn, scrolled);
  return () => scrolled.isConnected || successor()?.scrollTo({ left: scrollLeft });
});
