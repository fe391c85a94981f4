// The tree. The server draws all of its rows, given the folders that are open.
import { here } from "../conversation.js";
import { latestOnly } from "../fragments.js";
import { all, byId, find, parse } from "../shared/dom.js";
import { patchChildren } from "./patching.js";
import { pathOf, Rows } from "./rows.js";

const TYPING_MS = 700;
// They all go into one address.
const MOST_OPEN = 200;

/** @param {string} path */
const parentOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

/**
 * @param {string} path
 * @returns {string[]}
 */
const foldersAbove = (path) => (parentOf(path) ? [...foldersAbove(parentOf(path)), parentOf(path)] : []);

export class Tree {
  element = byId("file-tree");
  requests = latestOnly();
  version = "";
  /** The requests that the user waits for. */
  pending = 0;
  openFile = "";
  typed = { text: "", at: 0 };

  /**
   * @param {import("./state.js").Kept} kept
   * @param {(path: string) => void} open
   * @param {(error: unknown) => void} complain
   */
  constructor(kept, open, complain) {
    this.kept = kept;
    this.complain = complain;
    this.rows = new Rows(this.element, (row) => {
      const path = pathOf(row);
      if (row.dataset.row === "file") open(path);
      if (row.dataset.row === "folder") this.setPages(path, this.pages.has(path) ? 0 : 1);
      if (row.dataset.row === "more") this.setPages(path, (this.pages.get(path) ?? 1) + 1);
    });
    this.element.addEventListener("keydown", (event) => this.takeKey(event));
    this.element.addEventListener("scroll", () => this.version && kept.noteScroll("tree", this.element), { passive: true });
  }

  get pages() {
    return new Map(Object.entries(this.kept.now.pages));
  }

  /** @param {Map<string, number>} pages */
  set pages(pages) {
    this.kept.set({ pages: Object.fromEntries([...pages].slice(-MOST_OPEN)) });
  }

  /**
   * @param {string} folder
   * @param {number} count
   */
  setPages(folder, count) {
    const { pages } = this;
    count ? pages.set(folder, count) : pages.delete(folder);
    this.pages = pages;
    return this.load();
  }

  /** @param {string} path */
  rowAt(path) {
    return this.rows.all.find((row) => pathOf(row) === path && row.matches("[data-row=file], [data-row=folder]"));
  }

  /** @param {string} path */
  async reveal(path) {
    const closed = /^(\/|~\/|\.\.\/)/.test(path) ? [] : foldersAbove(path).filter((folder) => !this.pages.has(folder));
    this.openFile = path;
    this.pages = new Map([...this.pages, ...closed.map((folder) => /** @type {const} */ ([folder, 1]))]);
    if (closed.length || !this.version) await this.load();
    if (path !== this.openFile) return;
    this.rows.markOpen(this.rowAt(path));
    this.rows.pointAt(this.rowAt(path));
  }

  async load() {
    this.pending += 1;
    await this.ask([]).catch(this.complain);
    this.pending -= 1;
  }

  async follow() {
    if (!this.pending && !this.element.hidden) await this.ask([["seen", this.version]]);
  }

  /** @param {string[][]} more */
  async ask(more) {
    const { pages } = this;
    const shown = [...pages].filter(([folder]) => foldersAbove(folder).every((above) => pages.has(above)));
    const open = shown.flatMap(([folder, count]) => Array(count).fill(["open", folder]));
    const markup = await this.requests.get(`${here()}/files/tree`, [...open, ...more]);
    const fresh = markup && this.element.isConnected && find(parse(markup), "[data-version]");
    if (fresh) this.draw(fresh);
  }

  /** @param {HTMLElement} fresh */
  draw(fresh) {
    const { active } = this.rows;
    const index = active ? this.rows.all.indexOf(active) : -1;
    const rows = all(fresh, "[role=treeitem]");
    patchChildren(this.element, rows);
    for (const row of rows) row.style.setProperty("--level", row.ariaLevel);
    if (!this.version) this.kept.restoreScroll("tree", this.element);
    this.version = fresh.dataset.version ?? "";
    this.rows.markOpen(this.rowAt(this.openFile));
    if (!active || active.isConnected) return this.rows.begin();
    const same = active.dataset.row !== "more" && this.rowAt(pathOf(active));
    this.rows.pointAt(same || this.rows.all[Math.min(index, rows.length - 1)], false);
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const { active } = this.rows;
    if (!active || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    const path = pathOf(active);
    const isFolder = active.dataset.row === "folder";
    const isOpen = isFolder && this.pages.has(path);
    if (event.key === "ArrowRight") {
      if (isOpen) this.rows.pointAt(/** @type {HTMLElement | null} */ (active.nextElementSibling));
      else if (isFolder) this.setPages(path, 1);
    } else if (event.key === "ArrowLeft") {
      if (isOpen) this.setPages(path, 0);
      else this.rows.pointAt(this.rowAt(active.matches("[data-row=more], [data-row=note]") ? path : parentOf(path)));
    } else if (event.key.length === 1) this.seek(event.key, active);
    else return;
    event.preventDefault();
  }

  /**
   * Goes to the next name that begins with what is being typed.
   * @param {string} letter
   * @param {HTMLElement} active
   */
  seek(letter, active) {
    const before = performance.now() - this.typed.at < TYPING_MS ? this.typed.text : "";
    const text = before + letter.toLowerCase();
    this.typed = { text, at: performance.now() };
    const rows = this.rows.all;
    const start = rows.indexOf(active) + (before ? 0 : 1);
    this.rows.pointAt([...rows.slice(start), ...rows.slice(0, start)].find((row) => row.textContent.toLowerCase().startsWith(text)));
  }
}
