// The notice of what was just done to a conversation, with its Undo. It outlasts the page that a deletion leaves.
import { post, toast } from "./requests.js";

const KEPT = "tripod:undo";
const SHOWN_MS = 15_000;

const notice = document.getElementById("filed");
let timer;

function forget() {
  sessionStorage.removeItem(KEPT);
  notice.replaceChildren();
}

function expire() {
  if (notice.matches(":hover, :focus-within")) timer = setTimeout(expire, SHOWN_MS / 3);
  else forget();
}

/** With `back`, undoing also returns to that address. Gives the notice's data. */
export function offerUndo({ markup, back = "", until = Date.now() + SHOWN_MS }) {
  sessionStorage.setItem(KEPT, JSON.stringify({ markup, back, until }));
  notice.innerHTML = markup;
  clearTimeout(timer);
  timer = setTimeout(expire, until - Date.now());
  return Object.assign(notice.firstElementChild.dataset, { back });
}

notice.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { id, undo, back } = notice.firstElementChild.dataset;
  try {
    if (button.id === "undo") await post(`/c/${id}/filing`, JSON.parse(undo));
    if (button.dataset.files) {
      const markup = await (await post(`/c/${id}/filing`, { action: button.dataset.files })).text();
      offerUndo({ markup, back });
      return document.getElementById("undo").focus();
    }
  } catch (error) {
    return toast(error.message);
  }
  if (button.matches(":focus-visible")) document.getElementById("message")?.focus();
  forget();
  if (back && button.id === "undo") location.assign(back);
});

const kept = JSON.parse(sessionStorage.getItem(KEPT));
if (kept?.until > Date.now()) offerUndo(kept);
