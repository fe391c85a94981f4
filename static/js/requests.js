// Every request carries the write key, and every failure is told to the user.
import htmx from "../vendor/htmx-4.0.1.esm.min.js";

export { htmx };

const KEY = "tripod:key";
const TOAST_MS = 8000;
const UNREACHABLE = "Tripod is not answering.";

function takeKeyFromAddress() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return;
  localStorage.setItem(KEY, key);
  history.replaceState(null, "", location.pathname + location.search);
}
takeKeyFromAddress();
addEventListener("hashchange", takeKeyFromAddress);

const keyHeader = () => ({ "Tripod-Key": localStorage.getItem(KEY) ?? "" });

let toastTimer;
export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), TOAST_MS);
}

/** Rejects with an error whose message is fit to show. */
export async function post(path, fields = {}) {
  const request = { method: "POST", headers: keyHeader(), body: fields instanceof Blob ? fields : new URLSearchParams(fields) };
  const response = await fetch(path, request).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

document.addEventListener("htmx:config:request", ({ detail }) => Object.assign(detail.ctx.request.headers, keyHeader()));
document.addEventListener("htmx:response:error", ({ detail }) => toast(detail.ctx.text));
document.addEventListener("htmx:error", ({ detail }) => toast(detail.ctx?.response ? String(detail.error) : UNREACHABLE));

// A picker shows what is in force, which only the stream can say.
document.addEventListener("htmx:finally:request", ({ target }) => target.matches?.("[data-reset]") && target.reset());
