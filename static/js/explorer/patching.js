// Redraws a list while leaving alone what has not changed, so that a click or a selection in it survives.

/** What the server sent for each element, before any script added to it. @type {WeakMap<Element, string>} */
const sources = new WeakMap();

/**
 * @param {Element} parent
 * @param {Element[]} incoming
 */
export function patchChildren(parent, incoming) {
  const present = new Map([...parent.children].map((one) => [sources.get(one), one]));
  const wanted = incoming.map((one) => {
    const source = one.outerHTML;
    const kept = present.get(source) ?? one;
    present.delete(source);
    sources.set(kept, source);
    return kept;
  });
  const staying = new Set(wanted);
  for (const one of [...parent.children]) if (!staying.has(one)) one.remove();
  let next = parent.firstElementChild;
  for (const one of wanted) {
    if (one === next) next = one.nextElementSibling;
    else parent.insertBefore(one, next);
  }
}
