// Lists what an undo would change, and carries it out when that is confirmed.
import { dismiss, show } from "./dialogs.js";
import { fragment } from "./fragments.js";
import { post, toast } from "./requests.js";
import { followEnd } from "./scrolling.js";
import { here, keepPageFor } from "./showing.js";

function prepare(dialog) {
  const form = dialog.querySelector("form");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    event.submitter.disabled = true;
    try {
      await post(form.getAttribute("action"), new FormData(form));
      dismiss(dialog);
      followEnd();
      document.dispatchEvent(new Event("tripod:undone"));
    } catch ({ message }) {
      Object.assign(dialog.querySelector("[role=alert]"), { textContent: message, hidden: false });
      event.submitter.disabled = false;
      event.submitter.focus();
    }
  });
}

export async function offerUndo(query) {
  const holder = document.createElement("div");
  try {
    holder.innerHTML = await keepPageFor(fragment(`${here()}/undo`, query));
  } catch ({ message }) {
    return toast(message);
  }
  if (!document.getElementById("undoing")) show(holder.firstElementChild, prepare);
}
