// Reports pi's cost, its provider's limits and why a request failed. pi_usage.py reads the notices.

/**
 * @typedef {{ cost?: { total?: number } }} Usage
 * @typedef {{ role: string, stopReason?: string, errorMessage?: string, usage?: Usage }} Message
 * @typedef {object} Context
 * @property {{ notify(text: string, level: string): void }} ui
 * @property {{ getEntries(): { usage?: Usage, message?: Message }[] }} sessionManager
 * @typedef {{ message: Message, status: number, headers: Record<string, string> }} Event
 * @typedef {{ on(name: string, handler: (event: Event, context: Context) => void): void }} Pi
 */

const ABOUT_LIMITS = /^(retry-after$|anthropic-ratelimit-unified-)/;

/**
 * @param {Context} context
 * @param {object} report
 */
function tell(context, report) {
  context.ui.notify(`tripod:usage ${JSON.stringify(report)}`, "info");
}

/** @param {Context} context */
function sessionCost({ sessionManager }) {
  return sessionManager.getEntries().reduce((sum, entry) => sum + ((entry.message ?? entry).usage?.cost?.total ?? 0), 0);
}

/** @param {Pi} pi */
export function reportUsage(pi) {
  let before = 0;
  let told = 0;
  pi.on("session_start", (_, context) => {
    before = sessionCost(context);
    told = before;
  });
  for (const name of ["turn_end", "session_compact", "agent_settled"]) {
    pi.on(name, (_, context) => {
      const total = sessionCost(context);
      if (total !== told) tell(context, { total, before });
      told = total;
    });
  }
  pi.on("after_provider_response", ({ status, headers }, context) => {
    const kept = Object.entries(headers).filter(([name]) => ABOUT_LIMITS.test(name));
    if (kept.length) tell(context, { status, headers: Object.fromEntries(kept), time: Date.now() / 1000 });
  });
  pi.on("message_end", ({ message }, context) => {
    if (message.stopReason === "error") tell(context, { error: message.errorMessage });
  });
}
