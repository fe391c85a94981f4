// Asks the server to look at the agents' own stores when there is reason to think that they have changed.
import { post, toast } from "./requests.js";

// Long enough to have taken a turn in a terminal.
const AWAY_MS = 10_000;

const { project, conversation } = document.body.dataset;
const refresh = (how) => post("/stored/refresh", { project, conversation, ...how });
const quietly = () => {};

const [visit] = performance.getEntriesByType("navigation");
const isDeliberate = visit?.type === "reload" || !document.referrer;
refresh(isDeliberate ? { again: "1" } : {}).catch(quietly);

let leftAt = Infinity;
addEventListener("blur", () => (leftAt = Date.now()));
addEventListener("focus", () => {
  if (Date.now() - leftAt > AWAY_MS) refresh({ again: "1" }).catch(quietly);
  leftAt = Infinity;
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("#refresh-stored")) refresh({ asked: "1" }).catch((error) => toast(error.message));
});
