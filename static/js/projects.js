// The recent projects and the folder picker.
import { fragment, latestOnly } from "./fragments.js";
import { toast } from "./requests.js";

const picker = document.getElementById("projects");
const path = picker.querySelector("input[name=project]");
const folders = document.getElementById("folders");
const requests = latestOnly();

async function browse() {
  const markup = await requests.get("/folders", { path: path.value }).catch(({ message }) => toast(message));
  if (!markup) return;
  const hadFocus = folders.contains(document.activeElement);
  folders.innerHTML = markup;
  folders.scrollTop = 0;
  if (hadFocus) (folders.querySelector("button") ?? path).focus();
}

path.addEventListener("input", browse);
picker.querySelector("details").addEventListener("toggle", async ({ target }) => {
  if (!target.open) return;
  await browse();
  target.scrollIntoView({ block: "nearest" });
});
folders.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-folder]");
  if (!button) return;
  path.value = button.dataset.folder;
  path.scrollLeft = path.scrollWidth;
  browse();
});

// A conversation shows the picker only while it is empty.
if (picker.offsetParent) {
  fragment("/projects", { besides: document.body.dataset.project }).then(
    (markup) => (document.getElementById("recent-projects").innerHTML = markup),
    () => {},
  );
}
