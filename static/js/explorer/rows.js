// A list that keeps the focus itself, and points at one of its rows.
import { all, closest, find } from "../shared/dom.js";

const ROW = "[role=treeitem], [role=option]";
const PAGE = 15;

let ids = 0;

/** @param {HTMLElement} row */
export const pathOf = (row) => decodeURIComponent(row.dataset.path ?? "");

export class Rows {
  /**
   * @param {HTMLElement} list
   * @param {(row: HTMLElement) => void} choose
   */
  constructor(list, choose) {
    this.list = list;
    list.addEventListener("click", ({ target }) => {
      const row = closest(target, ROW);
      this.pointAt(row);
      if (row) choose(row);
    });
    list.addEventListener("focus", () => this.begin());
    list.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      const rows = this.all;
      const at = this.active ? rows.indexOf(this.active) : -1;
      const to = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + PAGE, PageUp: at - PAGE, Home: 0, End: rows.length }[event.key];
      if (to !== undefined) this.pointAt(rows[Math.max(0, Math.min(to, rows.length - 1))]);
      else if (this.active && (event.key === "Enter" || event.key === " ")) choose(this.active);
      else return;
      event.preventDefault();
    });
  }

  get all() {
    return all(this.list, ROW);
  }

  get active() {
    return find(this.list, ".active");
  }

  /** The keys need a row to start from. */
  begin() {
    if (!this.active && this.list.matches(":focus-visible")) this.pointAt(find(this.list, "[aria-selected=true]") ?? this.all[0]);
  }

  /** @param {HTMLElement | null | undefined} row */
  pointAt(row, scrolls = true) {
    if (!this.active) this.list.removeAttribute("aria-activedescendant");
    if (!row) return;
    this.active?.classList.remove("active");
    row.classList.add("active");
    row.id ||= `file-row-${++ids}`;
    this.list.setAttribute("aria-activedescendant", row.id);
    if (scrolls) row.scrollIntoView({ block: "nearest" });
  }

  /** @param {HTMLElement | undefined} row */
  markOpen(row) {
    find(this.list, "[aria-selected]")?.removeAttribute("aria-selected");
    row?.setAttribute("aria-selected", "true");
  }
}
