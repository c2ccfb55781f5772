import { toBytes } from "../bytes.js";
import { backoff, sleep } from "../clock.js";
import { MusterError } from "../error.js";

const LIMITS = { host: 4 << 20, me: 256 << 10 };

/** One of a lobby's two escrows, for as long as this player may write it. */
export class Escrow {
  #client;
  #lobby;
  #name;
  /** @type {Uint8Array | undefined} What the coordinator is known to hold. */
  #stored;
  /** @type {Uint8Array<ArrayBuffer> | undefined} What to write when the present write ends. */
  #next;
  /** @type {Promise<void> | undefined} */
  #writing;
  #closed = false;

  /**
   * @param {import("../client.js").Client} client
   * @param {import("../lobby.js").Lobby} lobby
   * @param {"host" | "me"} name
   */
  constructor(client, lobby, name) {
    this.#client = client;
    this.#lobby = lobby;
    this.#name = name;
  }

  get #path() {
    return `/v1/lobbies/${encodeURIComponent(this.#lobby.id)}/escrow/${this.#name}`;
  }

  /** Tries until it knows what is there, or is closed: a failed read must not pass for an empty escrow. */
  async read() {
    for (let failures = 0; !this.#closed; failures++) {
      try {
        this.#stored = await this.#client.fetch(this.#path);
        return this.#stored.slice();
      } catch (error) {
        const { code, retryAfterMs } = MusterError.from(error);
        if (code === "not_found") break;
        await sleep(retryAfterMs + backoff(failures));
      }
    }
    return undefined;
  }

  /**
   * Writes if the state has changed. Writes go one at a time, so the last wins.
   * @param {import("../bytes.js").Bytes | undefined} state
   * @param {boolean} [unloading] whether the page is going, and cannot wait its turn
   */
  async write(state, unloading = false) {
    if (state === undefined || this.#closed) return;
    const bytes = toBytes(state);
    if (bytes.length > LIMITS[this.#name]) {
      this.#lobby.fail(new MusterError("too_large", `${this.#name === "host" ? "save" : "report"} gave ${bytes.length} bytes, and the escrow holds ${LIMITS[this.#name]}`));
    } else if (unloading) {
      await this.#put(bytes, true);
    } else {
      this.#next = bytes;
      await (this.#writing ??= this.#drain());
    }
  }

  async #drain() {
    for (let bytes; (bytes = this.#next); ) {
      this.#next = undefined;
      await this.#put(bytes, false);
    }
    this.#writing = undefined;
  }

  /**
   * @param {Uint8Array<ArrayBuffer>} body
   * @param {boolean} keepalive
   */
  async #put(body, keepalive) {
    const stored = this.#stored;
    if (this.#closed || (stored?.length === body.length && stored.every((byte, i) => byte === body[i]))) return;
    this.#stored = undefined;
    try {
      await this.#client.fetch(this.#name === "host" ? `${this.#path}?term=${this.#lobby.state.term}` : this.#path, { method: "PUT", body, keepalive });
      this.#stored = body;
    } catch (error) {
      // The next write tries again, and a lost seat or term is told by an event.
      if (MusterError.from(error).code === "too_large") this.#lobby.fail(MusterError.from(error));
    }
  }

  close() {
    this.#closed = true;
  }
}
