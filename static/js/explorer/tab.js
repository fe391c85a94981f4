// The Files tab: the tree or a search, and the open file. A narrow pane shows one of the two at a time.
import { claim, here, panelOf, select, showFile, toast } from "../conversation.js";
import { fragment } from "../fragments.js";
import { byId, closest, messageOf } from "../shared/dom.js";
import { OpenFile } from "./file.js";
import { Follower } from "./following.js";
import { Search } from "./search.js";
import { Kept } from "./state.js";
import { Tree } from "./tree.js";

export { quickOpen } from "./quick_open.js";

/** @typedef {HTMLElement | null | undefined} From */

const panel = panelOf("files");

class Explorer {
  root = byId("explorer");
  list = byId("file-list");
  kept = new Kept(this.root);
  file = new OpenFile(this.kept);
  tree = new Tree(this.kept, (path) => this.openFromTree(path), (error) => this.root.isConnected && toast(messageOf(error)));
  search = new Search(this.kept, this.tree, (query) => this.open(query));
  followers = [new Follower(this.list, () => this.tree.follow()), new Follower(this.file.element, () => this.file.follow())];

  constructor() {
    const { file, showsFile } = this.kept.now;
    this.tree.openFile = file?.file ?? "";
    this.root.classList.toggle("shows-file", showsFile);
    this.root.addEventListener("click", ({ target }) => {
      const view = closest(target, "[data-view]")?.dataset.view;
      if (view) this.open({ ...this.kept.now.file, view });
      if (!closest(target, "[data-leave-file]")) return;
      this.turnTo(false);
      this.search.focusList();
    });
  }

  /**
   * By its exact path, so that a deleted file is not taken for its namesake.
   * @param {Record<string, string>} query
   */
  open(query) {
    showFile({ ...query, seen: "" }, this.list.contains(document.activeElement) ? this.list : null);
  }

  /** @param {string} path */
  openFromTree(path) {
    if (path !== this.file.path) return this.open({ file: path });
    // It is where the user left it.
    claim();
    this.turnTo(true);
    if (!this.isListInView) this.file.focus();
  }

  get isListInView() {
    return this.list.checkVisibility({ visibilityProperty: true });
  }

  /** @param {boolean} showsFile */
  turnTo(showsFile) {
    this.kept.set({ showsFile });
    this.root.classList.toggle("shows-file", showsFile);
    this.follow();
  }

  follow() {
    for (const follower of this.followers) follower.wake();
  }
}

/** @type {Explorer | null} */
let explorer = null;

const current = () => (explorer?.root.isConnected ? explorer : null);
const frame = () => (current() ? "" : fragment(`${here()}/files`));

/**
 * @param {string} markup
 * @param {From} from
 */
function show(markup, from) {
  select("files", from);
  const shown = current();
  if (shown) return shown;
  panel.innerHTML = markup;
  explorer = new Explorer();
  return explorer;
}

/**
 * @param {"" | "list" | "search"} focus
 * @param {From} from
 * @param {() => boolean} isWanted
 * @param {() => boolean} hasMoved
 */
export async function openTab(focus, from, isWanted, hasMoved) {
  const markup = await frame();
  if (!isWanted()) return false;
  const wasDrawn = current();
  const shown = show(markup, from);
  const { search, file, kept } = shown;
  if (wasDrawn) search.renew();
  // The key for Files, pressed in the open file, leads back to the tree.
  const toList = focus === "search" || (focus === "list" && file.element.contains(document.activeElement));
  shown.turnTo(kept.now.showsFile && !toList);
  if (hasMoved()) return true;
  if (focus === "search") {
    search.box.focus();
    search.box.select();
  } else if (focus && shown.isListInView) search.focusList();
  else if (focus) file.focus();
  return true;
}

/**
 * @param {URLSearchParams} query
 * @param {From} from
 * @param {() => boolean} isWanted
 * @param {() => boolean} hasMoved
 */
export async function openFile(query, from, isWanted, hasMoved) {
  if (!isWanted()) return false;
  const [markup, contents] = await Promise.all([frame(), fragment(`${here()}/file`, query)]);
  if (!isWanted()) return false;
  const shown = show(markup, from);
  const { file, list, tree } = shown;
  file.show(contents, Object.fromEntries(query));
  shown.turnTo(true);
  tree.reveal(file.path);
  // With both in view, the keys stay in the list, to go on to the next file.
  if (!hasMoved() && (from !== list || !shown.isListInView)) file.focus();
  return true;
}

for (const type of ["focus", "resize"]) addEventListener(type, () => current()?.follow());
document.addEventListener("visibilitychange", () => current()?.follow());
document.addEventListener("selectionchange", () => current()?.file.lines.takeSelection());
// A search costs too much to repeat each second, so it waits for a turn's end or the user's return.
const renewSearch = () => current()?.search.renew();
addEventListener("focus", renewSearch);
new MutationObserver(renewSearch).observe(byId("header"), { subtree: true, attributeFilter: ["data-conversation-state"] });
// Nobody waits for the search of a tab that has been emptied.
new MutationObserver(() => current() || explorer?.search.stop()).observe(panel, { childList: true });
