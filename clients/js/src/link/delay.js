import { after, now } from "../clock.js";

const MAX_FRAMES = 16384;

/** Holds back one link's outgoing frames, to play at lag and jitter. */
export class Delay {
  /** @type {{due: number, transmit: () => void}[]} soonest first */
  #line = [];
  /** When the last frame that must keep its order is due. */
  #lastDue = 0;

  /**
   * @param {import("../protocol.js").LinkOptions} options
   * @param {boolean} keepOrder
   * @param {() => void} transmit
   */
  pass({ lagMs = 0, jitterMs = 0 }, keepOrder, transmit) {
    if (!lagMs && !jitterMs && !this.#line.length) return transmit();
    if (this.#line.length >= MAX_FRAMES) return;
    let due = now() + lagMs + jitterMs * Math.random();
    if (keepOrder) due = this.#lastDue = Math.max(due, this.#lastDue);
    this.#line.splice(this.#line.findLastIndex((frame) => frame.due <= due) + 1, 0, { due, transmit });
    after(due - now(), () => {
      while (this.#line.length && this.#line[0].due <= due) this.#line.shift()?.transmit();
    });
  }
}
