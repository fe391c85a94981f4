// Runs a command in the sandbox: MODULE SOCKET KEY COMMAND... It holds the runtime's proxy, and decides nothing.
// It talks with sandbox.py in lines of JSON.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeSync } from "node:fs";
import { enableCompileCache } from "node:module";
import { connect } from "node:net";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

/**
 * @typedef {object} Start
 * @property {{filesystem: {denyWrite: object[]}}} config
 * @property {object[]} unmounted Paths whose writes are reported, and not stopped.
 * @property {string} command What to run inside.
 * @property {string} folder Has the sockets.
 * @property {Record<string, string>} environment For this process.
 * @property {Record<string, string>} marks For bubblewrap, whose environment can be read from inside.
 * @property {string} first
 * @property {string} last
 */

const CANNOT_RUN = 126;
const [modulePath, socketPath, key, ...command] = process.argv.slice(2);
const control = connect(socketPath);
/** @type {Map<number, (refusal: string) => void>} */
const waiting = new Map();
/** @type {import("node:child_process").ChildProcess | undefined} */
let child;
let questions = 0;

/** @param {object} message */
function send(message) {
  control.write(`${JSON.stringify(message)}\n`);
}

/** @param {unknown} reason */
function fail(reason) {
  writeSync(2, `Tripod's sandbox: ${reason instanceof Error ? reason.message : reason}\n`);
  child?.kill("SIGKILL");
  process.exit(CANNOT_RUN);
}

/**
 * @param {object} question
 * @returns {Promise<string>} The reason for a refusal, or "".
 */
function ask(question) {
  return new Promise((resolve) => {
    waiting.set(++questions, resolve);
    send({ id: questions, ...question });
  });
}

/**
 * The runtime has no setting for these mounts.
 * @param {string} wrapped
 * @param {Start} start
 */
function withOwnMounts(wrapped, { first, last }) {
  const [root, devices] = [" --ro-bind / / ", " --dev /dev --unshare-pid "];
  if (!wrapped.includes(root) || !wrapped.includes(devices)) throw new Error("There are too many paths.");
  return `exec ${wrapped.replace(root, () => `${root}${first} `).replace(devices, () => ` ${last}${devices}`)}`;
}

/** @param {Start} start */
async function run(start) {
  const { SandboxManager: manager } = await loading;
  // The runtime puts empty files into the folder that it starts in.
  process.chdir(start.folder);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, start.environment, start.marks);

  /** @param {{host: string, port: number}} address */
  const decide = async (address) => {
    const reason = await ask(address);
    return reason ? { allow: false, reason } : true;
  };
  const { filesystem } = start.config;
  const reported = { ...filesystem, denyWrite: [...filesystem.denyWrite, ...start.unmounted] };
  await manager.initialize({ ...start.config, filesystem: reported }, decide, true);
  const violations = manager.getSandboxViolationStore();
  violations.subscribe(() => {
    for (const { line } of violations.getViolations(1)) send({ violation: line });
  });
  const wrapped = await manager.wrapWithSandbox(start.command, "/bin/sh", { filesystem });
  const inner = connect(join(start.folder, "inner"));
  await once(inner, "connect");
  child = spawn("/bin/sh", ["-c", process.platform === "linux" ? withOwnMounts(wrapped, start) : wrapped], {
    stdio: [0, 1, 2, inner],
    env: { PATH: start.environment.PATH, ...start.marks },
  });
  inner.destroy();
  const [status, signal] = await once(child, "exit");
  // Tripod answers once it has looked at what the command left.
  await ask({ ended: true });
  await manager.reset();
  process.exit(status ?? 128 + constants.signals[/** @type {NodeJS.Signals} */ (signal)]);
}

for (const signal of /** @type {const} */ (["SIGTERM", "SIGINT", "SIGHUP"])) {
  process.on(signal, () => (child ? child.kill(signal) : process.exit(CANNOT_RUN)));
}
process.on("uncaughtException", fail);
control.on("close", () => fail("Tripod has gone."));
createInterface({ input: control }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.start) run(message.start).catch(fail);
  else if (message.fail) fail(message.fail);
  // After the violations that are already on their way.
  else if (message.flush) setImmediate(() => send({ flushed: true }));
  else {
    waiting.get(message.id)?.(message.refusal);
    waiting.delete(message.id);
  }
});
send({ key, command, folder: process.cwd(), environment: process.env });
await once(control, "connect");
enableCompileCache(join(dirname(modulePath), "compiled"));
const loading = import(pathToFileURL(modulePath).href);
