// Lets a module note something before markup is swapped in, and put it back before the next paint.

function redrawnBy({ target, fragment, swapSpec }) {
  if (!target || swapSpec.style === "none") return [];
  if (swapSpec.style !== "upsert") return [target];
  return [...fragment.children].flatMap(({ id }) => document.getElementById(id) ?? []);
}

/** `prepare` is given the elements that are about to change, and may return what to do afterwards. */
export function aroundRedraws(prepare) {
  document.addEventListener("htmx:before:swap", ({ detail }) => {
    const restore = prepare(detail.tasks.flatMap(redrawnBy));
    if (restore) queueMicrotask(restore);
  });
}
