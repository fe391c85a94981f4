// Shows Mermaid diagrams as images, in which no script runs and nothing is fetched.
import { all } from "../shared/dom.js";
import { Drawing, staticFile } from "./drawing.js";

const DEADLINE_MS = 10_000;
const IDLE_MS = 30_000;
const MOST_KEPT = 100;
// A wider diagram scrolls, rather than shrink until it cannot be read.
const SMALLEST_SCALE = 0.7;

/** @typedef {{svg: string, width: number, height: number} | {problem: string}} Result */

const dark = matchMedia("(prefers-color-scheme: dark)");
/** So that a diagram does not flicker when its message is drawn again. @type {Map<string, Result>} */
const results = new Map();
/** @type {Worker | undefined} */
let worker;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;
let queue = Promise.resolve();

function endWorker() {
  worker?.terminate();
  worker = undefined;
}

/**
 * Rejects if the library cannot be fetched.
 * @param {string} source
 * @param {string} theme
 * @returns {Promise<Result>}
 */
function render(source, theme) {
  clearTimeout(timer);
  worker ??= new Worker(staticFile("js/prose/diagram_worker.js"));
  const working = worker;
  return new Promise((resolve, reject) => {
    working.onerror = (event) => {
      event.preventDefault();
      endWorker();
      reject(event);
    };
    working.onmessage = ({ data }) => {
      clearTimeout(timer);
      const hasBegun = data === "begun";
      const giveUp = () => {
        endWorker();
        resolve({ problem: "It took too long." });
      };
      timer = hasBegun ? setTimeout(giveUp, DEADLINE_MS) : setTimeout(endWorker, IDLE_MS);
      if (!hasBegun) resolve(data);
    };
    working.postMessage({ source, theme });
  });
}

class Diagram extends Drawing {
  draw() {
    const [source, theme] = [this.textContent ?? "", dark.matches ? "dark" : "default"];
    const key = `${theme} ${source}`;
    const result = results.get(key);
    if (result) return this.#showResult(result, source);
    queue = queue
      .then(async () => {
        if (!this.isConnected) return;
        if (!results.has(key)) results.set(key, await render(source, theme));
        this.draw();
        if (results.size > MOST_KEPT) results.delete([...results.keys()][0]);
      })
      .catch(() => this.show(null, "Not drawn. Mermaid could not be loaded."));
  }

  /**
   * @param {Result} result
   * @param {string} source
   */
  #showResult(result, source) {
    if ("problem" in result) return this.show(null, `Not drawn. ${result.problem}`);
    const image = Object.assign(new Image(result.width, result.height), {
      part: "image",
      alt: `Diagram: ${source}`,
      src: `data:image/svg+xml,${encodeURIComponent(result.svg)}`,
      onerror: () => this.show(null, "Not drawn. The browser cannot show it."),
    });
    image.style.minWidth = `${result.width * SMALLEST_SCALE}px`;
    const frame = Object.assign(document.createElement("div"), { part: "frame", tabIndex: 0 });
    frame.append(image);
    this.show(frame);
  }
}

customElements.define("tripod-diagram", Diagram);
dark.addEventListener("change", () => {
  for (const diagram of all(document, "tripod-diagram")) /** @type {Diagram} */ (diagram).draw();
});
