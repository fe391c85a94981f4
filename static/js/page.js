// What every page does.
import "./shared/double_clicks.js";
import "./stored.js";
import "./upsert.js";
import "./attention.js";
import "./notifications.js";
import "./devices/dialog.js";
import "./devices/field_sizing.js";
import "./devices/presence.js";
import "./keys.js";
import "./palette.js";
import "./search.js";
import "./filing.js";
import "./retracing.js";
import "./reading/times.js";
import "./branches/actions.js";
import "./prose/prose.js";
import "./upgrading/reloading.js";
import { toast } from "./requests.js";
import { followServer } from "./stream.js";

const COPIED_MS = 1500;

followServer();

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = button.closest("[data-copyable]").querySelector("[data-copy-source]");
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    return toast("The browser did not allow copying.");
  }
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), COPIED_MS);
});

// So that a key for a new chat leads on to the choice of agent.
document.querySelector(".agents button")?.focus();
