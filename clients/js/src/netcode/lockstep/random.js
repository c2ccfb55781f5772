import { NONE } from "../wire.js";

/** The sfc32 generator. It gives the same numbers in every SDK. Every player can foresee them, so they hide nothing. */
export class Random {
  #a;
  #b;
  #c;
  #d;

  /**
   * @param {string} seed the lobby's
   * @param {number} [stream] a turn's number. Without one, the numbers are for building the first world
   */
  constructor(seed, stream = NONE) {
    if (!/^[0-9a-f]{32}$/i.test(seed)) throw new RangeError(`the seed "${seed}" is not a lobby's 32 hexadecimal digits`);
    const [a, b, c, d] = [0, 8, 16, 24].map((at) => parseInt(seed.slice(at, at + 8), 16) | 0);
    this.#a = a;
    this.#b = b;
    this.#c = c ^ stream;
    this.#d = d;
    for (let i = 0; i < 15; i++) this.uint32();
  }

  uint32() {
    const t = (this.#a + this.#b + this.#d) | 0, c = this.#c;
    this.#a = this.#b ^ (this.#b >>> 9);
    this.#b = (c + (c << 3)) | 0;
    this.#c = (((c << 21) | (c >>> 11)) + t) | 0;
    this.#d = (this.#d + 1) | 0;
    return t >>> 0;
  }

  /**
   * A whole number from 0 to n − 1, each as likely.
   * @param {number} n
   */
  below(n) {
    if (!n || n !== n >>> 0) throw new RangeError(`n is ${n}; use a whole number from 1 to 2³² − 1`);
    for (;;) {
      const x = this.uint32();
      if (x < 2 ** 32 - (2 ** 32 % n)) return x % n;
    }
  }

  /** A number from 0 up to but not including 1. */
  float() {
    return this.uint32() / 2 ** 32;
  }
}
