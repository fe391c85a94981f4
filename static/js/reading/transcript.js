// Puts the parts of this folder to work, in their order.
import { aroundRedraws } from "../redraws.js";
import { onArriving, onLeaving } from "../showing.js";
import { showSought } from "../sought.js";
import { log, unfolded } from "./entries.js";
import { settleFolds } from "./folds.js";
import { watchGaps } from "./gaps.js";
import "./outline.js";
import { arrive, leave, restoreForms } from "./place.js";
import { showTimes } from "./times.js";
import { trim } from "./trimming.js";
import "./unloaded.js";

const gaps = log.getElementsByClassName("missing");

function afterRedraw() {
  settleFolds();
  trim();
  // Once the user has answered, it marks nothing.
  if (log.querySelector("#new-line ~ [data-delivery=waiting], #new-line ~ [data-delivery=sent]")) document.getElementById("new-line")?.remove();
}

let watched = 0;
aroundRedraws((/** @type {Element[]} */ _, /** @type {boolean} */ onlyGrows) => {
  if (onlyGrows) return null;
  return () => {
    afterRedraw();
    if (gaps.length !== watched) watchGaps();
    watched = gaps.length;
  };
});

onLeaving(leave);
onArriving(() => {
  const query = new URLSearchParams(location.search);
  unfolded.clear();
  for (const turn of log.dataset.unfolded?.split(",").filter(Boolean) ?? []) unfolded.add(turn);
  settleFolds();
  showTimes();
  restoreForms();
  if (!query.has("returning")) showSought(query);
  if (query.has("entry")) history.replaceState(null, "", location.pathname);
  arrive(query);
  watchGaps();
});
