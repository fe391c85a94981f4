// What rendered Markdown does in the page.
import "./diagrams.js";
import "./maths.js";
import { aroundRedraws } from "../redraws.js";
import { all, closest } from "../shared/dom.js";

// Footnotes have no ids, since every message numbers its own from 1.
document.addEventListener("click", ({ target }) => {
  const from = closest(target, ".note-mark, .note-label");
  const prose = closest(from, ".prose");
  if (!from || !prose) return;
  const to = all(prose, from.matches(".note-mark") ? ".note-label" : ".note-mark").find((one) => one.textContent === from.textContent);
  for (let fold = closest(to ?? null, "details"); fold; fold = closest(fold.parentElement, "details")) fold.toggleAttribute("open", true);
  to?.scrollIntoView({ block: "nearest" });
  to?.focus({ preventScroll: true });
});

/** @param {Element} prose */
const foldsOf = (prose) => all(prose, "details:not(.part.details > :first-child)");

// A message that ends is drawn anew from its whole text, which would close what the reader has opened.
aroundRedraws((/** @type {Element[]} */ redrawn, /** @type {boolean} */ onlyGrows) => {
  const growing = onlyGrows ? [] : redrawn.flatMap((one) => all(one, ".prose:has(> .part details[open])"));
  const states = growing.map((prose) => ({ prose, open: foldsOf(prose).map((fold) => fold.hasAttribute("open")) }));
  if (!states.length) return null;
  return () => {
    for (const { prose, open } of states) for (const [index, fold] of foldsOf(prose).entries()) fold.toggleAttribute("open", open[index] ?? false);
  };
});
