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
 * @param {(address: string) => string | undefined} versionOf A page is not used once this has changed.
 */
export function withPrefetch(isWanted, fetchPage, versionOf) {
  /** @type {{ address: string, page: Promise<Page>, version: string | undefined, until: number } | null} */
  let ahead = null;
  /** @type {Element | null} */
  let pointed = null;
  let timer = 0;

  // Not pointerover, which also comes when the rows move under a pointer that has been left there.
  addEventListener("pointermove", ({ target }) => {
    const link = closest(target, "a[href]");
    if (link === pointed) return;
    [pointed, ahead] = [link, null];
    clearTimeout(timer);
    if (!(link instanceof HTMLAnchorElement && isWanted(link))) return;
    timer = window.setTimeout(() => {
      ahead = { address: link.href, page: fetchPage(link.href), version: versionOf(link.href), until: Date.now() + FRESH_MS };
    }, RESTING_MS);
  });

  return (/** @type {string} */ address) => {
    const taken = ahead;
    ahead = null;
    clearTimeout(timer);
    const isFresh = taken?.address === address && taken.version === versionOf(address) && Date.now() < taken.until;
    return isFresh ? taken.page : fetchPage(address);
  };
}
