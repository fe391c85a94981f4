// One terminal's WebSocket, which is opened again whenever it is lost.
import { writeKey } from "../requests.js";

const TERMINAL_GONE = 4404;
const RETRY_MS = 1000;
// The server says something every 5 s.
const SILENCE_MS = 15000;

/** @typedef {{size?: [number, number], signal?: string, tabs?: string, problem?: string}} Control */

/**
 * @typedef {object} Listener
 * @property {(message: Uint8Array | Control) => void} received
 * @property {(isOpen: boolean) => void} changed
 * @property {(wasLost: boolean) => void} ended
 */

export class Connection {
  /** @type {WebSocket | undefined} */
  #socket;
  #address;
  #listener;
  #timer = 0;
  #isLost = false;
  /**
   * What was typed before it first opened. Later keys are not kept, since they would land on an unseen screen.
   * @type {BufferSource[]}
   */
  #early = [];

  /**
   * @param {string} path
   * @param {Listener} listener
   */
  constructor(path, listener) {
    this.#address = `${location.origin.replace("http", "ws")}${path}`;
    this.#listener = listener;
    this.#open();
  }

  /** @param {BufferSource} keys */
  type(keys) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(keys);
    else if (!this.#isLost) this.#early.push(keys);
  }

  /** @param {{drawn?: number, size?: [number, number]}} control */
  tell(control) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(control));
  }

  close() {
    clearTimeout(this.#timer);
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
  }

  #open() {
    const socket = new WebSocket(this.#address, ["tripod", writeKey()].filter(Boolean));
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      this.#expectMore();
      if (this.#isLost) this.#listener.changed(true);
      this.#isLost = false;
      this.#listener.received(typeof data === "string" ? JSON.parse(data) : new Uint8Array(data));
    };
    socket.onopen = () => {
      for (const keys of this.#early.splice(0)) socket.send(keys);
    };
    socket.onclose = ({ code }) => (code === TERMINAL_GONE ? this.#listener.ended(this.#isLost) : this.#retry());
    this.#expectMore();
  }

  #expectMore() {
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#retry(), SILENCE_MS);
  }

  #retry() {
    this.close();
    this.#isLost = true;
    this.#early = [];
    this.#listener.changed(false);
    this.#timer = window.setTimeout(() => this.#open(), RETRY_MS);
  }
}
