// Reports pi's compactions, which its adapter does not. pi_history.py reads the notice.

/**
 * @typedef {{ compactionEntry: { id: string, summary: string } }} CompactEvent
 * @typedef {{ ui: { notify(text: string, level: string): void } }} Context
 */

/** @param {{ on(name: "session_compact", handler: (event: CompactEvent, context: Context) => void): void }} pi */
export function reportCompactions(pi) {
  pi.on("session_compact", ({ compactionEntry: { id, summary } }, context) => {
    context.ui.notify(`tripod:compaction ${JSON.stringify({ id, summary })}`, "info");
  });
}
