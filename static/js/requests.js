// Every request carries the write key, and every failure is told to the user.
import htmx from "../vendor/htmx-4.0.1.esm.min.js";
import { keepPageFor, onLeaving } from "./showing.js";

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

export const writeKey = () => localStorage.getItem(KEY) ?? "";
const keyHeader = () => ({ "Tripod-Key": writeKey() });

let toastTimer;
export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), TOAST_MS);
}

onLeaving(() => (document.getElementById("toast").hidden = true));

async function submit(path, fields = {}, keepalive = false) {
  const request = { keepalive, method: "POST", headers: keyHeader(), body: fields instanceof Blob ? fields : new URLSearchParams(fields) };
  const response = await fetch(path, request).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** Rejects with an error whose message is fit to show. */
export const post = (path, fields) => keepPageFor(submit(path, fields));

/** For what the server only needs to hear. */
export const tell = (path, fields, keepalive) => submit(path, fields, keepalive).catch(() => {});

const endings = new WeakMap();
document.addEventListener("htmx:before:request", ({ detail }) => keepPageFor(new Promise((end) => endings.set(detail.ctx, end))));
document.addEventListener("htmx:finally:request", ({ detail }) => endings.get(detail.ctx)?.());

document.addEventListener("htmx:config:request", ({ detail }) => Object.assign(detail.ctx.request.headers, keyHeader()));
document.addEventListener("htmx:response:error", ({ detail }) => toast(detail.ctx.text));
document.addEventListener("htmx:error", ({ detail }) => toast(detail.ctx?.response ? String(detail.error) : UNREACHABLE));

// A picker shows what is in force, which only the stream can say.
document.addEventListener("htmx:finally:request", ({ target }) => target.matches?.("[data-reset]") && target.reset());
