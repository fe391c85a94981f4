// Loaded into pi's adapter, which reads pi's JSON lines with readline. From Node 24, readline also ends a line
// at U+2028 and U+2029, so a frame that holds one is lost and its session can never be loaded again.
const readline = require("node:readline");
const { syncBuiltinESMExports } = require("node:module");
const { Transform } = require("node:stream");

const { createInterface } = readline;
const escaped = (text) => text.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");

readline.createInterface = (options) => {
  const transform = (text, _, done) => done(null, escaped(text));
  const input = options.input.setEncoding("utf8").pipe(new Transform({ decodeStrings: false, transform }));
  return createInterface({ ...options, input });
};
syncBuiltinESMExports();
