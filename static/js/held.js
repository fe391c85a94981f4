// The editor of a held message. Every tab shows it, but only the one that asked for it gives it the focus.
import { aroundRedraws } from "./redraws.js";

const pending = document.getElementById("pending");
let asked = null;

pending.addEventListener("click", ({ target }) => {
  if (target.closest("button[value=edit]")) asked = target.closest("li").id;
});

aroundRedraws(() => () => {
  const editor = asked && document.getElementById(asked)?.querySelector("textarea");
  if (!editor) return;
  asked = null;
  editor.focus();
  editor.setSelectionRange(editor.value.length, editor.value.length);
});

pending.addEventListener("keydown", (event) => {
  const editor = event.target.closest("form")?.querySelector("textarea");
  if (!editor || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  const change = event.key === "Escape" ? "cancel" : event.key === "Enter" && event.target === editor && "save";
  if (!change) return;
  event.preventDefault();
  editor.form.querySelector(`button[value=${change}]`).click();
});
