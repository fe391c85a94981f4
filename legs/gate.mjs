// The agent's end of the gate that gate.py describes.
import { connect } from "node:net";

const NO_ANSWER = "Tripod did not answer, so the call was not made.";

/** Resolves to the reason for a refusal, or to "". Never rejects. */
export function askGate({ port, secret }, request, signal) {
  return new Promise((resolve) => {
    const chunks = [];
    const socket = connect({ host: "127.0.0.1", port, signal });
    socket.on("data", (chunk) => chunks.push(chunk));
    socket.on("error", () => {});
    socket.on("close", () => {
      try {
        resolve(JSON.parse(Buffer.concat(chunks).toString()).refusal ?? NO_ANSWER);
      } catch {
        resolve(NO_ANSWER);
      }
    });
    socket.write(`${JSON.stringify({ secret, ...request })}\n`);
  });
}
