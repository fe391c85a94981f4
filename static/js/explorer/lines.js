// Which lines of the open file are chosen: by their numbers, by the arrow keys, or by selecting their text.
import { all, closest, find } from "../shared/dom.js";

/** @param {HTMLElement} line */
export const numberOf = (line) => Number(find(line, "i")?.dataset.label);

/** @param {HTMLElement} line */
export const textOf = (line) => line.textContent;

export class Lines {
  /** Where the choice began, and where it has got to. @type {HTMLElement[]} */
  ends = [];

  /**
   * @param {HTMLElement} root
   * @param {() => void} onChange
   */
  constructor(root, onChange) {
    this.root = root;
    this.onChange = onChange;
    // Otherwise a Shift-click would select the text between.
    root.addEventListener("mousedown", (event) => event.shiftKey && closest(event.target, ".source i") && event.preventDefault());
    root.addEventListener("click", ({ target, shiftKey }) => {
      const line = closest(target, ".source > div");
      if (line && closest(target, "i")) this.takeNumber(line, shiftKey);
      else if (line && getSelection()?.isCollapsed) this.choose([]);
    });
    root.addEventListener("keydown", (event) => this.takeKey(event));
  }

  get all() {
    return all(this.root, ".source > div");
  }

  get chosen() {
    return all(this.root, ".source > .chosen");
  }

  /** @param {HTMLElement[]} ends */
  choose(ends) {
    const lines = this.all;
    const places = ends.map((end) => lines.indexOf(end));
    this.ends = places.includes(-1) ? [] : ends;
    const [from, to] = this.ends.length ? [Math.min(...places), Math.max(...places)] : [0, -1];
    for (const [index, line] of lines.entries()) line.classList.toggle("chosen", from <= index && index <= to);
    this.onChange();
  }

  /**
   * @param {HTMLElement} line
   * @param {boolean} withShift
   */
  takeNumber(line, withShift) {
    const [first, last] = this.ends;
    getSelection()?.removeAllRanges();
    // A touch screen has no Shift, so there the second number ends the range.
    const ends = first && (withShift || (first === last && matchMedia("(hover: none)").matches));
    this.choose(line === first && line === last ? [] : [ends ? first : line, line]);
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const source = closest(event.target, ".source");
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !source || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [lines, view] = [this.all, source.getBoundingClientRect()];
    const isInView = (/** @type {HTMLElement} */ line) => line.getBoundingClientRect().bottom > view.top && line.getBoundingClientRect().top < view.bottom;
    const [first, last] = this.ends;
    const goesOn = last && (event.shiftKey || isInView(last));
    const line = goesOn ? (lines[lines.indexOf(last) + step] ?? last) : [...all(source, "[aria-current]"), ...lines].find(isInView);
    if (!line) return;
    this.choose([goesOn && event.shiftKey ? first : line, line]);
    find(line, "i")?.scrollIntoView({ block: "nearest" });
  }

  takeSelection() {
    const selection = getSelection();
    if (!selection?.rangeCount || selection.isCollapsed) return;
    const range = selection.getRangeAt(0);
    if (!find(this.root, ".source")?.contains(range.startContainer)) return;
    const lines = this.all.filter((line) => range.intersectsNode(line));
    // A triple click reaches the very start of the next line.
    const tail = range.cloneRange();
    tail.setStart(lines.at(-1) ?? range.endContainer, 0);
    if (lines.length > 1 && !String(tail)) lines.pop();
    if (lines.length) this.choose([lines[0], lines[lines.length - 1]]);
  }
}
