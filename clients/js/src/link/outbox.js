import { DATA_HEADER, LAST, MAX_PAYLOAD, MORE, isAfter } from "./frame.js";

const WINDOW = 256 << 10, MAX_QUEUED = 16 << 20, MESSAGE_COST = 64, MAX_WAIT = 4000;

/** @typedef {{channel: number, term: number, owner: number, data: Uint8Array}} Whole */
/** @typedef {{type: number, seq: number, channel: number, term: number, owner: number, payload: Uint8Array, number: number}} Fragment `number` is its message's. */

/** One link's reliable messages, from when the game sends them until they are acknowledged. */
export class Outbox {
  /** The cost of the messages that are not wholly acknowledged. */
  queued = 0;
  /** Counts the messages ever added, and so numbers them. */
  messages = 0;
  /** @type {Map<number, (Whole & {number: number})[]>} What has not been cut yet, by channel, in the order of their turns. */
  #waiting = new Map();
  /** @type {Fragment[]} */
  #unacked = [];
  #unackedBytes = 0;
  /** The index in #unacked of the next fragment to transmit. */
  #cursor = 0;
  #nextSeq = 0;
  #waitingSince = 0;
  #rewinds = 0;

  /**
   * @param {Whole} message
   * @returns {boolean} whether there was room
   */
  add(message) {
    const cost = message.data.length + MESSAGE_COST;
    if (this.queued + cost > MAX_QUEUED) return false;
    this.queued += cost;
    const queue = this.#waiting.get(message.channel) ?? [];
    queue.push({ ...message, number: this.messages++ });
    this.#waiting.set(message.channel, queue);
    return true;
  }

  /**
   * Whether any of the first `count` messages is not wholly acknowledged.
   * @param {number} count
   */
  holds(count) {
    return [...this.#waiting.values()].some(([first]) => first.number < count) || this.#unacked.some(({ number }) => number < count);
  }

  /**
   * The next fragment to transmit, if there is one and the window has room.
   * @param {number} time
   * @returns {Fragment | undefined}
   */
  next(time) {
    if (this.#cursor === this.#unacked.length) this.#cut(time);
    return this.#cursor < this.#unacked.length ? this.#unacked[this.#cursor++] : undefined;
  }

  /** @param {number} time */
  #cut(time) {
    const [turn] = this.#waiting;
    if (!turn) return;
    const [channel, queue] = turn;
    const message = queue[0];
    const payload = message.data.subarray(0, MAX_PAYLOAD);
    if (this.#unackedBytes + DATA_HEADER + payload.length > WINDOW) return;
    message.data = message.data.subarray(payload.length);
    const type = message.data.length ? MORE : LAST;
    if (type === LAST) queue.shift();
    this.#waiting.delete(channel);
    if (queue.length) this.#waiting.set(channel, queue);

    if (!this.#unacked.length) this.#waitingSince = time;
    this.#unacked.push({ type, seq: this.#nextSeq, channel, term: message.term, owner: message.owner, payload, number: message.number });
    this.#unackedBytes += DATA_HEADER + payload.length;
    this.#nextSeq = (this.#nextSeq + 1) >>> 0;
  }

  /**
   * @param {number} ack the first seq that is not acknowledged
   * @param {number} time
   */
  acknowledge(ack, time) {
    if (!this.#unacked.length || isAfter(ack, this.#nextSeq)) return;
    const count = (ack - this.#unacked[0].seq) | 0;
    if (count <= 0 || count > this.#unacked.length) return;
    for (const { type, payload } of this.#unacked.splice(0, count)) {
      this.#unackedBytes -= DATA_HEADER + payload.length;
      this.queued -= payload.length + (type === LAST ? MESSAGE_COST : 0);
    }
    this.#cursor = Math.max(this.#cursor - count, 0);
    this.#waitingSince = time;
    this.#rewinds = 0;
  }

  /** @param {number} time */
  rewind(time) {
    this.#cursor = 0;
    this.#waitingSince = time;
  }

  /**
   * @param {number} time
   * @param {number} rtt
   */
  rewindIfStalled(time, rtt) {
    const wait = Math.min((500 + 2 * rtt) * 2 ** this.#rewinds, MAX_WAIT);
    if (!this.#unacked.length || time - this.#waitingSince < wait) return;
    this.#rewinds++;
    this.rewind(time);
  }
}
