import { toBytes } from "./bytes.js";
import { now, sleep } from "./clock.js";
import { fetchBytes } from "./credentials.js";
import { MusterError } from "./error.js";

/** @import {Client} from "./client.js" */

const MAX_LENGTH = 4096, LEEWAY = 5, KEYS_PAUSE = 1000;
const RS256 = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };

/** @typedef {{sub: string, name: string, aud: string, term?: number, jti: string, iat: number, exp: number}} Claims */

const invalid = () => new MusterError("ticket_invalid", "ticket is not a join ticket of this server; get one from ticket.issue");

/** @param {string} part */
const bytesOf = (part) => Uint8Array.from(atob(part.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
/** @param {Uint8Array} bytes */
const jsonOf = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/**
 * Reads a ticket without believing it.
 * @param {string} ticket
 * @returns {{kid: string, claims: Claims, signed: Uint8Array<ArrayBuffer>, signature: Uint8Array<ArrayBuffer>}}
 */
export function openTicket(ticket) {
  try {
    const [header = "", payload = "", signature = "", ...more] = ticket.length > MAX_LENGTH ? [] : ticket.split(".");
    const { alg, kid } = jsonOf(bytesOf(header));
    const claims = jsonOf(bytesOf(payload));
    if (alg === "RS256" && !more.length && claims.jti && claims.sub) return { kid, claims, signed: toBytes(`${header}.${payload}`), signature: bytesOf(signature) };
  } catch {
    // Whatever is wrong with it, the answer is the same.
  }
  throw invalid();
}

/** Checks tickets by the coordinator's keys and clock. It never reads this machine's date, which may be wrong. */
export class Verifier {
  #client;
  /** @type {Map<string, CryptoKey>} */
  #keys = new Map();
  /** The coordinator's time less `now()`. */
  #offset = 0;
  #fetchedAt = -Infinity;
  /** @type {Promise<void> | undefined} */
  #fetching;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  /** The coordinator's time, in a JWT's seconds. */
  get time() { return (now() + this.#offset) / 1000; }

  /** Fetches the keys and the time. Callers share one fetch, and there is at most one a second. */
  refresh() {
    return (this.#fetching ??= this.#fetch().finally(() => (this.#fetching = undefined)));
  }

  async #fetch() {
    await sleep(Math.max(0, this.#fetchedAt + KEYS_PAUSE - now()));
    this.#fetchedAt = now();
    const keys = new Map();
    for (const jwk of jsonOf(await fetchBytes(`${this.#client.url}/.well-known/jwks.json`, {})).keys) {
      if (jwk.alg === "RS256") keys.set(jwk.kid, await crypto.subtle.importKey("jwk", jwk, RS256, false, ["verify"]));
    }
    this.#keys = keys;
    const { time } = await this.#client.call("ping", {}, { idempotent: true });
    this.#offset = Date.parse(time) - now();
  }

  /**
   * Checks the signature and the dates.
   * @param {string} ticket
   */
  async verify(ticket) {
    const { kid, claims, signed, signature } = openTicket(ticket);
    // The first fetch may have begun before the key was made.
    for (let fetches = 0; fetches < 2 && !this.#keys.has(kid); fetches++) await this.refresh();
    const key = this.#keys.get(kid);
    if (!key || !(await crypto.subtle.verify(RS256, key, signature, signed))) throw invalid();
    if (!(claims.iat <= this.time + LEEWAY)) throw new MusterError("ticket_invalid", "ticket is dated in the future");
    if (!(this.time < claims.exp)) throw new MusterError("ticket_expired", "ticket has expired; get another just before connecting");
    return claims;
  }
}
