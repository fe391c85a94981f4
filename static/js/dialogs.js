// Dialogs are in the page only while open, so their words never pass for its controls.
import { offer } from "./actions.js";
import { nameKeys } from "./keys.js";
import { onLeaving } from "./showing.js";
import { closeSidebar } from "./sidebar.js";

const preparations = {};

export const onOpening = (name, prepare) => (preparations[name] = prepare);

export function dismiss(dialog) {
  dialog.close();
  dialog.remove();
}

function toggle(name) {
  const open = document.querySelector("dialog.overlay");
  if (open) dismiss(open);
  if (open?.id !== name) openDialog(name);
}

export function openDialog(name) {
  closeSidebar();
  const dialog = document.importNode(document.getElementById(`${name}-template`).content.firstElementChild, true);
  nameKeys(dialog);
  return show(dialog, preparations[name]);
}

export function show(dialog, prepare) {
  document.body.append(dialog);
  prepare?.(dialog);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", ({ target }) => (target === dialog || target.closest("[data-closes]")) && dismiss(dialog));
  dialog.showModal();
  return dialog;
}

offer({ open: (button) => toggle(button.dataset.opens) });
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-opens]");
  if (button) toggle(button.dataset.opens);
});
// Tab leads out of a popover, which must not then cover what has the focus.
document.addEventListener("keyup", ({ key, target }) => {
  if (key !== "Tab") return;
  const focused = target.getBoundingClientRect();
  for (const popover of document.querySelectorAll(":popover-open")) {
    const { left, right, top, bottom } = popover.getBoundingClientRect();
    const covers = focused.left < right && focused.right > left && focused.top + focused.height / 2 > top && focused.top < bottom;
    if (covers && !popover.contains(target) && target !== document.body) popover.hidePopover();
  }
});
onLeaving(() => document.querySelectorAll("dialog").forEach(dismiss));
