// The project's notes, beside the transcript.
import { offer } from "./actions.js";
import { showBeside } from "./viewer.js";

const notes = () => showBeside("notes", {}, document.getElementById("open-menu"));

offer({ notes });
document.addEventListener("click", ({ target }) => target.closest("#open-notes") && notes());

document.addEventListener("htmx:after:request", ({ target, detail }) => {
  if (target.id === "new-note" && detail.ctx.response?.status === 200) target.reset();
});
