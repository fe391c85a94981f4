// The buttons that review and undo changes. Their code is fetched when one is first pressed.
import { offer } from "./actions.js";

const review = async (button) => (await import("./review.js")).review(button.dataset.review, button);

offer({ review });

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-review], [data-undo]");
  if (button?.matches("[data-review]")) review(button);
  else if (button) (await import("./undoing.js")).offerUndo(button.dataset.undo);
});

document.getElementById("approvals").addEventListener("beforetoggle", ({ target, newState }) => {
  if (newState === "open") target.dispatchEvent(new Event("opening"));
});
