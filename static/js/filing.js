// Rename, pin, archive and delete, from the header's menu or a row's.
import { dismiss, openDialog } from "./dialogs.js";
import { post, toast } from "./requests.js";
import { onArriving, rowOf } from "./showing.js";
import { closeSidebar, onListChange } from "./sidebar.js";
import { offerUndo } from "./undo.js";

const MARGIN = 8;

const page = document.body.dataset;
const deletedHere = document.getElementById("deleted")?.dataset.id;
const headerMenu = document.getElementById("conversation-menu");
let leaving = false;

async function file(id, fields) {
  const leaves = fields.action === "delete" && id === page.conversation;
  leaving ||= leaves;
  try {
    const markup = await (await post(`/c/${id}/filing`, fields)).text();
    const { onward } = offerUndo({ markup, back: leaves ? location.pathname : "" });
    if (leaves) location.assign(onward);
  } catch (error) {
    if (leaves) leaving = false;
    toast(error.message);
  }
  closeSidebar();
}

function askForTitle(row) {
  const dialog = openDialog("rename");
  const input = dialog.querySelector("input");
  input.value = "untitled" in row.dataset ? "" : row.querySelector(".title").textContent;
  input.select();
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    dismiss(dialog);
    file(row.dataset.id, { action: "rename", title: input.value });
  });
}

function showWhatApplies(menu, { dataset }) {
  const [pinned, archived] = ["pinned" in dataset, "archived" in dataset];
  const applies = { pin: !pinned, unpin: pinned, archive: !archived, unarchive: archived };
  for (const item of menu.querySelectorAll("[data-files]")) item.hidden = applies[item.dataset.files] === false;
}

function operate(menu, idOf) {
  menu.addEventListener("click", ({ target }) => {
    const item = target.closest(".menu-item");
    if (item && menu.matches(":popover-open")) menu.hidePopover();
    if (item?.dataset.files === "rename") askForTitle(rowOf(idOf()));
    else if (item?.dataset.files) file(idOf(), { action: item.dataset.files });
  }, { capture: true });
  menu.addEventListener("keydown", (event) => {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const items = [...menu.querySelectorAll(".menu-item")].filter((item) => item.checkVisibility());
    items.at((items.indexOf(event.target) + direction) % items.length).focus();
  });
}

function openRowMenu(button) {
  const row = button.parentElement;
  const menu = document.importNode(document.getElementById("row-menu-template").content.firstElementChild, true);
  showWhatApplies(menu, row);
  operate(menu, () => row.dataset.id);
  menu.addEventListener("toggle", ({ newState }) => newState === "closed" && menu.remove());
  // Inside the sidebar, so that on a phone it does not close that.
  document.getElementById("sidebar").append(menu);
  menu.showPopover();
  const { bottom, right } = button.getBoundingClientRect();
  menu.style.top = `${Math.min(bottom, innerHeight - menu.offsetHeight - MARGIN)}px`;
  menu.style.left = `${Math.max(right - menu.offsetWidth, MARGIN)}px`;
}

document.getElementById("recent").addEventListener("click", ({ target }) => {
  const button = target.closest(".row-actions");
  if (button) openRowMenu(button);
});

function followOwnRow() {
  const row = rowOf(page.conversation);
  if (row) return showWhatApplies(headerMenu, row);
  // It has been deleted or restored, and its address now has another page.
  if (leaving || !(page.conversation || (deletedHere && rowOf(deletedHere)))) return;
  leaving = true;
  location.reload();
}

if (headerMenu) operate(headerMenu, () => page.conversation);
onArriving(followOwnRow);
onListChange(followOwnRow);
