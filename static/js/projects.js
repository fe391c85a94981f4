// The recent projects and the folder picker.
import { fragment, latestOnly } from "./fragments.js";
import { toast } from "./requests.js";
import { onArriving } from "./showing.js";

const requests = latestOnly();

function operate(picker) {
  const path = picker.querySelector("input[name=project]");
  const folders = picker.querySelector("#folders");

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
}

onArriving(() => {
  const picker = document.getElementById("projects");
  operate(picker);
  // A conversation shows the picker only while it is empty.
  if (!picker.offsetParent) return;
  fragment("/projects", { besides: document.body.dataset.project }).then(
    (markup) => (picker.querySelector("#recent-projects").innerHTML = markup),
    () => {},
  );
});
