// The admin API, and the shapes of its replies: docs/admin.md.

/** @typedef {Record<string, unknown>} Data */
/** @typedef {{id: string, name: string}} Named */
/** @typedef {Named & {status: string, ready: boolean, team?: number, platform?: string, route?: string, ping_ms?: number, stuck?: boolean, hears_host?: boolean, data: Data}} Member */
/**
 * @typedef {{id: string, game: string, code: string, kind: string, visibility: string, build?: string, capacity: number, member_count: number,
 *   joinable: boolean, has_password: boolean, relay_only: boolean, topology: string, owner_id: string, owner_name?: string, term: number,
 *   created_at: string, data: Data, private_data?: Data, region?: string, relay_id?: string, server?: {address: string},
 *   members?: Member[], reserved?: {player_id: string}[], banned?: string[]}} Lobby
 */
/** @typedef {{time: string, event: string, player_id?: string, name?: string, detail?: string}} Moment */
/** @typedef {{guest: boolean, logins: {method: string, provider?: string, subject?: string}[], created_at: string, seen_at: string, sessions: number, ban?: {reason?: string, until?: string}}} Account */
/** @typedef {Named & {game: string, online: boolean, connected_at?: string, node_id?: string, platform?: string, build?: string, pings?: Record<string, number>, lobby_id?: string, party_id?: string, account?: Account}} Player */
/** @typedef {{queue: string, state: string, waited_seconds: number, reason?: string, message?: string, backfill?: boolean, build?: string, lobby_id?: string, members: (Named & {attributes?: Data})[]}} Waiter */

/**
 * What a page shows, and what it is asked about.
 * @typedef {{find?: string, show: (view: {id: string, game: string, q: string}) => Promise<import("./dom.js").Child[]>}} Page
 */

// The token lasts as long as the tab, and is never put in a URL or a cookie.
const TOKEN = "muster-admin-token", TIMEOUT = 15000;

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(TOKEN, value),
  forget: () => sessionStorage.removeItem(TOKEN),
};

export class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {string} method
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function send(method, route, body) {
  const headers = { Authorization: `Bearer ${token.get()}` };
  const reply = await fetch(`admin/v1/${route}`, { method, headers, body: body && JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT) })
    .then((response) => response.json())
    .catch(() => ({ error: { code: "unavailable", message: "The server does not answer." } }));
  if (reply.error) throw new Refusal(reply.error);
  return reply;
}

/**
 * @param {string} route
 * @param {Record<string, string>} [query]
 */
export const get = (route, query = {}) => send("GET", `${route}?${new URLSearchParams(query)}`);
