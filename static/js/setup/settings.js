// Saves each setting as it is changed, and says beside it how that went.
import { post } from "../requests.js";
import { closest, find, messageOf } from "../shared/dom.js";

/** @param {HTMLFormElement} form */
async function save(form) {
  const [field, outcome] = [find(form, "[name=value]"), find(form, ".save-result")];
  if (!field || !outcome) return;
  let problem = "";
  try {
    await post("/settings", { key: form.dataset.setting, value: new FormData(form).get("value") ?? "" });
  } catch (error) {
    problem = messageOf(error);
    // A choice shows what is in force. Typed text stays, to be corrected.
    if (field.matches("select, [type=checkbox]")) form.reset();
  }
  for (const other of document.querySelectorAll(".setting:not(:has([aria-invalid=true])) .save-result")) other.textContent = "";
  field.ariaInvalid = String(Boolean(problem));
  outcome.textContent = problem ? `Not saved. ${problem}` : "Saved.";
}

for (const name of ["change", "submit"]) {
  document.addEventListener(name, (event) => {
    const form = closest(event.target, "[data-setting]");
    if (!form) return;
    event.preventDefault();
    if (name === "change") save(/** @type {HTMLFormElement} */ (form));
  });
}

// A field that has been touched no longer follows its markup.
const following = new MutationObserver((changes) => {
  for (const { target } of changes) {
    const field = closest(target instanceof Text ? target.parentElement : target, "[name=value]");
    const isTypedIn = field === document.activeElement && !field?.matches("select, [type=checkbox]");
    if (field && !isTypedIn) field.closest("form")?.reset();
  }
});
following.observe(document.body, { subtree: true, childList: true, characterData: true, attributeFilter: ["checked", "selected", "value"] });
