// Goes on to a task's server if this browser can reach it. Through a tunnel, it may reach only Tripod.
const { href } = /** @type {HTMLAnchorElement} */ (document.getElementById("address"));

try {
  await fetch(href, { method: "HEAD", mode: "no-cors", credentials: "omit" });
  location.replace(href);
} catch {
  document.querySelector("main")?.removeAttribute("hidden");
}

export {};
