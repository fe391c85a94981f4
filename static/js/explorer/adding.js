// Adds a file, or some of its lines, to the message.
import { addToMessage, close, isCovering } from "../conversation.js";
import { numberOf, textOf } from "./lines.js";

/**
 * More backticks than the text has in a row.
 * @param {string} text
 * @param {number} least
 */
const backticksFor = (text, least) => "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/** @param {string} text */
const asCode = (text) => (text.includes("`") ? `${backticksFor(text, 1)} ${text} ${backticksFor(text, 1)}` : `\`${text}\``);

/**
 * As `@` completes it. There is no way to mention a name with a quote or a line break.
 * @param {string} path
 */
const mention = (path) => (/["\n]/.test(path) ? asCode(path) : /\s|^@/.test(path) ? `@"${path}" ` : `@${path} `);

/** @param {HTMLElement[]} lines */
export const spanOf = (lines) => [...new Set([lines[0], lines[lines.length - 1]])].map(numberOf).join("-");

/**
 * Lines go as text, so that every agent gets just what the user saw.
 * @param {string} path
 * @param {HTMLElement[]} lines
 */
function quotation(path, lines) {
  const text = lines.map(textOf).join("\n");
  const fence = backticksFor(text, 3);
  return `${asCode(`${path}:${spanOf(lines)}`)}\n${fence}${/\.(\w+)$/.exec(path)?.[1] ?? ""}\n${text}\n${fence}`;
}

/**
 * @param {string} path
 * @param {HTMLElement[]} lines With none, the whole file.
 */
export function add(path, lines) {
  const text = lines.length ? quotation(path, lines) : mention(path);
  if (isCovering()) close();
  addToMessage(text);
}
