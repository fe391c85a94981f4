// Fetches the Usage page's totals for the reader's own days, which only the browser knows.
import { latestOnly } from "../fragments.js";
import { aroundRedraws } from "../redraws.js";

const MINUTE_MS = 60_000;
const requests = latestOnly();
let shown = "";

/** @param {number} count */
function days(count) {
  const now = new Date();
  const [year, month, day] = [now.getFullYear(), now.getMonth(), now.getDate()];
  return {
    today: new Date(Date.UTC(year, month, day)).toISOString().slice(0, 10),
    starts: Array.from({ length: count }, (_, back) => new Date(year, month, day - back).getTime() / 1000).join(),
  };
}

async function refresh() {
  const [period, totals] = [document.getElementById("period"), document.getElementById("totals")];
  if (!(period instanceof HTMLSelectElement && totals)) return;
  const query = days(Number(period.value));
  const wanted = `${query.starts} ${document.getElementById("coverage")?.dataset.spent}`;
  if (wanted === shown) return;
  shown = wanted;
  try {
    const markup = await requests.get("/usage/totals", query);
    if (markup !== null) totals.innerHTML = markup;
  } catch (error) {
    shown = "";
    totals.textContent = /** @type {Error} */ (error).message;
  }
}

refresh();
aroundRedraws(() => refresh);
document.getElementById("period")?.addEventListener("change", refresh);
// A day ends.
setInterval(refresh, MINUTE_MS);
