// Loaded into an adapter, which then starts about a fifth sooner. Node's variable for this would reach the agent's commands too.
const { enableCompileCache } = require("node:module");
const { dirname, join } = require("node:path");

// Whoever can write there can change the adapter itself.
if (process.argv[1]) enableCompileCache?.(join(dirname(process.argv[1]), ".compile-cache"));
