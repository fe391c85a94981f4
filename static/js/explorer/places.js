// Brings the place that a link names into view: a line and its column, or a heading.
import { all, find } from "../shared/dom.js";

const MARGIN_PX = 120;

/**
 * The name that links give a heading, as on GitHub.
 * @param {string} text
 */
const slugOf = (text) => text.trim().toLowerCase().replace(/[^\p{L}\p{M}\p{N} _-]/gu, "").replaceAll(" ", "-");

/**
 * @param {HTMLElement} line
 * @param {number} column
 */
function leftOf(line, column) {
  const [texts, range] = [document.createTreeWalker(line, NodeFilter.SHOW_TEXT), new Range()];
  for (let rest = column - 1, text = texts.nextNode(); text instanceof Text; rest -= text.length, text = texts.nextNode()) {
    if (rest >= text.length) continue;
    range.setStart(text, rest);
    range.setEnd(text, rest + 1);
    break;
  }
  return range.getBoundingClientRect().left;
}

/**
 * @param {HTMLElement} body
 * @param {Record<string, string>} query
 */
export function scrollToPlace(body, { column, heading }) {
  const line = find(body, "[aria-current]");
  line?.scrollIntoView({ block: "center" });
  if (line && Number(column) > 0) {
    const [left, view] = [leftOf(line, Number(column)), body.getBoundingClientRect()];
    if (left > view.right - MARGIN_PX) body.scrollLeft += left - view.left - view.width / 2;
  }
  if (heading) all(body, "h1, h2, h3, h4, h5, h6").find((one) => slugOf(one.textContent) === heading.toLowerCase())?.scrollIntoView();
}
