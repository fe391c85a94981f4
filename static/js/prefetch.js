// Asks for a page while the pointer rests on its link, which is mostly just before a click.
import { closest } from "./shared/dom.js";

// A pointer that only crosses the sidebar asks for nothing.
const RESTING_MS = 50;
// The stream brings an older page up to date, but the user would see it change.
const FRESH_MS = 1500;

/**
 * Gives a function that fetches an address, or takes the page that was fetched ahead.
 * @template Page
 * @param {(link: HTMLAnchorElement) => boolean} isWanted
 * @param {(address: string) => Promise<Page>} fetchPage
 */
export function withPrefetch(isWanted, fetchPage) {
  /** @type {{ address: string, page: Promise<Page>, until: number } | null} */
  let ahead = null;
  /** @type {Element | null} */
  let pointed = null;
  let timer = 0;

  addEventListener("pointerover", ({ target }) => {
    const link = closest(target, "a[href]");
    if (link === pointed) return;
    [pointed, ahead] = [link, null];
    clearTimeout(timer);
    if (!(link instanceof HTMLAnchorElement && isWanted(link))) return;
    timer = window.setTimeout(() => {
      ahead = { address: link.href, page: fetchPage(link.href), until: Date.now() + FRESH_MS };
    }, RESTING_MS);
  });

  return (/** @type {string} */ address) => {
    const taken = ahead;
    ahead = null;
    clearTimeout(timer);
    return taken?.address === address && Date.now() < taken.until ? taken.page : fetchPage(address);
  };
}
