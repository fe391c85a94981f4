// Draws one terminal, and sends it what is typed.
import { toast } from "../requests.js";
import { byId } from "../shared/dom.js";
import { Connection } from "./connection.js";
import { withControlKey } from "./touch_keys.js";
import { createXterm } from "./xterm.js";

const ESCAPE = "\x1b";
// What follows the escape in the terminal's own answer to a program, as against a key.
const ANSWER = /^(\[[?>]?[\d;]*(\$y|[cRntIO])$|[P\]].)/;
// A quarter of what the server sends before it waits.
const REPORTED_BYTES = 16384;
const encoder = new TextEncoder();

/**
 * @typedef {object} Listener
 * @property {(address: string, isLabelled: boolean) => void} openLink
 * @property {() => void} changed
 * @property {(wasLost: boolean) => void} ended
 */

export class Screen {
  element = Object.assign(document.createElement("div"), { className: "screen" });
  /** The panel's bar as it is while this tab is shown. */
  bar = "";
  isConnected = true;
  #answers = false;
  #drawn = 0;
  #room;
  #connection;
  #resizing = new ResizeObserver(() => this.use());

  /**
   * @param {string} path Of its socket.
   * @param {Listener} listener
   */
  constructor(path, { openLink, changed, ended }) {
    const { xterm, room } = createXterm(byId("screens").appendChild(this.element), openLink);
    this.xterm = xterm;
    this.#room = room;
    this.#connection = new Connection(path, {
      received: (message) => {
        if (message instanceof Uint8Array) return xterm.write(message, () => this.#report(message.length));
        if (message.tabs) this.bar = message.tabs;
        if (message.tabs) changed();
        if (message.problem) toast(message.problem);
        // In their place among the output, which is drawn later.
        if (message.size || message.signal) xterm.write("", () => this.#apply(message));
      },
      changed: (isOpen) => {
        this.isConnected = isOpen;
        changed();
      },
      ended,
    });
    xterm.onSelectionChange(changed);
    xterm.onData((/** @type {string} */ data) => this.#send(data));
    xterm.onBinary((/** @type {string} */ data) => this.#connection.type(Uint8Array.from(data, (one) => one.charCodeAt(0))));
    this.element.addEventListener("focusin", () => this.use());
    this.element.addEventListener("paste", (event) => this.#paste(event), { capture: true });
    this.#resizing.observe(this.element);
  }

  /** Makes this the page that gives the terminal its size. */
  use() {
    const size = !document.hidden && this.#room();
    if (size) this.#connection.tell({ size });
    this.#report(0);
  }

  dispose() {
    this.#resizing.disconnect();
    this.#connection.close();
    this.xterm.dispose();
    this.element.remove();
  }

  /** @param {import("./connection.js").Control} control */
  #apply({ size, signal }) {
    if (size) this.xterm.resize(...size);
    if (signal) this.#answers = signal === "answer";
    if (signal !== "reset") return;
    this.xterm.reset();
    this.use();
  }

  /**
   * A hidden terminal reports nothing, so the server holds the rest back and the program is not slowed.
   * @param {number} count
   */
  #report(count) {
    this.#drawn += count;
    if (this.#drawn < REPORTED_BYTES || document.hidden || !this.element.clientHeight) return;
    this.#connection.tell({ drawn: this.#drawn });
    this.#drawn = 0;
  }

  /** @param {string} data */
  #send(data) {
    if (!this.#answers) {
      if (data.startsWith(ESCAPE) && ANSWER.test(data.slice(1))) return;
      this.use();
    }
    this.#connection.type(encoder.encode(withControlKey(data)));
  }

  /**
   * An escape in the text could end the paste early, and run the rest.
   * @param {ClipboardEvent} event
   */
  #paste(event) {
    event.preventDefault();
    event.stopPropagation();
    this.xterm.paste((event.clipboardData?.getData("text/plain") ?? "").replaceAll(ESCAPE, ""));
  }
}
