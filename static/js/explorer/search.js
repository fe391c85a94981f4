// The search of the files' contents. While there is one, its results take the tree's place.
import { here } from "../conversation.js";
import { latestOnly } from "../fragments.js";
import { all, byId, closest, find, messageOf, parse } from "../shared/dom.js";
import { patchChildren } from "./patching.js";
import { pathOf, Rows } from "./rows.js";

const PAUSE_MS = 200;

export class Search {
  box = /** @type {HTMLInputElement} */ (byId("file-search"));
  results = byId("file-results");
  status = byId("file-list-status");
  options = all(byId("file-list"), "[data-option]");
  requests = latestOnly();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  timer;

  /**
   * @param {import("./state.js").Kept} kept
   * @param {import("./tree.js").Tree} tree
   * @param {(query: Record<string, string>) => void} open
   */
  constructor(kept, tree, open) {
    this.kept = kept;
    this.tree = tree;
    this.rows = new Rows(this.results, (row) => {
      this.rows.markOpen(row);
      open({ file: pathOf(row), line: row.dataset.line ?? "", column: row.dataset.column ?? "" });
    });
    this.box.value = kept.now.search;
    for (const button of this.options) {
      button.ariaPressed = String(kept.now.options.includes(button.dataset.option ?? ""));
      button.addEventListener("click", () => {
        button.ariaPressed = String(button.ariaPressed !== "true");
        this.change(0);
      });
    }
    this.box.addEventListener("input", () => this.change(PAUSE_MS));
    this.box.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Enter") this.change(0);
      if (event.key !== "ArrowDown") return;
      event.preventDefault();
      this.focusList();
    });
    this.results.addEventListener("scroll", () => kept.noteScroll("results", this.results), { passive: true });
    this.run(true);
  }

  focusList() {
    [this.results, this.tree.element, this.box].find((one) => !one.hidden)?.focus({ preventScroll: true });
  }

  /** @param {number} pause */
  change(pause) {
    const options = this.options.filter((one) => one.ariaPressed === "true").map((one) => one.dataset.option ?? "");
    this.kept.set({ search: this.box.value, options });
    this.stop();
    this.rows.active?.classList.remove("active");
    this.timer = setTimeout(() => this.run(false), this.box.value ? pause : 0);
  }

  stop() {
    clearTimeout(this.timer);
    this.requests.cancel();
  }

  /** Searches again for the same words, and keeps the user's place. */
  async renew() {
    if (!this.kept.now.search || !this.box.checkVisibility()) return;
    await this.ask().catch((error) => this.show([messageOf(error)], []));
  }

  /** Resolves to false if another search took its place. */
  async ask() {
    const { search, options } = this.kept.now;
    const markup = await this.requests.get(`${here()}/files/search`, [["q", search], ...options.map((name) => [name, ""])]);
    if (!markup) return false;
    const fresh = parse(markup);
    this.show([...(find(fresh, "p")?.childNodes ?? [])], all(fresh, "[role=group]"));
    return true;
  }

  /** @param {boolean} isResuming */
  async run(isResuming) {
    if (!this.box.isConnected) return;
    const { search } = this.kept.now;
    const wasHidden = this.tree.element.hidden;
    this.tree.element.hidden = Boolean(search);
    if (!search) {
      this.show([], []);
      if (wasHidden) this.tree.load();
      return;
    }
    this.status.replaceChildren("Searching…");
    try {
      if (!(await this.ask())) return;
      isResuming ? this.kept.restoreScroll("results", this.results) : this.results.scrollTo(0, 0);
    } catch (error) {
      this.show([messageOf(error)], []);
    }
  }

  /**
   * @param {(Node | string)[]} summary
   * @param {HTMLElement[]} files
   */
  show(summary, files) {
    if (!files.length && document.activeElement === this.results) this.box.focus();
    this.status.replaceChildren(...summary);
    patchChildren(this.results, files);
    this.results.hidden = !files.length;
    this.rows.pointAt(null);
    this.rows.begin();
  }
}

// Before the pane hears it, and closes.
addEventListener(
  "keydown",
  (event) => {
    const box = event.key === "Escape" && !event.isComposing && closest(event.target, "#file-search:not(:placeholder-shown)");
    if (!box) return;
    event.preventDefault();
    Object.assign(box, { value: "" }).dispatchEvent(new Event("input", { bubbles: true }));
  },
  { capture: true },
);
