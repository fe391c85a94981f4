// Hides "Retry this answer" when its message is taken back, and shows it on a return. Only the message is redrawn then.
import { latestOf } from "../reading/unloaded.js";
import { aroundRedraws } from "../redraws.js";
import { byId } from "../shared/dom.js";

const log = byId("log");

function updateRetryButtons() {
  for (const button of /** @type {NodeListOf<HTMLElement>} */ (log.querySelectorAll("[data-corrects][data-message]"))) {
    const message = latestOf(button.dataset.message ?? "");
    if (message) button.toggleAttribute("hidden", message.hasAttribute("data-abandoned"));
  }
}

aroundRedraws((/** @type {Element[]} */ _, /** @type {boolean} */ onlyGrows) => (onlyGrows ? null : updateRetryButtons));
