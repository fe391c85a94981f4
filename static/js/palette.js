// The command palette. Actions and listed conversations match at once; the server adds what it finds.
import { isAvailable, perform } from "./actions.js";
import { dismiss, onOpening } from "./dialogs.js";
import { Listbox } from "./listbox.js";
import { listedLinks, otherLinks, visit } from "./sidebar.js";

const MOST_CONVERSATIONS = 30;
const RECENT_CONVERSATIONS = 4;

const nameOf = (action) => action.firstElementChild.textContent;
const aboutOf = (link) => `${link.textContent} ${link.querySelector(".mark").alt}`;

/** 0 for no match, and more for a better one. */
function score(text, query) {
  const lower = text.trim().toLowerCase();
  const words = query.toLowerCase().split(/\s+/);
  if (!words.every((word) => lower.includes(word))) return 0;
  return 1 + words.every((word) => ` ${lower}`.includes(` ${word}`)) + lower.startsWith(words[0]);
}

function best(elements, query, textOf) {
  const scored = elements.map((element) => [element, score(textOf(element), query)]);
  return scored.filter(([, points]) => points).sort((a, b) => b[1] - a[1]).map(([element]) => element);
}

async function searchServer(query, signal) {
  const response = await fetch(`/search?${new URLSearchParams({ q: query })}`, { signal });
  const found = document.createElement("template");
  found.innerHTML = response.ok ? await response.text() : "";
  return [...found.content.querySelectorAll("li > a")];
}

onOpening("palette", (dialog) => {
  const input = dialog.querySelector("input");
  const [actionList, chatList] = dialog.querySelectorAll(".choices-of");
  const actions = [...actionList.children].filter((action) => isAvailable(action) && !("unlisted" in action.dataset));
  const blank = chatList.firstElementChild;
  const listbox = new Listbox(dialog);
  let searching = null;
  let searched = null;

  function addChats(links) {
    for (const link of links) {
      const address = link.getAttribute("href");
      const id = `palette${address.split("?")[0].replaceAll("/", "-")}`;
      if (chatList.childElementCount >= MOST_CONVERSATIONS || document.getElementById(id)) continue;
      const option = Object.assign(blank.cloneNode(), { id });
      Object.assign(option.dataset, link.dataset, { address });
      option.append(...link.cloneNode(true).children);
      chatList.append(option);
    }
    if (!listbox.active) listbox.activate(listbox.options[0]);
  }

  function filter() {
    const query = input.value.trim();
    listbox.activate(null);
    const matching = best(actions, query, nameOf);
    const links = query ? best(listedLinks(), query, aboutOf) : otherLinks().slice(0, RECENT_CONVERSATIONS);
    const actionsLead = query && matching[0] && (!links[0] || score(nameOf(matching[0]), query) >= score(aboutOf(links[0]), query));
    actionList.parentElement.prepend(actionsLead ? actionList : chatList);
    actionList.replaceChildren(...matching);
    chatList.replaceChildren();
    addChats(links);
    searching?.abort();
    searching = new AbortController();
    searched = query && searchServer(query, searching.signal).then(addChats, () => {});
  }

  function choose(option) {
    if (!option || !dialog.open) return;
    dismiss(dialog);
    if (option.dataset.address) visit(option.dataset.address);
    else perform(option);
  }

  input.addEventListener("input", filter);
  input.addEventListener("keydown", async (event) => {
    if (event.isComposing || event.keyCode === 229) return;
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction && event.key !== "Enter") return;
    event.preventDefault();
    if (direction) return listbox.move(direction);
    const typed = input.value;
    if (!listbox.active) await searched;
    if (input.value === typed) choose(listbox.active);
  });
  dialog.addEventListener("click", ({ target }) => choose(target.closest("[role=option]")));
  filter();
});
