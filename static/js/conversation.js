// What a conversation's page does.
import "./composer.js";
import "./scrolling.js";
import { post } from "./requests.js";

const page = document.body.dataset;
const header = document.getElementById("header");

function markSeen() {
  if (!document.hidden) post(`/c/${page.conversation}/seen`).catch(() => {});
}
markSeen();
addEventListener("focus", markSeen);
document.addEventListener("visibilitychange", markSeen);

new MutationObserver(() => {
  document.title = `${header.dataset.title} · Tripod`;
  if ("unread" in header.dataset) markSeen();
}).observe(header, { attributeFilter: ["data-title", "data-unread"] });

setInterval(() => {
  if (page.connection !== "live") return;
  for (const timer of document.querySelectorAll("[data-since]")) {
    const seconds = Math.max(0, Math.floor(Date.now() / 1000 - timer.dataset.since));
    timer.textContent = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  }
}, 1000);
