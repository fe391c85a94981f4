// What the entries of a transcript do when they are used.
import "./output.js";
import { toast } from "./requests.js";

const COPIED_MS = 1500;
const log = document.getElementById("log");

log.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy-from]");
  if (!button) return;
  const text = fetch(button.dataset.copyFrom).then(async (response) => {
    if (!response.ok) throw new Error();
    return new Blob([await response.text()], { type: "text/plain" });
  });
  try {
    // Given as a promise, since Safari allows a write only during the click itself.
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
  } catch {
    return toast("The message could not be copied.");
  }
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), COPIED_MS);
});

// Starting to type one's own answer clears the choice. Choosing again makes the text a note on it.
log.addEventListener("beforeinput", ({ target }) => {
  if (!target.dataset.overrides || target.value) return;
  for (const choice of target.form.querySelectorAll(`[name=${target.dataset.overrides}]:checked`)) choice.checked = false;
});
