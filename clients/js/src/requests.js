import { randomId, toBytes } from "./bytes.js";
import { after, backoff } from "./clock.js";
import { MusterError } from "./error.js";

// TIMEOUT is well inside the two minutes for which the server remembers a key.
const TIMEOUT = 30000, LONGEST_PAUSE = 2000, MAX_PENDING = 4096, MAX_FRAME = 128 << 10;

/** @typedef {(ok: any, resent: boolean) => any} Take Reads a reply before any later frame is. */
/** @typedef {{text: string, tries: number, retry: boolean, take: Take, resolve: (value: any) => void, reject: (error: unknown) => void, cancel: () => void}} Pending */

/** Requests that await a reply. They outlive the connection that they were sent on. */
export class Requests {
  /** @type {Map<number, Pending>} in the order of asking */
  #pending = new Map();
  /** Id 1 is every connection's hello. */
  #lastId = 1;
  /** @type {((text: string) => void) | undefined} */
  #write;
  /** @type {MusterError | undefined} */
  #ended;

  /**
   * @param {string} op
   * @param {object} fields
   * @param {{retry?: boolean, idempotent?: boolean, take?: Take}} options
   * @returns {Promise<any>}
   */
  send(op, fields, { retry = true, idempotent = !retry, take = (ok) => ok }) {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      if (!retry && !this.#write) throw lost(op);
      if (this.#pending.size >= MAX_PENDING) throw new MusterError("rate_limited", `${MAX_PENDING} requests already await a reply; await some before sending more`);
      const id = ++this.#lastId;
      const text = JSON.stringify({ idempotency_key: idempotent ? undefined : randomId(), ...fields, id, op });
      if (toBytes(text).length > MAX_FRAME) throw new MusterError("too_large", `${op} is over the ${MAX_FRAME} bytes that a request may have`);
      const cancel = after(TIMEOUT, () => this.#remove(id)?.reject(new MusterError("unavailable", `${op} had no answer in ${TIMEOUT / 1000} s, and may or may not have happened`)));
      this.#pending.set(id, { text, tries: 0, retry, take, resolve, reject, cancel });
      this.#transmit(id);
    });
  }

  /** @param {number} id */
  #transmit(id) {
    const request = this.#pending.get(id);
    if (!request || !this.#write) return;
    request.tries++;
    this.#write(request.text);
  }

  /** @param {number} id */
  #remove(id) {
    const request = this.#pending.get(id);
    this.#pending.delete(id);
    request?.cancel();
    return request;
  }

  /** @param {{id: number, ok?: unknown, error?: unknown}} reply */
  receive({ id, ok, error }) {
    const request = this.#pending.get(id);
    if (!request) return;
    const refusal = error ? MusterError.from(error) : undefined;
    if (refusal?.temporary && request.retry && refusal.retryAfterMs <= LONGEST_PAUSE) {
      const { tries } = request;
      after(refusal.retryAfterMs + backoff(tries - 1), () => request.tries === tries && this.#transmit(id));
      return;
    }
    this.#remove(id);
    try {
      if (refusal) throw refusal;
      request.resolve(request.take(ok, request.tries > 1));
    } catch (failure) {
      request.reject(failure);
    }
  }

  /** @param {(text: string) => void} write */
  connected(write) {
    this.#write = write;
    for (const id of this.#pending.keys()) this.#transmit(id);
  }

  disconnected() {
    this.#write = undefined;
    for (const [id, request] of this.#pending) if (!request.retry) this.#remove(id)?.reject(lost("the request"));
  }

  /** @param {MusterError} why */
  end(why) {
    this.#ended = why;
    for (const id of this.#pending.keys()) this.#remove(id)?.reject(why);
  }
}

/** @param {string} what */
const lost = (what) => new MusterError("unavailable", `${what} was lost with the connection`);
