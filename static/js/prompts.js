// Ctrl+R: finds an earlier prompt, and adds it to what is in the message box.
import { dismiss, onOpening } from "./dialogs.js";
import { fragment, latestOnly } from "./fragments.js";
import { Listbox } from "./listbox.js";
import { toast } from "./requests.js";

const box = document.getElementById("message");

function addToDraft(text) {
  const addition = (/\S$/.test(box.value) ? "\n\n" : "") + text;
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
  // Unlike setting the value, this can be undone with Ctrl+Z.
  if (document.activeElement === box && document.execCommand("insertText", false, addition)) return;
  box.value += addition;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

onOpening("prompts", (dialog) => {
  const input = dialog.querySelector("input");
  const list = dialog.querySelector("[role=listbox]");
  const requests = latestOnly();
  const listbox = new Listbox(dialog);
  let searched;

  function fail(error) {
    dismiss(dialog);
    toast(error.message);
  }

  async function search() {
    const markup = await requests.get("/prompts", { q: input.value });
    if (markup === null) return;
    list.innerHTML = markup;
    list.removeAttribute("aria-busy");
    listbox.activate(list.firstElementChild);
  }

  async function choose(option) {
    const text = option && (await fragment(option.dataset.text).catch(fail));
    if (!text || !dialog.open) return;
    dismiss(dialog);
    addToDraft(text);
  }

  input.addEventListener("input", () => (searched = search().catch(fail)));
  input.addEventListener("keydown", async (event) => {
    if (event.isComposing || event.keyCode === 229) return;
    // As in a shell, the same key goes on to the next match.
    const direction = event.ctrlKey && event.key === "r" ? 1 : { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction && event.key !== "Enter") return;
    event.preventDefault();
    await searched;
    if (direction) listbox.move(direction);
    else choose(listbox.active);
  });
  list.addEventListener("click", ({ target }) => choose(target.closest("[role=option]")));
  searched = search().catch(fail);
});
