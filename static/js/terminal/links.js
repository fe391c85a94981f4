// What a click on an address or a path in the output does.
import { byId } from "../shared/dom.js";
import { tellPage } from "./host.js";
import { THIS_MACHINE, throughTripod } from "./servers.js";

// A name with an extension or a folder, and then its line as compilers, Python or TypeScript put it.
const PATH = /(?<![\p{L}\p{N}_.~/@+:-])((?:[\p{L}\p{N}_.~@+-]*\/)*[\p{L}\p{N}_.@+-]*\.[A-Za-z]\w{0,11}|(?:[\w.-]+\/)*(?:Make|Docker)file)(?![\p{L}\p{N}_/])(?:(?::|", line |\()(\d{1,9})(?:[:,](\d{1,9}))?)?/gu;
const DIFF_HEADING = /^(diff --git|---|\+\+\+) /;
const MOST_WRAPPED_ROWS = 10;

/**
 * @param {string} address
 * @param {boolean} isLabelled Whether the output showed other words in its place.
 */
export function openLink(address, isLabelled) {
  const url = new URL(address);
  if (!/^https?:$/.test(url.protocol) || (isLabelled && !confirm(`Open ${url}?`))) return;
  const isLocal = THIS_MACHINE.test(url.hostname) || url.hostname === location.hostname;
  open(isLocal ? throughTripod(url, "confined" in byId("tabs").dataset) : url, "_blank", "noopener,noreferrer");
}

/** @param {RegExpExecArray} found */
function openPath({ 1: path, 2: line, 3: column, input }) {
  const [project, folder] = [`${document.body.dataset.project}/`, `${byId("tabs").dataset.folder}/`];
  const inDiff = DIFF_HEADING.test(input) && /^[ab]\//.test(path);
  const whole = inDiff ? project + path.slice(2) : /^[/~]/.test(path) ? path : folder + path.replace(/^\.\//, "");
  const fields = { file: whole.startsWith(project) ? whole.slice(project.length) : whole, line, column };
  tellPage("file", String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value))));
}

/**
 * The line that a row is part of, with the place of each of its characters.
 * @param {import("./xterm.js").Xterm} buffer
 * @param {number} row
 */
function lineAround(buffer, row) {
  let first = row;
  while (row - first < MOST_WRAPPED_ROWS && buffer.getLine(first)?.isWrapped) first--;
  let text = "";
  const places = [];
  for (let y = first; y < row + MOST_WRAPPED_ROWS && buffer.getLine(y) && (y === first || buffer.getLine(y).isWrapped); y++) {
    const line = buffer.getLine(y);
    for (let x = 0; x < line.length; x++) {
      const cell = line.getCell(x);
      const characters = cell.getWidth() ? cell.getChars() || " " : "";
      text += characters;
      for (let count = 0; count < characters.length; count++) places.push({ x: x + 1, y: y + 1 });
    }
  }
  return { text, places };
}

/** @param {import("./xterm.js").Xterm} xterm */
export function linkPaths(xterm) {
  xterm.registerLinkProvider({
    provideLinks(/** @type {number} */ row, /** @type {(links: object[]) => void} */ give) {
      const { text, places } = lineAround(xterm.buffer.active, row - 1);
      const links = [...text.matchAll(PATH)].map((found) => ({
        text: found[0],
        range: { start: places[found.index], end: places[found.index + found[0].length - 1] },
        activate: () => openPath(found),
      }));
      give(links.filter(({ range }) => range.start.y <= row && row <= range.end.y));
    },
  });
}
