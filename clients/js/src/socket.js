import { concat, viewOf } from "./bytes.js";
import { after, backoff, every } from "./clock.js";
import { MusterError } from "./error.js";
import { Requests } from "./requests.js";

// Quiet is counted in ticks and not in time, so that a page that was blocked
// does not blame the server for the frames that it has yet to read.
const TICK = 1000, PING_AFTER = 10, HELLO_WITHIN = 10, DEAD_AFTER = 25;
const REFRESH_FIRST = 4102, MAX_BUFFERED = 4 << 20;

/** @type {Record<number, [code: string, message: string]>} */
const FINAL = {
  4001: ["replaced", "this player has connected from somewhere else"],
  4002: ["unauthorized", "the session is not valid; sign in again"],
  4003: ["banned", "this player is banned from the game"],
  4004: ["wrong_build", "this build of the game is not approved; update it"],
  4005: ["removed", "an operator removed this player"],
};

/**
 * @typedef {object} Listener
 * @property {() => object} hello its fields, beside the token
 * @property {(welcome: {lobbies: import("./protocol.js").LobbyState[]}) => void} connected
 * @property {(event: import("./protocol.js").ServerEvent) => void} event
 * @property {(slot: number, payload: Uint8Array) => void} frame
 * @property {(why: MusterError) => void} disconnected it will try again
 * @property {(why: MusterError) => void} ended it will not
 */

/** One sign-in's WebSocket, which reconnects until it is told to stay away. */
export class Socket {
  requests = new Requests();
  connected = false;
  #url;
  #credentials;
  #listener;
  /** @type {WebSocket | undefined} */
  #socket;
  #token = "";
  /** @type {MusterError | undefined} Why the present connection's hello was refused. */
  #refusal;
  #quietTicks = 0;
  #failures = 0;
  #ended = false;
  #cancelRetry = () => {};
  #stopTicks = every(TICK, () => this.#tick());

  /**
   * @param {string} url
   * @param {import("./credentials.js").Credentials} credentials
   * @param {Listener} listener
   */
  constructor(url, credentials, listener) {
    this.#url = `${url.replace(/^http/, "ws")}/v1/ws`;
    this.#credentials = credentials;
    this.#listener = listener;
    this.#dial();
  }

  #dial() {
    const socket = (this.#socket = new WebSocket(this.#url));
    this.#quietTicks = 0;
    this.#refusal = undefined;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.#token = this.#credentials.session.token;
      socket.send(JSON.stringify({ id: 1, op: "hello", token: this.#token, ...this.#listener.hello() }));
    };
    socket.onmessage = ({ data }) => this.#receive(socket, data);
    socket.onclose = ({ code }) => this.#lost(code);
  }

  /**
   * @param {WebSocket} socket
   * @param {string | ArrayBuffer} data
   */
  #receive(socket, data) {
    this.#quietTicks = 0;
    if (typeof data !== "string") return this.#listener.frame(new DataView(data).getUint32(0), new Uint8Array(data, 4));
    const message = JSON.parse(data);
    if (message.event) return this.#listener.event(message);
    if (message.id !== 1) return this.requests.receive(message);
    if (message.error) {
      // The close code that follows says what to do, and this says why.
      this.#refusal = MusterError.from(message.error);
      return;
    }
    this.connected = true;
    this.#failures = 0;
    this.requests.connected((text) => socket.send(text));
    this.#listener.connected(message.ok);
  }

  #tick() {
    if (!this.#socket) return;
    this.#quietTicks++;
    if (this.#quietTicks >= (this.connected ? DEAD_AFTER : HELLO_WITHIN)) this.#lost(1006);
    else if (this.#quietTicks === PING_AFTER) this.requests.send("ping", {}, { retry: false }).catch(() => {});
  }

  /** @param {number} code */
  async #lost(code) {
    this.#hangUp();
    if (code >= 4000 && code <= 4099) {
      return this.end(this.#refusal ?? new MusterError(...(FINAL[code] ?? ["closed", `the server closed the connection for good (${code})`])));
    }
    let why = this.#refusal ?? new MusterError("unavailable", `no connection to ${this.#url} (close code ${code})`);
    if (code === REFRESH_FIRST) {
      try {
        await this.#credentials.refresh(this.#token);
      } catch (error) {
        why = MusterError.from(error);
        if (!why.temporary) return this.end(why);
      }
    }
    if (this.#ended) return;
    this.#cancelRetry = after(why.retryAfterMs + backoff(this.#failures++), () => this.#dial());
    this.#listener.disconnected(why);
  }

  #hangUp() {
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = undefined;
    this.connected = false;
    this.requests.disconnected();
  }

  /**
   * @param {number} slot
   * @param {Uint8Array} payload dropped unless the socket can take it
   */
  sendFrame(slot, payload) {
    if (!this.connected || this.#socket?.readyState !== WebSocket.OPEN || this.#socket.bufferedAmount > MAX_BUFFERED) return;
    const frame = concat([new Uint8Array(4), payload]);
    viewOf(frame).setUint32(0, slot);
    this.#socket.send(frame);
  }

  /** @param {MusterError} why */
  end(why) {
    if (this.#ended) return;
    this.#ended = true;
    this.#stopTicks();
    this.#cancelRetry();
    this.requests.end(why);
    this.#hangUp();
    this.#listener.ended(why);
  }
}
