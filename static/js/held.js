// The editor of a held message. Every tab shows it, but only the one that asked for it gives it the focus.
import { submitsText } from "./correcting/enter.js";
import { aroundRedraws } from "./redraws.js";
import { onArriving } from "./showing.js";
import { recallObject, remember } from "./storage.js";

const pending = document.getElementById("pending");
let asked = null;

pending.addEventListener("click", ({ target }) => {
  if (target.closest("button[value=edit]")) asked = target.closest("li").id;
  if (target.closest("li button[name=change]")) keepEdit(target.closest("li"));
});

// An edit that is not saved yet outlasts a visit to another conversation, and a reload.
const edits = () => recallObject("edits");

/** With no text, it is forgotten. */
function keepEdit({ id }, text) {
  const kept = Object.entries({ ...edits(), [id]: text }).filter(([one, edit]) => edit && document.getElementById(one));
  remember("edits", kept.length ? JSON.stringify(Object.fromEntries(kept)) : "");
}

pending.addEventListener("input", ({ target }) => keepEdit(target.closest("li"), target.value));
onArriving(() => {
  for (const editor of pending.querySelectorAll("textarea")) editor.value = edits()[editor.closest("li").id] ?? editor.value;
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
  const change = event.key === "Escape" ? "cancel" : submitsText(event) && event.target === editor && "save";
  if (!change) return;
  event.preventDefault();
  editor.form.querySelector(`button[value=${change}]`).click();
});
