// Keeps the header's branch current, by asking whenever something may have changed it.
import { fragment } from "./fragments.js";
import { here, onArriving } from "./showing.js";

const GAP_MS = 500;

const branch = document.getElementById("branch");

let shown = "";
let wanted = false;

async function refresh() {
  wanted = true;
  if (branch.ariaBusy || document.hidden) return;
  wanted = false;
  branch.ariaBusy = true;
  const [began, asked] = [performance.now(), here()];
  const markup = await fragment(`${asked}/branch`).catch(() => shown);
  if (asked === here() && markup !== shown) branch.innerHTML = shown = markup;
  // Where git is slow, it is asked less often.
  setTimeout(() => {
    branch.ariaBusy = null;
    if (wanted) refresh();
  }, Math.max(GAP_MS, performance.now() - began));
}

const isTool = (node) => node.dataset?.kind === "tool";
const watch = (id, options, matters = () => true) =>
  new MutationObserver((changes) => changes.some(matters) && refresh()).observe(document.getElementById(id), options);

// The start of a turn changes nothing, and git would take a core from the agent.
const hasJustBegun = (node) => ["starting", "working"].includes(node.dataset.conversationState);
watch("header", { subtree: true, attributeFilter: ["data-conversation-state"] }, ({ target }) => !hasJustBegun(target));
watch("log", { subtree: true, attributeFilter: ["data-status"] });
watch("log", { subtree: true, childList: true }, ({ addedNodes }) => [...addedNodes].some(isTool));
addEventListener("focus", refresh);
document.addEventListener("visibilitychange", refresh);
onArriving(() => {
  branch.innerHTML = shown = "";
  refresh();
});
