// Opens the form that edits a message or retries an answer, inside its entry. One is open at a time.
import { fragment } from "../fragments.js";
import { aroundRedraws } from "../redraws.js";
import { post, toast } from "../requests.js";
import { followEnd } from "../scrolling.js";
import { byId, closest, field, find, messageOf, parse } from "../shared/dom.js";
import { goTo, here, keepPageFor, onArriving, onLeaving } from "../showing.js";
import { namesStartingWith, recall, remember } from "../storage.js";
import { submitsText } from "./enter.js";
import "./retry_buttons.js";

// With an entry's id after it, the name of that message's half-made edit.
const DRAFT = "edited:";

/** @type {{ entryId: string, form: HTMLFormElement } | null} */
let opened = null;

function close() {
  opened?.form.remove();
  opened = null;
}

function cancel() {
  const entry = opened?.form.parentElement;
  if (opened) remember(DRAFT + opened.entryId, "");
  close();
  if (entry) find(entry, "[data-corrects]")?.focus();
}

/**
 * @param {HTMLFormElement} form
 * @param {string} entryId
 * @param {HTMLElement | null} button
 */
async function submit(form, entryId, button) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    const address = (await post(form.getAttribute("action"), new FormData(form, button))).headers.get("HX-Redirect");
    remember(DRAFT + entryId, "");
    if (opened?.form === form) close();
    if (address) return goTo(address);
    followEnd();
    // After a tap, focusing the box would bring up a phone's keyboard.
    if (matchMedia("(hover: hover)").matches) byId("message").focus();
  } catch (error) {
    Object.assign(find(form, "[role=alert]") ?? {}, { textContent: messageOf(error), hidden: false });
    form.ariaBusy = null;
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {string} entryId
 */
function prepare(form, entryId) {
  const editor = field(form, "textarea");
  const draft = recall(DRAFT + entryId);
  if (editor && draft) editor.value = draft;
  editor?.addEventListener("input", () => remember(DRAFT + entryId, editor.value));
  form.addEventListener("click", ({ target }) => closest(target, "[data-cancels]") && cancel());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(form, entryId, event.submitter);
  });
  form.addEventListener("keydown", (event) => {
    const cancels = event.key === "Escape" && !event.isComposing;
    if (!cancels && !(event.target === editor && submitsText(event))) return;
    // Escape would otherwise stop a running turn too.
    event.preventDefault();
    event.stopPropagation();
    if (cancels) cancel();
    else form.requestSubmit();
  });
}

/**
 * @param {string} entryId
 * @param {string} action
 */
async function open(entryId, action) {
  const markup = await keepPageFor(fragment(`${here()}/entries/${entryId.replace("entry-", "")}/${action}`));
  const form = /** @type {HTMLFormElement} */ (parse(markup).firstElementChild);
  close();
  prepare(form, entryId);
  document.getElementById(entryId)?.append(form);
  opened = { entryId, form };
  return form;
}

byId("log").addEventListener("click", async ({ target }) => {
  const button = closest(target, "[data-corrects]");
  const entry = closest(button, ".entry");
  if (!button || !entry) return;
  try {
    const form = await open(entry.id, button.dataset.corrects ?? "");
    const editor = field(form, "textarea");
    (editor ?? find(form, "select, .primary"))?.focus({ preventScroll: true });
    editor?.setSelectionRange(editor.value.length, editor.value.length);
    form.scrollIntoView({ block: "nearest" });
  } catch (error) {
    toast(messageOf(error));
  }
});

// The server's markup for the entry has no form in it.
aroundRedraws((/** @type {Element[]} */ redrawn) => {
  if (!opened) return null;
  const { entryId, form } = opened;
  if (!redrawn.some((element) => element.contains(form))) return null;
  const focused = find(form, ":focus");
  form.remove();
  return () => {
    if (opened?.form !== form) return;
    document.getElementById(entryId)?.append(form);
    focused?.focus({ preventScroll: true });
  };
});

// The form says whether files are left to undo.
document.addEventListener("tripod:undone", async () => {
  if (!opened) return;
  const { entryId, form } = opened;
  const markup = await fragment(form.getAttribute("action") ?? "").catch(() => "");
  const fresh = markup && parse(markup).firstElementChild;
  if (!fresh || opened?.entryId !== entryId) return;
  find(form, "p.hint")?.replaceWith(find(fresh, "p.hint") ?? "");
  if (!find(fresh, "[data-undo]")) find(form, "[data-undo]")?.remove();
  (field(form, "textarea") ?? find(form, ".primary"))?.focus();
});

onLeaving(close);
onArriving(() => {
  const drafts = namesStartingWith(DRAFT);
  const editable = [...byId("log").querySelectorAll(".user:has([data-corrects=edit])")];
  const entry = editable.filter(({ id }) => drafts.includes(DRAFT + id)).at(-1);
  // The draft is kept, and comes back when the user next edits that message.
  if (entry) open(entry.id, "edit").catch(() => {});
});
