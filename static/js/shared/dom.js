// Finds elements with the types that their callers need.

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
export const all = (root, selector) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
export const find = (root, selector) => /** @type {HTMLElement | null} */ (root.querySelector(selector));

/**
 * An input, a text area or a select.
 * @param {ParentNode} root
 * @param {string} selector
 */
export const field = (root, selector) => /** @type {HTMLInputElement | null} */ (root.querySelector(selector));

/**
 * @param {EventTarget | null} target
 * @param {string} selector
 */
export const closest = (target, selector) => /** @type {HTMLElement | null} */ (target instanceof Element ? target.closest(selector) : null);

/**
 * One that every page with this script has.
 * @param {string} id
 */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} markup */
export function parse(markup) {
  const template = document.createElement("template");
  template.innerHTML = markup;
  return document.importNode(template.content, true);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
