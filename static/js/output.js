// A command's output: follows it while it is live, and fetches all of it on request.
import { aroundRedraws } from "./redraws.js";
import { htmx } from "./requests.js";
import { onArriving } from "./showing.js";

const NEAR_END = 8;
const log = document.getElementById("log");

const liveOutputs = () => [...log.querySelectorAll("details[open] > .inside > .output.live")];
const isAtEnd = (output) => output.scrollHeight - output.scrollTop - output.clientHeight < NEAR_END;
const toEnd = (output) => (output.scrollTop = output.scrollHeight);
const fetchWhole = (fold) => htmx.trigger(fold, "wanted");

aroundRedraws((_, onlyGrows) => {
  if (onlyGrows) return null;
  const before = liveOutputs();
  const scrolledUp = before.filter((output) => !isAtEnd(output));
  const partial = [...log.querySelectorAll(".whole.so-far[open]")];
  return () => {
    for (const output of new Set([...before, ...liveOutputs()])) if (!scrolledUp.includes(output)) toEnd(output);
    partial.filter((fold) => fold.isConnected && !fold.matches(".so-far")).forEach(fetchWhole);
  };
});

log.addEventListener("toggle", ({ target }) => {
  if (target.matches(".whole[open]")) fetchWhole(target);
  else liveOutputs().filter((output) => target.contains(output)).forEach(toEnd);
}, { capture: true });

onArriving(() => liveOutputs().forEach(toEnd));
