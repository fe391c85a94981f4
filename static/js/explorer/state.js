// What the Files tab keeps in the browser for a conversation.
import { recallObject, remember } from "../storage.js";

/**
 * @typedef {object} State
 * @property {Record<string, number>} pages The open folders, and how many pages of each are shown.
 * @property {Record<string, string> | null} file The query for the open file.
 * @property {boolean} showsFile Rather than the list, where there is room for only one.
 * @property {Record<string, number[]>} scrolls
 * @property {string} search
 * @property {string[]} options Those of the search that are on.
 */

const STORED = "files";

/** One for each time that the tab is drawn. Once its markup has left the page, it stores nothing. */
export class Kept {
  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    /** @type {State} */
    this.now = { pages: {}, file: null, showsFile: false, scrolls: {}, search: "", options: [], ...recallObject(STORED) };
  }

  /** @param {Partial<State>} change */
  set(change) {
    Object.assign(this.now, change);
    if (this.root.isConnected) remember(STORED, JSON.stringify(this.now));
  }

  /**
   * @param {string} name
   * @param {Element} box
   */
  noteScroll(name, box) {
    if (box.clientHeight) this.set({ scrolls: { ...this.now.scrolls, [name]: [box.scrollLeft, box.scrollTop] } });
  }

  /**
   * @param {string} name
   * @param {Element} box
   */
  restoreScroll(name, box) {
    const [left, top] = this.now.scrolls[name] ?? [0, 0];
    box.scrollTo(left, top);
  }
}
