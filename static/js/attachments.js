// Files for the next message. Paste, drop and the picker all end in `attach`.
import { post } from "./requests.js";
import { recall, remember } from "./storage.js";

const address = `/c/${document.body.dataset.conversation}/attachments`;
const tray = document.getElementById("tray");
const picker = document.getElementById("picker");
const dropZone = document.getElementById("drop-zone");

// One at a time, so that names and order come out as they were given.
let uploads = Promise.resolve();
let unfinished = 0;

export const attachedNames = () => [...tray.querySelectorAll("[data-name]")].map((chip) => chip.dataset.name).join(" ");
export const pendingUploads = () => (unfinished ? uploads : null);
const save = () => remember("attachments", attachedNames());

function fromTemplate(id, name) {
  const chip = document.getElementById(id).content.firstElementChild.cloneNode(true);
  chip.querySelector("b").textContent = name;
  return chip;
}

function enqueue(name, request) {
  const placeholder = tray.appendChild(fromTemplate("uploading", name));
  unfinished += 1;
  uploads = uploads.then(async () => {
    try {
      const response = await request();
      if (!response.ok) throw new Error(await response.text());
      placeholder.outerHTML = (await response.text()).trim();
      save();
    } catch (error) {
      const refusal = fromTemplate("refused", name);
      refusal.querySelector("[data-reason]").textContent = error.message;
      placeholder.replaceWith(refusal);
    }
    unfinished -= 1;
  });
}

async function upload(file) {
  const query = new URLSearchParams({ name: file.name || "pasted", size: file.size });
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error("It is a folder, or cannot be read.");
  });
  return post(`${address}?${query}`, file.size > tray.dataset.largest ? new Blob() : file);
}

function attach(files) {
  for (const file of files) enqueue(file.name, () => upload(file));
  document.getElementById("message").focus();
}

export function restoreAttachments(names) {
  for (const name of names.split(" ").filter(Boolean)) enqueue(name, () => fetch(`${address}?${new URLSearchParams({ names: name })}`));
}

export function clearAttachments() {
  tray.replaceChildren();
  save();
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

restoreAttachments(recall("attachments"));
