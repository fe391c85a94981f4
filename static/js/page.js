// What every page does.
import "./upsert.js";
import { toast } from "./requests.js";
import { followServer } from "./stream.js";

const COPIED_MS = 1500;
const SIDEBAR_SCROLL = "tripod:sidebar-scroll";

followServer();

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = button.closest("[data-copyable]").querySelector("[data-copy-source]");
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    return toast("The browser did not allow copying.");
  }
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), COPIED_MS);
});

document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && !target.matches("input")) document.querySelector("[data-back]")?.click();
});

const sidebar = document.querySelector("#sidebar nav");
sidebar.scrollTop = sessionStorage.getItem(SIDEBAR_SCROLL);
addEventListener("pagehide", () => sessionStorage.setItem(SIDEBAR_SCROLL, sidebar.scrollTop));
