// Asks the server to look at the agents' own stores when there is reason to think that they have changed.
import { post, tell, toast } from "./requests.js";
import { onArriving } from "./showing.js";

// Long enough to have taken a turn in a terminal.
const AWAY_MS = 10_000;
const REFRESH = "/stored/refresh";

const page = document.body.dataset;
const fields = (how) => ({ project: page.project, conversation: page.conversation, ...how });

const [visit] = performance.getEntriesByType("navigation");
let isDeliberate = visit?.type === "reload" || !document.referrer;
onArriving(() => {
  tell(REFRESH, fields(isDeliberate && { again: "1" }));
  isDeliberate = false;
});

let leftAt = Infinity;
addEventListener("blur", () => (leftAt = Date.now()));
addEventListener("focus", () => {
  if (Date.now() - leftAt > AWAY_MS) tell(REFRESH, fields({ again: "1" }));
  leftAt = Infinity;
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("#refresh-stored")) post(REFRESH, fields({ asked: "1" })).catch((error) => toast(error.message));
});
