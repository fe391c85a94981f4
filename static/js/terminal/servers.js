// Addresses of servers on Tripod's own machine.
import { here } from "../showing.js";

export const THIS_MACHINE = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])$/;

/**
 * The way to it by which the browser sends it no cookie of Tripod's.
 * @param {URL} url
 * @param {boolean} isConfined
 */
export function throughTripod(url, isConfined) {
  const isSecure = url.protocol === "https:";
  const query = new URLSearchParams({ path: url.pathname + url.search + url.hash });
  if (isSecure) query.set("secure", "");
  if (isConfined) query.set("confined", "");
  return `${here()}/ports/${url.port || (isSecure ? 443 : 80)}?${query}`;
}
