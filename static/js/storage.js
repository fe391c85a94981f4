// What this conversation keeps in the browser.
const prefix = () => `tripod:${document.body.dataset.conversation}:`;

export const recall = (name) => localStorage.getItem(prefix() + name) ?? "";

export const recallObject = (name) => JSON.parse(recall(name) || "{}");

/** Empty text forgets. */
export function remember(name, text) {
  try {
    text ? localStorage.setItem(prefix() + name, text) : localStorage.removeItem(prefix() + name);
  } catch {
    // Larger than the browser will store; the page itself still has it.
  }
}

export function onChangeInAnotherTab(name, listener) {
  addEventListener("storage", ({ key }) => key === prefix() + name && listener(recall(name)));
}

export const namesStartingWith = (start) =>
  Object.keys(localStorage).filter((key) => key.startsWith(prefix() + start)).map((key) => key.slice(prefix().length)).sort();
