// Hides "Retry this answer" under a message that was taken back. Only the message's own entry says so.
import { byId } from "../shared/dom.js";

const ARRIVED = ".user:is([data-delivery=sent], [data-delivery=delivered], [data-delivery=uncertain])";

const log = byId("log");

function update() {
  let isTakenBack = false;
  for (const element of log.querySelectorAll(`${ARRIVED}, [data-corrects=retry-answer]`)) {
    if (element.classList.contains("user")) isTakenBack = element.hasAttribute("data-abandoned");
    else element.toggleAttribute("hidden", isTakenBack);
  }
}

new MutationObserver(update).observe(log, { childList: true });
// A redraw in place takes `hidden` off.
new MutationObserver(update).observe(log, { subtree: true, attributeFilter: ["data-revision", "hidden"] });
update();
