// What a conversation's page does.
import "./pane/frame.js";
import "./page.js";
import "./composer.js";
import "./selection.js";
import "./correcting/forms.js";
import "./correcting/quoting.js";
import "./focus.js";
import "./held.js";
import "./prompts.js";
import "./reading/transcript.js";
import "./transcript.js";
import "./files.js";
import "./new_chat/start.js";
import "./new_chat/tour.js";
import "./login/dialog.js";
import "./terminal/frame.js";
import "./switching.js";
import { onConnectionChange } from "./connection.js";
import { offer } from "./actions.js";
import { tell } from "./requests.js";
import { followEnd, turnPage } from "./scrolling.js";
import { here, onArriving } from "./showing.js";
import { currentLink, onListChange } from "./sidebar.js";

export * from "./pane/lent.js";

const page = document.body.dataset;

function markSeen() {
  if (!document.hidden) tell(`${here()}/seen`);
}
const markNewsSeen = () => currentLink()?.hasAttribute("data-unread") && markSeen();

onArriving(markSeen);
addEventListener("focus", markSeen);
document.addEventListener("visibilitychange", markSeen);
onListChange(markNewsSeen);
onConnectionChange(markNewsSeen);

offer({
  latest: followEnd,
  pageUp: () => turnPage(-1),
  pageDown: () => turnPage(1),
  question(control) {
    control.closest("[data-kind]").scrollIntoView({ block: "nearest" });
    control.focus();
  },
});

function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  return seconds < 60 ? `${seconds}s` : minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

setInterval(() => {
  if (page.connection !== "live") return;
  const now = Date.now() / 1000;
  for (const timer of document.querySelectorAll("[data-since]")) {
    timer.textContent = duration(Math.max(0, Math.floor(now - timer.dataset.since)));
  }
  for (const timer of document.querySelectorAll("[data-until]")) {
    const left = Math.ceil(timer.dataset.until - now);
    timer.textContent = left > 0 ? `in ${duration(left)}` : "now";
  }
}, 1000);
