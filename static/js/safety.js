// The buttons for approvals, review and undo.
import { offer } from "./actions.js";
import { review } from "./review.js";
import { offerUndo } from "./undoing.js";

offer({ review: (button) => review(button.dataset.review, button) });

document.addEventListener("click", ({ target }) => {
  const group = target.closest("[data-tick-all]")?.closest("[role=group]");
  for (const box of group?.querySelectorAll("input:enabled") ?? []) box.checked = true;
  const button = target.closest("[data-review], button[data-undo]");
  if (button?.matches("[data-review]")) review(button.dataset.review, button);
  else if (button) offerUndo(button.dataset.undo);
});

document.getElementById("approvals").addEventListener("beforetoggle", ({ target, newState }) => {
  if (newState === "open") target.dispatchEvent(new Event("opening"));
});
