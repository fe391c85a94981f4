// Lets a module note something before markup is swapped in, and put it back before the next paint.

function redrawnBy({ target, fragment, swapSpec }) {
  if (!target || swapSpec.style === "none") return [];
  if (swapSpec.style !== "upsert") return [target];
  return [...fragment.children].flatMap(({ id }) => document.getElementById(id) ?? []);
}

const preparations = [];

/** `prepare` is given the elements that are about to change, and may return what to do afterwards. */
export const aroundRedraws = (prepare) => preparations.push(prepare);

export function beforeRedraw(elements, onlyGrows = false) {
  for (const prepare of preparations) {
    const restore = prepare(elements, onlyGrows);
    if (restore) queueMicrotask(restore);
  }
}

document.addEventListener("htmx:before:swap", ({ detail }) => beforeRedraw(detail.tasks.flatMap(redrawnBy)));
