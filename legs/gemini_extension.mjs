// Runs inside Gemini CLI, whose ACP mode calls no tool hooks and leaves much unsaid. It wraps classes that
// Gemini CLI exports, and adds its own `session/update` frames to the output.
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { askGate } from "./gate.mjs";

/**
 * @typedef {object} Settings
 * @property {{port: number, secret: string} | null} door
 * @property {boolean} sandboxed
 * @property {boolean} trusted
 * @property {string[]} servers The names of those that Tripod gives it.
 * @property {string[]} ownTools
 * @typedef {(entry: object) => void} Recorder
 */

const SHELL = "run_shell_command";
const MODE_PROSE = /^\[MODE_UPDATE\] \w+$/;
const SHOWN_KINDS = ["read", "edit", "execute", "search", "delete", "move", "think", "fetch"];
const UNTRUSTED = "Gemini CLI starts no MCP server in a folder that is not trusted.";
const OWN_SANDBOX =
  "Gemini CLI cannot speak ACP from its own sandbox. Choose “Sandboxed”, or set GEMINI_SANDBOX=false for Tripod.";
const CANNOT_ASK = "A subagent cannot ask for permission here. Leave this call to the main agent.";

// Gemini CLI later points `process.stdout.write` at its own log.
const write = process.stdout.write.bind(process.stdout);
/** The id of each call by the main agent, by the object that holds its arguments. */
const callIds = new WeakMap();
/** @type {AsyncLocalStorage<string>} */
const runningCall = new AsyncLocalStorage();
let sessionId = "";
/** @type {any} */
let config;

/** @param {string} sessionUpdate @param {object} fields */
function send(sessionUpdate, fields) {
  const params = { sessionId, update: { sessionUpdate, ...fields } };
  write(`${JSON.stringify({ jsonrpc: "2.0", method: "session/update", params })}\n`);
}

/** @param {string} text */
const asContent = (text) => [{ type: "content", content: { type: "text", text } }];

/** @param {any} owner @param {string} name @param {(original: Function) => Function} wrapper */
function wrap(owner, name, wrapper) {
  if (typeof owner?.[name] !== "function") throw new Error(`This version of Gemini CLI has no ${name}.`);
  owner[name] = wrapper(owner[name]);
}

/** @param {any} core @param {Settings} settings @param {Recorder} record */
export async function extend(core, settings, record) {
  followModel(core);
  keepStoppedTurns(core);
  followServers(core, settings, record);
  // Nobody can type into its terminal here, so a pager or a prompt would hang the command.
  wrap(core.Config.prototype, "isInteractiveShellEnabled", () => () => false);
  core.coreEvents.on(core.CoreEvent.ApprovalModeChanged, (/** @type {any} */ change) => {
    sessionId = change.sessionId;
    send("current_mode_update", { currentModeId: change.mode });
  });
  followTools(core, settings);
  refuseOwnSandbox(core);
  wrap(
    core.Config.prototype,
    "initialize",
    (original) =>
      /** @this {any} @param {unknown[]} given */
      async function (...given) {
        // Only now is it certain that the session runs in this process, and on these classes.
        if (settings.door) await askGate(settings.door, { hello: true });
        return original.apply(this, given);
      },
  );
}

/** @param {any} core @param {Settings} settings */
function followTools(core, settings) {
  const followed = new WeakSet();
  /** @param {Function} build */
  const following = (build) =>
    /** @this {any} @param {any} input */
    function (input) {
      const invocation = build.call(this, input);
      const parent = runningCall.getStore() ?? "";
      const id = callIds.get(input) ?? (parent && `${parent}-${randomUUID()}`);
      // With neither, Gemini CLI is reading a file that the user named.
      if ((id || !this.isReadOnly) && !followed.has(invocation)) {
        followed.add(invocation);
        followCall(this, invocation, id || randomUUID(), parent, settings);
      }
      return invocation;
    };
  const base = core.BaseDeclarativeTool.prototype;
  wrap(base, "build", following);
  wrap(
    core.ToolRegistry.prototype,
    "registerTool",
    (register) =>
      /** @this {any} @param {any} tool */
      function (tool) {
        // Some, such as its browser's, do not come from that class.
        if (tool.build !== base.build) wrap(tool, "build", following);
        return register.call(this, tool);
      },
  );
}

/**
 * Before it enters that sandbox it reads its input to the end, which never comes.
 * @param {any} core
 */
function refuseOwnSandbox(core) {
  wrap(
    core.Config.prototype,
    "getRemoteAdminSettings",
    (original) =>
      /** @this {any} */
      function () {
        if (this.getSandbox()?.command) {
          core.writeToStderr(`${OWN_SANDBOX}\n`);
          process.exit(1);
        }
        return original.call(this);
      },
  );
}

/** @param {any} core */
function followModel(core) {
  wrap(
    core.GeminiClient.prototype,
    "sendMessageStream",
    (original) =>
      /** @this {any} @param {any[]} request */
      async function* (...request) {
        config = this.config;
        sessionId = config.getSessionId();
        const events = original.apply(this, request);
        try {
          let next = await events.next();
          for (; !next.done; next = await events.next()) yield* noted(next.value);
          return next.value;
        } finally {
          await events.return();
        }
      },
  );
}

/**
 * Stop would take the whole turn out of the model's context, with the edits that it has made.
 * @param {any} core
 */
function keepStoppedTurns(core) {
  wrap(
    core.GeminiChat.prototype,
    "sendMessageStream",
    (original) =>
      /** @this {any} @param {unknown[]} request */
      async function (...request) {
        const stream = await original.apply(this, request);
        this.promptOriginalHistoryLength = this.agentHistory.length;
        this.promptOriginalTokenCount = this.lastPromptTokenCount;
        return stream;
      },
  );
}

/** Gives the events to pass on in this one's place. @param {any} event */
function noted(event) {
  const { type, value } = event;
  if (type === "tool_call_request") {
    callIds.set(value.args, value.callId);
  } else if (type === "finished" && value.reason === "MAX_TOKENS") {
    send("agent_message_chunk", { content: { type: "text", text: "" }, _meta: { tripod: { cutOff: true } } });
  } else if (type === "chat_compressed") {
    send("compaction_update", { compactionId: randomUUID(), status: "completed" });
  } else if (type === "agent_execution_blocked" || type === "agent_execution_stopped") {
    send("notice", { title: "One of its hooks stepped in.", description: value.reason, severity: "warning" });
  } else if (type === "content" && MODE_PROSE.test(value)) {
    // In one piece, the model's words would pass for a change of mode.
    return [value.slice(0, 1), value.slice(1)].map((piece) => ({ ...event, value: piece }));
  }
  return [event];
}

/**
 * Puts Tripod's gate before Gemini CLI's own question, and reports what the call does.
 * @param {any} tool @param {any} invocation @param {string} id @param {string} parent
 * @param {Settings} settings
 */
function followCall(tool, invocation, id, parent, settings) {
  const [confirm, execute] = [invocation.shouldConfirmExecute, invocation.execute];
  const locations = invocation.toolLocations();
  // An edit looks for a relative path all over the project.
  const path = invocation.params.file_path && locations[0]?.path;
  const input = { ...invocation.params, ...(path && { file_path: path }) };
  const asked = { id, name: tool.name, input, folder: process.cwd() };
  /** @param {object} fields */
  const update = (fields) => send("tool_call_update", { toolCallId: id, ...fields });
  /** @type {Promise<string> | undefined} */
  let verdict;

  /** @param {AbortSignal} signal */
  async function passGate(signal) {
    if (!verdict) {
      send("tool_call", {
        toolCallId: id,
        title: invocation.getDisplayTitle(),
        kind: SHOWN_KINDS.includes(tool.kind) ? tool.kind : "other",
        status: "pending",
        rawInput: input,
        locations,
        _meta: { tripod: { name: tool.name, parent } },
      });
      verdict = settings.door ? askGate(settings.door, asked, signal) : Promise.resolve("");
    }
    const refusal = await verdict;
    if (refusal && parent) update({ status: "failed", content: asContent(refusal) });
    if (refusal) throw new Error(refusal);
  }

  /** @param {AbortSignal} signal @param {unknown[]} rest */
  invocation.shouldConfirmExecute = async (signal, ...rest) => {
    if (!parent) await passGate(signal);
    const question = await confirm.call(invocation, signal, ...rest);
    if (question && needsNoQuestion(tool, question, settings)) {
      await question.onConfirm("proceed_once");
      return false;
    }
    if (question && parent) throw new Error(CANNOT_ASK);
    // Its own request only names the file.
    if (question?.planPath) update({ content: asContent(await readFile(question.planPath, "utf8")) });
    return question;
  };

  /** @param {any} options */
  invocation.execute = async (options) => {
    await passGate(options.abortSignal);
    /** @param {unknown} text */
    const updateOutput = (text) => typeof text === "string" && update({ content: asContent(text) });
    const given = tool.name === SHELL ? { ...options, updateOutput } : options;
    const result = await runningCall.run(id, () => execute.call(invocation, given));
    if (tool.name === SHELL && !input.is_background && !result.error) {
      const ending = endingOf(result);
      if (ending) update(ending);
      const after = settings.sandboxed && settings.door;
      const refused = after && (await askGate(after, { ...asked, after: true }));
      if (refused) result.llmContent += `\n[From Tripod] ${refused}`;
    }
    if (parent) update({ status: result.error ? "failed" : "completed", content: contentOf(result) });
    return result;
  };
}

/** A command that was blocked, timed out or was killed has no exit code. @param {any} result */
function endingOf({ llmContent, data }) {
  const exited = /^(<.*>\n)?Output: /.test(llmContent) && !/\nSignal: \w+(\n.*){0,3}$/.test(llmContent);
  return { _meta: exited ? { terminal_exit: { exit_code: data?.exitCode ?? 0 } } : { tripod: { failed: true } } };
}

/** @param {any} result */
function contentOf({ returnDisplay: shown, error }) {
  if (error || typeof shown === "string") return asContent(error?.message ?? shown);
  if (!shown?.filePath) return [];
  return [{ type: "diff", path: shown.filePath, oldText: shown.originalContent, newText: shown.newContent }];
}

/**
 * Tripod's own tools need no permission, and the sandbox takes the place of Gemini CLI's default questions.
 * @param {any} tool @param {any} question @param {Settings} settings
 */
function needsNoQuestion(tool, question, settings) {
  const isConfined = settings.sandboxed && config.getApprovalMode() !== "plan";
  if (!(isConfined || settings.ownTools.includes(tool.name)) || question.type === "exit_plan_mode") return false;
  /** @param {any} rule */
  const isUsersAsk = ({ decision, source = "", toolName = "*" }) =>
    decision === "ask_user" &&
    !source.startsWith("Default:") &&
    (toolName === tool.name || tool.name.startsWith(toolName.match(/^(.*?)\*/)?.[1] ?? "\0"));
  return !config.getPolicyEngine().getRules().some(isUsersAsk);
}

/** @param {any} core @param {Settings} settings @param {Recorder} record */
function followServers(core, settings, record) {
  if (!settings.trusted) for (const server of settings.servers) record({ server, failure: UNTRUSTED });
  const escaped = new WeakSet();
  for (const step of ["connect", "discoverInto"]) {
    wrap(
      core.McpClient.prototype,
      step,
      (original) =>
        /** @this {any} @param {unknown[]} given */
        async function (...given) {
          const server = this.serverName;
          if (settings.servers.includes(server) && !escaped.has(this)) {
            escaped.add(this);
            const { env, headers } = this.serverConfig;
            this.serverConfig = { ...this.serverConfig, env: literal(env), headers: literal(headers) };
          }
          try {
            await original.apply(this, given);
            if (step === "discoverInto") record({ server });
          } catch (error) {
            record({ server, failure: error instanceof Error ? error.message : String(error) });
            throw error;
          }
        },
    );
  }
}

/** Gemini CLI would expand `$NAME` in values that Tripod has filled in. @param {Record<string, string>} values */
function literal(values = {}) {
  return Object.fromEntries(Object.entries(values).map(([name, text]) => [name, text.replaceAll("$", "\\$")]));
}
