// Grows a text area with its text, in browsers that lack `field-sizing`. It takes those with no resize handle.

const boxes = document.getElementsByTagName("textarea");
/** @type {WeakMap<HTMLTextAreaElement, string>} */
const fitted = new WeakMap();
let isDue = false;

/** @param {HTMLTextAreaElement} box */
function fit(box) {
  const state = () => `${box.offsetWidth} ${box.style.height} ${box.value}`;
  if (fitted.get(box) === state() || !box.offsetWidth || getComputedStyle(box).resize !== "none") return;
  const { scrollTop, offsetHeight, style } = box;
  // The margin keeps its room while it is measured, or whatever scrolls beside it would lose its place.
  Object.assign(style, { height: "0", marginBottom: `${offsetHeight}px` });
  Object.assign(style, { height: `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`, marginBottom: "" });
  box.scrollTop = scrollTop;
  fitted.set(box, state());
}

function fitSoon() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    for (const box of boxes) fit(box);
  });
}

/** No event says that a script has filled or emptied a box. */
function watchValues() {
  const value = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value"));
  Object.defineProperty(HTMLTextAreaElement.prototype, "value", {
    ...value,
    set(text) {
      value.set?.call(this, text);
      fitSoon();
    },
  });
}

if (!CSS.supports("field-sizing", "content")) {
  watchValues();
  for (const event of ["input", "focusin", "resize", "reset"]) addEventListener(event, fitSoon);
  new MutationObserver(fitSoon).observe(document.body, { childList: true, subtree: true });
  fitSoon();
}
