// Puts something into the pane. Each function resolves to whether it is now shown, and tells the user why not.
import { fragment } from "../fragments.js";
import { htmx, toast } from "../requests.js";
import { messageOf } from "../shared/dom.js";
import { here } from "../showing.js";
import { claim, focusIn, keep, latestClaim, panelOf, paneState, select } from "./frame.js";
import { loadChanges, loadExplorer } from "./loading.js";

/** @typedef {import("./frame.js").Tab} Tab */
/** @typedef {string | Record<string, string> | URLSearchParams} Query */
/** @typedef {HTMLElement | null | undefined} From */

/** @param {(isWanted: () => boolean, hasMoved: () => boolean) => Promise<boolean>} work */
async function attempt(work) {
  const isWanted = claim();
  try {
    return await work(isWanted, watchFocus());
  } catch (error) {
    if (isWanted()) toast(messageOf(error));
    return false;
  }
}

/** Gives a test of whether the user has gone somewhere else to type since. */
function watchFocus() {
  const before = document.activeElement;
  return () => document.activeElement !== before && Boolean(document.activeElement?.matches("iframe, input, textarea"));
}

/**
 * @param {Tab} tab
 * @param {string} markup
 */
function fill(tab, markup) {
  const panel = panelOf(tab);
  panel.innerHTML = markup;
  htmx.process(panel);
  panel.dispatchEvent(new Event("tripod:pane-filled"));
}

/**
 * @param {string} scope
 * @param {From} from
 */
export const showChanges = (scope, from, takesFocus = true) =>
  attempt(async (isWanted, hasMoved) => {
    const [markup] = await Promise.all([fragment(`${here()}/changes`, { scope }), loadChanges()]);
    if (!isWanted()) return false;
    keep({ scope });
    select("changes", from);
    fill("changes", markup);
    if (takesFocus && !hasMoved()) focusIn(panelOf("changes"));
    return true;
  });

/**
 * @param {string} route
 * @param {Query} query
 * @param {From} from
 */
export const showOther = (route, query, from, takesFocus = true) =>
  attempt(async (isWanted, hasMoved) => {
    const markup = await fragment(`${here()}/${route}`, query);
    if (!isWanted()) return false;
    keep({ other: { route, query: String(new URLSearchParams(query)) } });
    select("other", from);
    fill("other", markup);
    if (takesFocus && !hasMoved()) focusIn(panelOf("other"));
    return true;
  });

/**
 * @param {Query} query Its `file`, and perhaps a `line` and a `column`.
 * @param {From} from
 */
export const showFile = (query, from) =>
  attempt(async (isWanted, hasMoved) => (await loadExplorer()).openFile(new URLSearchParams(query), from, isWanted, hasMoved));

/**
 * @param {"" | "list" | "search"} focus
 * @param {From} from
 */
export const showFiles = (focus, from) =>
  attempt(async (isWanted, hasMoved) => (await loadExplorer()).openTab(focus, from, isWanted, hasMoved));

/**
 * As it was left. The focus stays where it is.
 * @param {Tab} tab
 */
export async function resume(tab) {
  const { scope = "", other } = paneState();
  claim();
  select(tab);
  if (tab === "files") return showFiles("", null);
  if (panelOf(tab).childElementCount) return panelOf(tab).dispatchEvent(new Event("tripod:pane-resumed"));
  if (tab === "other" && other) return showOther(other.route, other.query, null, false);
  const [showing, isLatest] = [showChanges(scope, null, false), latestClaim()];
  // The turn or the commit that it showed may be gone.
  if (!(await showing) && scope && isLatest()) showChanges("", null, false);
}
