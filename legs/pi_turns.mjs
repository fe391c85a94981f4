// Tells Tripod what pi's adapter leaves out about a turn, and lets a message reach pi as it was typed.

/**
 * @typedef {{ role: string, stopReason?: string, errorMessage?: string }} Message
 * @typedef {{ id: string, type: string, message?: Message }} Entry
 * @typedef {{ provider: string, id: string, input?: string[] }} Model
 * @typedef {object} Context
 * @property {{ notify(text: string, level: string): void }} ui
 * @property {{ getBranch(): Entry[] }} sessionManager
 * @property {{ getAvailable(): Model[] }} modelRegistry
 * @typedef {{ text: string, message: Message, entries: object[], aborted: boolean }} Event
 * @typedef {object} Pi
 * @property {(name: string, handler: (event: Event, context: Context) => unknown) => void} on
 * @property {() => { name: string, source: string }[]} getCommands
 */

/**
 * The adapter expands templates in a way of its own, so Tripod hides them from it behind a space.
 * @param {Pi} pi
 */
export function unescapeSlashes(pi) {
  pi.on("input", ({ text }) => (text.startsWith(" /") ? { action: "transform", text: text.slice(1) } : undefined));
}

/**
 * @param {Pi} pi
 * @param {(entry: object) => void} record
 */
export function reportAbilities(pi, record) {
  pi.on("resources_discover", (_, { modelRegistry }) => {
    const textOnly = modelRegistry.getAvailable().filter(({ input }) => input && !input.includes("image"));
    const commands = pi.getCommands().filter(({ source }) => source === "extension");
    record({
      textOnlyModels: textOnly.map(({ provider, id }) => `${provider}/${id}`),
      extensionCommands: commands.map(({ name }) => name),
    });
  });
}

/**
 * @param {Pi} pi
 * @param {RegExp} contextFull
 */
export function reportEndings(pi, contextFull) {
  /** @type {Message | undefined} */
  let last;
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") last = message;
  });
  // pi has tried to compact by now. A message that still does not fit would make every later one fail.
  pi.on("agent_before_settle", ({ entries }, context) => {
    if (last?.stopReason !== "error" || !contextFull.test(last.errorMessage ?? "")) return undefined;
    const message = unansweredMessage(context.sessionManager.getBranch());
    if (!message) return undefined;
    context.ui.notify("tripod:message-dropped", "info");
    return { entries: [...entries, { type: "context_edit", targetId: message.id, replacement: null }] };
  });
  pi.on("agent_settled", ({ aborted }, context) => {
    if (last?.stopReason === "length" && !aborted) context.ui.notify("tripod:cut-off", "info");
    last = undefined;
  });
}

/** @param {Entry[]} branch */
function unansweredMessage(branch) {
  const newest = branch.findLast(
    ({ message }) => message?.role === "user" || (message?.role === "assistant" && message.stopReason !== "error"),
  );
  return newest?.message?.role === "user" ? newest : undefined;
}
