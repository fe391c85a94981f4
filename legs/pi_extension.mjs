// Gives pi what its adapter lacks. pi_extension.py loads it, and reads what it says.
import { AsyncLocalStorage } from "node:async_hooks";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { askGate } from "./gate.mjs";
import { reportCompactions } from "./pi_history.mjs";
import { reportAbilities, reportEndings, unescapeSlashes } from "./pi_turns.mjs";
import { reportUsage } from "./pi_usage.mjs";

const ONLY_LOOK = ["read", "grep", "find", "ls"];

export async function extend(pi, settingsFile, record) {
  const { door, servers, contextFull, sandboxed } = JSON.parse(readFileSync(settingsFile, "utf8"));
  reportUsage(pi);
  reportModelErrors(pi);
  reportCompactions(pi);
  reportEndings(pi, new RegExp(contextFull, "is"));
  reportAbilities(pi, record);
  unescapeSlashes(pi);
  keepEarlyNotices(pi);
  attachServers(pi, servers, record);
  if (door && sandboxed) explainRefusals(pi, door);
  if (door) await askBeforeTools(pi, door);
}

function explainRefusals(pi, door) {
  pi.on("tool_result", async ({ toolCallId: id, toolName: name, input, content }, { signal }) => {
    const text = name === "bash" && (await askGate(door, { after: true, id, name, input }, signal));
    if (text && !signal?.aborted) return { content: [...content, { type: "text", text: `\n[From Tripod] ${text}` }] };
  });
}

async function askBeforeTools(pi, door) {
  pi.on("tool_call", async ({ toolCallId: id, toolName: name, input }, { cwd: folder, signal }) => {
    const own = pi.getAllTools().some((tool) => tool.name === name && isBuiltIn(tool));
    if (own && ONLY_LOOK.includes(name)) return;
    const path = own && typeof input.path === "string" && input.path.trim() ? { path: absolute(input.path, folder) } : {};
    // Without the signal, Stop would wait for the answer.
    const reason = await askGate(door, { id, name, input: { ...input, ...path }, folder }, signal);
    if (reason) return { block: true, reason };
  });
  await askGate(door, { hello: true });
}

// As pi's own tools read a path, so that the question names the file that would change.
function absolute(path, folder) {
  const plain = path.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ").replace(/^@/, "");
  if (plain === "~" || plain.startsWith("~/")) return join(homedir(), plain.slice(1));
  return resolve(folder, plain.startsWith("file://") ? fileURLToPath(plain) : plain);
}

function reportModelErrors(pi) {
  let failure = "";
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    failure = message.stopReason === "error" ? message.errorMessage || "The model gave no reason." : "";
  });
  // Only once pi has given up, since a retry may succeed.
  pi.on("agent_settled", ({ aborted }, context) => {
    if (failure && !aborted) context.ui.notify(`tripod:model-error ${failure}`, "error");
    failure = "";
  });
}

// The adapter is not listening yet when the user's extensions start.
function keepEarlyNotices(pi) {
  const early = [];
  let starting = false;
  pi.on("session_start", (_, context) => {
    starting = true;
    divertNotices(context.ui, (...notice) => starting && early.push(notice));
  });
  pi.on("resources_discover", () => {
    starting = false;
  });
  pi.on("agent_start", (_, context) => {
    starting = false;
    for (const notice of early.splice(0)) context.ui.notify(...notice);
  });
}

// No API tells how a server fared, but pi's /mcp command lists them all in a notice.
function attachServers(pi, servers, record) {
  const registered = [];
  for (const [name, server] of Object.entries(servers)) {
    try {
      pi.registerMcpServer(name, server);
      registered.push(name);
    } catch (error) {
      record({ refused: name, why: error.message });
    }
  }
  const listing = new AsyncLocalStorage();
  const list = () => {
    const command = pi.getCommands().find(({ name }) => name === "mcp");
    if (!command) {
      for (const name of registered) record({ refused: name, why: "MCP is switched off in pi's settings." });
    } else if (isBuiltIn(command)) {
      listing.run(true, () => pi.sendUserMessage("/mcp", { expandPromptTemplates: true }));
    }
  };
  pi.on("session_start", (_, context) => {
    divertNotices(context.ui, (text) => {
      if (!listing.getStore()) return onlyRepeatsListing(text);
      record({ listing: text });
      return true;
    });
  });
  // This follows every extension's session_start, pi's own MCP extension included.
  pi.on("resources_discover", list);
  pi.on("agent_end", list);
}

function onlyRepeatsListing(text) {
  return /^MCP servers need attention:\n(  [\w-]+: (failed|needs sign-in).*\n)+Run \/mcp to fix\.$/.test(text);
}

function divertNotices(ui, take) {
  const notify = ui.notify.bind(ui);
  ui.notify = (...notice) => void (take(...notice) || notify(...notice));
}

function isBuiltIn({ sourceInfo }) {
  return sourceInfo?.source === "builtin";
}
