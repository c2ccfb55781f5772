// The shapes of docs/protocol.md. Their fields keep the wire's names.

/** @typedef {Record<string, string | number | boolean>} Data */
/** @typedef {Record<string, string | number | boolean | null>} DataChange `null` deletes a key. */
/** @typedef {{id: string, name: string}} Player */
/** @typedef {{player: Player, token: string, expires_at: string, refresh_token: string}} Session */
/** @typedef {"public" | "friends" | "private" | "invisible"} Visibility */
/** @typedef {"direct" | "relay" | "websocket"} Route */
/** @typedef {"reliable" | "unreliable" | "ordered"} Mode */
/** @typedef {{event: string, lobby_id?: string, version?: number} & Record<string, any>} ServerEvent */

/**
 * @typedef {object} Member
 * @property {string} id
 * @property {string} name
 * @property {number} slot
 * @property {"here" | "away"} status
 * @property {boolean} ready
 * @property {boolean} can_host
 * @property {number} [team]
 * @property {Data} data
 */

/**
 * A lobby as anyone may see it.
 * @typedef {object} Listing
 * @property {string} id
 * @property {"game" | "party"} kind
 * @property {Visibility} visibility
 * @property {string} [build]
 * @property {number} capacity
 * @property {number} member_count
 * @property {number} open_seats
 * @property {boolean} joinable
 * @property {boolean} has_password
 * @property {boolean} relay_only
 * @property {"star" | "mesh"} topology
 * @property {string} [region]
 * @property {string} owner_id
 * @property {number} term
 * @property {number} version
 * @property {Data} data
 * @property {number} [ping_ms]
 */

/**
 * @typedef {object} MembersOnly
 * @property {string} code
 * @property {string} seed
 * @property {Member[]} members
 * @property {number} owner_term
 * @property {Data} [private_data]
 * @property {{player_id: string, expires_at: string}[]} [reserved]
 * @property {number} [grace_seconds]
 * @property {"migrate" | "close"} [on_host_loss]
 * @property {number} [host_wait_seconds]
 * @property {string[]} [heirs]
 * @property {string} [relay_id]
 * @property {{id: string, address: string}} [server]
 * @property {number} [chat_seq]
 */

/** @typedef {Listing & MembersOnly} LobbyState A lobby as its members see it. */

/**
 * @typedef {object} CreateOptions
 * @property {number} [capacity]
 * @property {"game" | "party"} [kind]
 * @property {Visibility} [visibility]
 * @property {string} [password]
 * @property {Data} [data]
 * @property {Data} [private_data]
 * @property {Data} [member_data]
 * @property {number} [grace_seconds]
 * @property {boolean} [relay_only]
 * @property {"star" | "mesh"} [topology]
 * @property {"migrate" | "close"} [on_host_loss]
 * @property {number} [host_wait_seconds]
 * @property {string[]} [reserve]
 */

/**
 * @typedef {object} LobbyChange
 * @property {DataChange} [data]
 * @property {DataChange} [private_data]
 * @property {number} [capacity]
 * @property {Visibility} [visibility]
 * @property {boolean} [joinable]
 * @property {string} [password]
 * @property {string[]} [heirs]
 * @property {"migrate" | "close"} [on_host_loss]
 * @property {number} [host_wait_seconds]
 * @property {number} [if_version]
 */

/** @typedef {({lobby_id: string} | {code: string} | {invitation: string}) & {password?: string, member_data?: Data, with_party?: boolean}} JoinOptions */
/** @typedef {{key: string, op: "=" | "!=" | "<" | "<=" | ">" | ">=" | "in", value: Data[string] | Data[string][]}} Filter */

/**
 * @typedef {object} Search
 * @property {Filter[]} [filters]
 * @property {{key: string, value: number}[]} [near]
 * @property {{key: string, order?: "asc" | "desc"}[]} [sort]
 * @property {number} [open_seats]
 * @property {number} [max_ping_ms]
 * @property {number} [limit]
 * @property {string} [cursor]
 */

/**
 * Aids for testing alone. They act on what this player sends.
 * @typedef {object} LinkOptions
 * @property {Route} [route] the only route that may carry messages
 * @property {number} [lagMs]
 * @property {number} [jitterMs] the most that is added to the lag
 * @property {number} [loss] the share of unreliable messages to drop, from 0 to 1
 */

export {};
