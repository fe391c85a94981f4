// One changed file in the pane: folding it, loading its diff, and marking it as viewed.
import { all, closest, field, find, messageOf } from "../shared/dom.js";
import { fragment } from "../fragments.js";
import { here } from "../conversation.js";
import { recallObject, remember } from "../storage.js";

const LAYOUT = "tripod:diff-layout";
const MOST_VIEWED = 5000;

export const narrowScreen = matchMedia("(width <= 760px)");
export const isSplit = () => !narrowScreen.matches && localStorage.getItem(LAYOUT) === "split";
export const toggleLayout = () => localStorage.setItem(LAYOUT, isSplit() ? "" : "split");
export const scope = () => find(document, "#changes")?.dataset.scope ?? "";

/** @param {EventTarget | null} target */
export const fileAround = (target) => closest(target, ".changed-file");

/** @param {HTMLElement} file */
export const identity = ({ dataset }) => `${dataset.file} ${dataset.signature}`;

/** @param {HTMLElement} file */
const bodyOf = (file) => /** @type {HTMLElement} */ (find(file, ".file-body"));

/** @param {HTMLElement} file */
export async function loadDiff(file) {
  const { file: key, revealed = "" } = file.dataset;
  const query = { scope: scope(), file: key, revealed, layout: isSplit() ? "split" : "" };
  const [body, asked] = [bodyOf(file), JSON.stringify(query)];
  if (file.dataset.asked === asked) return;
  file.dataset.asked = asked;
  try {
    const markup = await fragment(`${here()}/changes/diff`, query);
    if (file.dataset.asked !== asked) return;
    body.innerHTML = markup;
    file.dispatchEvent(new Event("tripod:diff-drawn", { bubbles: true }));
  } catch (error) {
    delete file.dataset.asked;
    body.replaceChildren(Object.assign(document.createElement("p"), { className: "hint", textContent: messageOf(error) }));
  }
}

// A diff is asked for only when it comes near the window, so a long list costs no more than a short one.
const nearby = new IntersectionObserver(
  (seen) => {
    for (const { isIntersecting, target } of seen) {
      const file = isIntersecting && fileAround(target);
      if (file) loadDiff(file);
    }
  },
  { scrollMargin: "400px" },
);

/**
 * @param {HTMLElement} file
 * @param {boolean} isOpen
 */
export function setOpen(file, isOpen) {
  find(file, ".fold")?.setAttribute("aria-expanded", String(isOpen));
  const body = bodyOf(file);
  body.hidden = !isOpen;
  // Watching anew tells at once if it is in view.
  nearby.unobserve(body);
  if (isOpen) nearby.observe(body);
}

/** @param {HTMLElement} file */
export const isOpen = (file) => !bodyOf(file).hidden;

/** @param {HTMLElement[]} files */
export function prepareFiles(files, folded = false) {
  const viewed = recallObject("viewed");
  for (const file of files) {
    const isViewed = identity(file) in viewed;
    Object.assign(field(file, "[data-viewed]") ?? {}, { checked: isViewed });
    setOpen(file, !folded && !isViewed && !("generated" in file.dataset));
  }
}

export const shownFiles = () => all(document, "#changes .changed-file");
export const forgetFiles = () => nearby.disconnect();

/**
 * @param {HTMLElement} file
 * @param {boolean} isViewed
 */
export function setViewed(file, isViewed) {
  const others = Object.keys(recallObject("viewed")).filter((one) => one !== identity(file));
  const marks = [...others.slice(-MOST_VIEWED), ...(isViewed ? [identity(file)] : [])];
  remember("viewed", JSON.stringify(Object.fromEntries(marks.map((one) => [one, 1]))));
  setOpen(file, !isViewed);
  file.scrollIntoView({ block: "nearest" });
}
