// The word before the caret, when it is one that can be completed.
const COMMAND = /^\/([^\s/]*)$/;
// Not after a letter, as in an email address. Quotes let a path hold spaces.
const PATH = /(?<=^|[\s([{])@(?:"([^"\n]*)|([^\s@"]*))$/;
const LONGEST = 300;

export function wordAtCaret({ value, selectionStart, selectionEnd: end }) {
  if (selectionStart !== end || value.startsWith("!")) return null;
  const before = value.slice(0, end);
  const command = end < LONGEST && COMMAND.exec(before);
  if (command) return { source: "commands", start: 0, end, text: before, query: command[1] };
  const path = PATH.exec(before.slice(-LONGEST));
  if (!path || path[0].length === LONGEST) return null;
  return { source: "paths", start: end - path[0].length, end, text: path[0], query: path[1] ?? path[2] };
}

export const isSame = (one, other) => one?.start === other?.start && one?.text === other?.text;
