// The shown text of an element, so that a place in it can be found again once its nodes are gone.
//
// Places are counted without white space, which differs between a message's parts and its whole.
const QUOTE_LENGTHS = [32, 12, 4];
const DRIFT = 4000;

const solid = (text) => text.replace(/\s+/g, "");
const spaceBefore = (text, offset) => offset - text.slice(0, offset).trimEnd().length;
const spaceAfter = (text, offset) => text.length - offset - text.slice(offset).trimStart().length;

function nearest(text, quote, expected) {
  const found = [text.lastIndexOf(quote, expected), text.indexOf(quote, expected)];
  const distance = (index) => Math.abs(index - expected);
  return found.filter((index) => index >= 0 && distance(index) < DRIFT).sort((a, b) => distance(a) - distance(b))[0];
}

export class Passage {
  text = "";
  #texts = [];
  #starts = new Map();

  constructor(element) {
    this.#read(element);
    // The end of a growing part can move on into the parts after it.
    for (let part = element; part.matches(".part") && (part = part.nextElementSibling); ) this.#read(part);
  }

  #read(node) {
    if (node instanceof Element && getComputedStyle(node).display === "none") return;
    this.#starts.set(node, this.text.length);
    if (node instanceof Text) {
      this.#texts.push(node);
      this.text += node.data;
    }
    for (const child of node.childNodes) this.#read(child);
  }

  offsetOf(node, offset = 0) {
    if (this.#starts.has(node) && (node instanceof Text || offset === 0)) return this.#starts.get(node) + offset;
    const point = new Range();
    point.setStart(node, offset);
    return this.#starts.get(this.#texts.find((text) => point.comparePoint(text, 0) >= 0)) ?? this.text.length;
  }

  /** The node and offset of a place; between two nodes, it belongs to the text that it `leads` or follows. */
  pointAt(offset, leads) {
    const node = this.#texts.findLast((text) => this.#starts.get(text) < offset + Number(leads)) ?? this.#texts[0];
    return node && [node, Math.min(offset - this.#starts.get(node), node.length)];
  }

  /** The last element of that sort to begin by that place. */
  elementAt(offset, { tagName, className }) {
    const alike = [...this.#starts.keys()].filter((node) => node.tagName === tagName && node.className === className);
    return alike.findLast((element) => this.#starts.get(element) <= offset);
  }

  bookmark(offset, leads) {
    const before = solid(this.text.slice(0, offset));
    const quote = leads ? solid(this.text.slice(offset)) : before;
    return { count: before.length, quote, leads, space: (leads ? spaceAfter : spaceBefore)(this.text, offset) };
  }

  /** Goes by the words beside the place, since those before it can change too: `**a` turns into bold. */
  find({ count, quote, leads, space }) {
    const letters = solid(this.text);
    for (const length of quote ? QUOTE_LENGTHS : []) {
      const words = leads ? quote.slice(0, length) : quote.slice(-length);
      const ahead = leads ? 0 : words.length;
      const index = nearest(letters, words, count - ahead);
      if (index === undefined) continue;
      count = index + ahead;
      break;
    }
    const offset = this.#offsetAfter(count);
    const gap = spaceAfter(this.text, offset);
    return offset + (leads ? Math.max(gap - space, 0) : Math.min(gap, space));
  }

  #offsetAfter(count) {
    for (const { 0: word, index } of count ? this.text.matchAll(/\S+/g) : []) {
      if (count <= word.length) return index + count;
      count -= word.length;
    }
    return count && this.text.length;
  }
}
