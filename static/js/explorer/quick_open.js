// The dialog that finds a file by a part of its name.
import { dismiss, here, showFile } from "../conversation.js";
import { fragment, latestOnly } from "../fragments.js";
import { Listbox } from "../listbox.js";
import { all, closest, find, messageOf, parse } from "../shared/dom.js";
import { pathOf } from "./rows.js";

const SLOW_MS = 150;

/**
 * @param {HTMLDialogElement} dialog
 * @param {HTMLElement | null} from
 */
export function quickOpen(dialog, from) {
  const [address, requests, listbox] = [`${here()}/files/names`, latestOnly(), new Listbox(dialog)];
  const input = /** @type {HTMLInputElement} */ (listbox.input);
  const [list, status] = all(dialog, "[role=listbox], [role=status]");
  const active = () => find(list, "[aria-selected=true]");
  /** @type {string | null} */
  let answered = null;

  async function ask() {
    const typed = input.value;
    list.ariaBusy = "true";
    const markup = await requests.get(address, { q: typed }).catch((error) => {
      list.replaceChildren();
      listbox.activate(null);
      status.textContent = messageOf(error);
    });
    if (markup !== null) list.ariaBusy = null;
    if (!markup) return;
    const fresh = parse(markup);
    // A newer listing for the same words must not move the user's choice.
    const kept = typed === answered && active() !== list.firstElementChild && active()?.dataset.path;
    answered = typed;
    status.textContent = find(fresh, "p")?.textContent ?? "";
    list.replaceChildren(...all(fresh, "[role=option]"));
    listbox.activate(all(list, "[role=option]").find(({ dataset }) => dataset.path === kept) ?? list.firstElementChild);
  }

  /** @param {HTMLElement | null} option */
  function choose(option) {
    if (!option || !dialog.open) return;
    const { line, column } = option.dataset;
    dismiss(dialog);
    showFile({ file: pathOf(option), ...(line && { line }), ...(column && { column }), seen: "" }, from);
  }

  let asking = ask();
  const askAgain = () => {
    if (dialog.isConnected) asking = ask();
    return asking;
  };
  // The last listing answers at once, while a new one is made to find the files that came since.
  const relisting = fragment(address, { fresh: "" }).then(askAgain, () => {});
  setTimeout(() => answered === null && list.ariaBusy && status.replaceChildren("Listing the files…"), SLOW_MS);

  input.addEventListener("input", askAgain);
  input.addEventListener("keydown", async (event) => {
    if (event.isComposing || event.keyCode === 229) return;
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction && event.key !== "Enter") return;
    event.preventDefault();
    if (direction) return listbox.move(direction);
    const typed = input.value;
    while (list.ariaBusy) await asking;
    if (!active()) await relisting;
    if (input.value === typed) choose(active());
  });
  dialog.addEventListener("click", ({ target }) => choose(closest(target, "[role=option]")));
}
