// Node runs this before Gemini CLI, by NODE_OPTIONS. The query of its address names its settings.
import { appendFileSync, readFileSync, realpathSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isMainThread } from "node:worker_threads";

// The name of the module with its core changes with each build.
const CORE_IMPORT = /\bFatalError\b[^}]*\} = await import\("(\.\/[^"]+)"\)/;

async function load() {
  const settings = JSON.parse(readFileSync(new URL(import.meta.url).searchParams.get("settings") ?? "", "utf8"));
  /** @param {object} entry */
  const record = (entry) => appendFileSync(settings.journal, `${JSON.stringify(entry)}\n`);
  // Its commands and servers must not load this too.
  if (settings.nodeOptions) process.env.NODE_OPTIONS = settings.nodeOptions;
  else delete process.env.NODE_OPTIONS;
  try {
    const program = realpathSync(process.argv[1]);
    const core = CORE_IMPORT.exec(readFileSync(program, "utf8"))?.[1];
    if (!core) throw new Error(`${program} is not a build of Gemini CLI that Tripod knows.`);
    const { extend } = await import("./gemini_extension.mjs");
    await extend(await import(new URL(core, pathToFileURL(program)).href), settings, record);
    record({ loaded: true });
  } catch (error) {
    record({ problem: String(error) });
    if (settings.door) {
      console.error(`${error}\nTripod cannot enforce these approvals. Use the tested version, or “Agent's own”.`);
      process.exit(1);
    }
  }
}

if (isMainThread) await load();
