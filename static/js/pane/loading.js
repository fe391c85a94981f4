// The scripts and styles of Changes and Files, which a page fetches on first use.
import { staticFile } from "../prose/drawing.js";

const UNREACHABLE = "Tripod is not answering.";

/** @type {Map<string, Promise<unknown>>} */
const sheets = new Map();
let failures = 0;

/** @param {string} name */
function addSheet(name) {
  const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: staticFile(`css/${name}.css`) });
  document.head.append(link);
  return new Promise((resolve, reject) => {
    link.onload = resolve;
    link.onerror = () => {
      link.remove();
      sheets.delete(name);
      reject();
    };
  });
}

/** @type {Map<string, Promise<unknown>>} */
const scripts = new Map();

/** @param {string} name */
function addScript(name) {
  // A browser remembers that an address failed to import.
  return import(staticFile(`bundles/${name}.js${failures ? `?retry=${failures}` : ""}`)).catch((error) => {
    failures += 1;
    scripts.delete(name);
    throw error;
  });
}

/** @param {string} name */
async function load(name) {
  if (!sheets.has(name)) sheets.set(name, addSheet(name));
  if (!scripts.has(name)) scripts.set(name, addScript(name));
  const [script] = await Promise.all([scripts.get(name), sheets.get(name)]).catch(() => {
    throw new Error(UNREACHABLE);
  });
  return script;
}

export const loadChanges = () => /** @type {Promise<typeof import("../changes/pane.js")>} */ (load("changes"));
export const loadExplorer = () => /** @type {Promise<typeof import("../explorer/tab.js")>} */ (load("explorer"));
