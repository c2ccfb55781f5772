import { MusterError } from "./error.js";

/** @import {Session} from "./protocol.js" */

const HTTP_TIMEOUT = 30000;

/**
 * @param {string} url
 * @param {RequestInit} init
 * @returns {Promise<Uint8Array>} the body of a success
 */
export async function fetchBytes(url, init) {
  let response, body;
  try {
    response = await fetch(url, { ...init, cache: "no-store", signal: AbortSignal.timeout(HTTP_TIMEOUT) });
    body = new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    throw new MusterError("unavailable", `cannot reach ${new URL(url).origin} (${error}); check that Muster runs there and allows this page's origin`);
  }
  if (response.ok) return body;
  throw MusterError.from(parse(body)?.error ?? { code: "unavailable", message: `${url} answered ${response.status}, and not as Muster would` });
}

/** @param {Uint8Array} body */
function parse(body) {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    return undefined;
  }
}

/**
 * @param {string} url
 * @param {object} body
 * @returns {Promise<Session>}
 */
export async function fetchSession(url, body) {
  const session = parse(await fetchBytes(url, { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } }));
  if (!session?.token) throw new MusterError("unavailable", `${url} did not answer as Muster would; check the client's url`);
  return session;
}

/** One sign-in's tokens. */
export class Credentials {
  #url;
  #changed;
  #signInAgain;
  /** @type {Promise<void> | undefined} */
  #refreshing;

  /**
   * @param {string} url
   * @param {Session} session
   * @param {(session: Session) => void} changed
   * @param {() => Promise<Session>} [signInAgain] for a sign-in that can be repeated
   */
  constructor(url, session, changed, signInAgain) {
    this.#signInAgain = signInAgain;
    this.#url = url;
    this.#changed = changed;
    this.session = session;
  }

  /**
   * Replaces a token, unless that has been done. Callers share one refresh,
   * because a refresh token works once.
   * @param {string} expired
   */
  async refresh(expired) {
    if (expired !== this.session.token) return;
    this.#refreshing ??= this.#renew()
      .then((session) => this.#changed((this.session = session)))
      .finally(() => (this.#refreshing = undefined));
    await this.#refreshing;
  }

  async #renew() {
    try {
      return await fetchSession(`${this.#url}/v1/auth/refresh`, { refresh_token: this.session.refresh_token });
    } catch (error) {
      // A store that has failed over may have lost the refresh token.
      const session = ["unauthorized", "token_expired"].includes(MusterError.from(error).code) && (await this.#signInAgain?.());
      if (!session || session.player.id !== this.session.player.id) throw error;
      return session;
    }
  }

  /**
   * @param {string} path
   * @param {RequestInit} init
   */
  async fetch(path, init) {
    const { token } = this.session;
    const send = () => fetchBytes(this.#url + path, { ...init, headers: { ...init.headers, Authorization: `Bearer ${this.session.token}` } });
    try {
      return await send();
    } catch (error) {
      if (MusterError.from(error).code !== "token_expired") throw error;
      await this.refresh(token);
      return send();
    }
  }
}
