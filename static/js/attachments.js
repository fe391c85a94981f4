// Files for the next message. Paste, drop and the picker all end in `attach`.
import { post } from "./requests.js";
import { here, keepPageFor, onArriving } from "./showing.js";
import { onChangeInAnotherTab, recall, remember } from "./storage.js";

const address = () => `${here()}/attachments`;
const tray = document.getElementById("tray");
const picker = document.getElementById("picker");
const dropZone = document.getElementById("drop-zone");

// One at a time, so that names and order come out as they were given.
let uploads = Promise.resolve();

const namesOf = (chips) => chips.flatMap((chip) => chip.dataset.name ?? []).join(" ");
const listed = (names) => names.split(" ").filter(Boolean);
const draftChips = () => [...tray.querySelectorAll("li:not([data-taken])")];
const save = () => remember("attachments", namesOf(draftChips()));

function fromTemplate(id, name) {
  const chip = document.getElementById(id).content.firstElementChild.cloneNode(true);
  chip.querySelector("b").textContent = name;
  return chip;
}

/** A chip stays the same element, since a message may be waiting for it. */
function redraw(chip, model) {
  chip.className = model.className;
  chip.ariaBusy = null;
  if (model.dataset.name) chip.dataset.name = model.dataset.name;
  else delete chip.dataset.name;
  chip.replaceChildren(...model.childNodes);
}

async function fill(chip, response) {
  if (!response.ok) throw new Error(await response.text());
  const parsed = document.createElement("template");
  parsed.innerHTML = await response.text();
  redraw(chip, parsed.content.firstElementChild);
}

function refuse(chip, name, error) {
  const refusal = fromTemplate("refused", name);
  refusal.querySelector("[data-reason]").textContent = error.message;
  redraw(chip, refusal);
}

async function upload(file) {
  const query = new URLSearchParams({ name: file.name || "pasted", size: file.size });
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error("It is a folder, or cannot be read.");
  });
  return post(`${address()}?${query}`, file.size > tray.dataset.largest ? new Blob() : file);
}

function attach(files) {
  for (const file of files) {
    const chip = tray.appendChild(fromTemplate("uploading", file.name));
    uploads = uploads
      .then(async () => fill(chip, await upload(file)))
      .then(save, (error) => refuse(chip, file.name, error));
  }
  keepPageFor(uploads);
  document.getElementById("message").focus();
}

/** For a file that the server has. The chip needs no answer from it; one only adds the preview and the size. */
function keptChip(name) {
  const chip = fromTemplate("kept", name);
  chip.dataset.name = name;
  chip.querySelector("button").setAttribute("aria-label", `Remove ${name}`);
  fetch(`${address()}?${new URLSearchParams({ names: name })}`)
    .then(async (response) => {
      if (response.status !== 404) return fill(chip, response);
      refuse(chip, name, new Error(await response.text()));
      save();
    })
    .catch(() => {});
  return chip;
}

function missingChips(names) {
  const shown = listed(namesOf(draftChips()));
  return listed(names).filter((name) => !shown.includes(name)).map(keptChip);
}

export function restoreAttachments(names) {
  tray.prepend(...missingChips(names));
  save();
}

/** Sets what is in the tray now aside for one message. Files that are added later belong to the next. */
export function takeAttachments() {
  const chips = draftChips();
  const uploading = chips.filter((chip) => chip.ariaBusy);
  for (const chip of chips) chip.toggleAttribute("data-taken", true);
  save();
  return {
    isEmpty: !uploading.length && !namesOf(chips),
    uploaded: uploading.length ? uploads : null,
    anyRefused: () => uploading.some((chip) => !chip.dataset.name),
    names: () => namesOf(chips.filter((chip) => chip.isConnected)),
    clear: () => chips.forEach((chip) => chip.remove()),
    putBack() {
      for (const chip of chips) delete chip.dataset.taken;
      save();
    },
  };
}

picker.addEventListener("change", () => {
  attach([...picker.files]);
  picker.value = "";
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("#attach")) picker.click();
  if (!target.closest("#tray [data-remove]")) return;
  target.closest("li").remove();
  save();
});

document.addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  // Office programs put a picture of the copied text beside the text itself.
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  attach([...files]);
});

// Entering a child fires before leaving its parent, so only the last element entered can end the drag.
let entered;
const carriesFiles = (event) => event.dataTransfer?.types.includes("Files");
const endDrag = () => (dropZone.hidden = true);

document.addEventListener("dragenter", (event) => {
  entered = event.target;
  if (carriesFiles(event)) dropZone.hidden = false;
});
document.addEventListener("dragover", (event) => carriesFiles(event) && event.preventDefault());
document.addEventListener("dragleave", ({ target }) => (target === entered || !entered?.isConnected) && endDrag());
// No pointer events come during a drag, so one means that it was abandoned unannounced.
for (const event of ["dragend", "pointermove"]) document.addEventListener(event, () => dropZone.hidden || endDrag());
document.addEventListener("drop", (event) => {
  endDrag();
  if (!carriesFiles(event)) return;
  event.preventDefault();
  attach([...event.dataTransfer.files]);
});

onChangeInAnotherTab("attachments", (names) => {
  for (const chip of draftChips()) if (chip.dataset.name && !listed(names).includes(chip.dataset.name)) chip.remove();
  tray.append(...missingChips(names));
});

onArriving(() => restoreAttachments(recall("attachments")));
