// Node runs this before Gemini CLI, by NODE_OPTIONS. The query of its address names its settings.
import { appendFileSync, readFileSync, realpathSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isMainThread } from "node:worker_threads";

// The name of the module with its core changes with each build.
const CORE_IMPORT = /\bFatalError\b[^}]*\} = await import\("(\.\/[^"]+)"\)/;
const NO_APPROVALS = "Tripod cannot enforce these approvals. Use the tested version, or “Agent's own”.";
const NO_TRUST =
  "Tripod cannot keep this version of Gemini CLI from running what the folder supplies. " +
  "Use the tested version, or trust the folder.";

async function load() {
  const settings = JSON.parse(readFileSync(new URL(import.meta.url).searchParams.get("settings") ?? "", "utf8"));
  /** @param {object} entry */
  const record = (entry) => appendFileSync(settings.journal, `${JSON.stringify(entry)}\n`);
  // Its commands and servers must not load this too.
  if (settings.nodeOptions) process.env.NODE_OPTIONS = settings.nodeOptions;
  else delete process.env.NODE_OPTIONS;
  let isHeldBack = false;
  try {
    const program = realpathSync(process.argv[1]);
    const name = CORE_IMPORT.exec(readFileSync(program, "utf8"))?.[1];
    if (!name) throw new Error(`${program} is not a build of Gemini CLI that Tripod knows.`);
    const core = await import(new URL(name, pathToFileURL(program)).href);
    // With its own trust switched off, only Tripod's variable can make it say no.
    isHeldBack = core.checkPathTrust?.({ path: process.cwd(), isFolderTrustEnabled: false }).isTrusted === false;
    const { extend } = await import("./gemini_extension.mjs");
    await extend(core, settings, record);
    record({ loaded: true });
  } catch (error) {
    record({ problem: String(error) });
    if (settings.door) refuse(`${error}\n${NO_APPROVALS}`);
  }
  if (!settings.trusted && !isHeldBack) refuse(NO_TRUST);
}

/** @param {string} reason */
function refuse(reason) {
  console.error(reason);
  process.exit(1);
}

if (isMainThread) await load();
