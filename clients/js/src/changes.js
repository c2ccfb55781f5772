// An event and a snapshot both give a lobby's next state, and what the game is
// told comes from comparing the two states. So a game has one code path.

/** @import {Data, DataChange, LobbyState, Member, ServerEvent} from "./protocol.js" */

/** @typedef {Partial<Omit<LobbyState, "data" | "private_data">> & {data?: DataChange, private_data?: DataChange}} Updated What changed. */
/**
 * @typedef {["member_joined", {member: Member}] | ["member_updated", {member: Member, before: Member}] |
 *   ["member_left", {member: Member, reason: string}] | ["updated", Updated] |
 *   ["owner_changed", {ownerId: string, previousId: string, term: number, reason: string}]} Change
 */

/** The fields that an update can change beside data, each with the value that the wire leaves out. */
const SETTINGS = {
  capacity: 0, visibility: "", joinable: false, has_password: false, reserved: [], heirs: [],
  on_host_loss: "", host_wait_seconds: 0, relay_id: "", region: "", server: null,
};

/**
 * @param {LobbyState} state
 * @param {ServerEvent} event the one with the next version
 * @returns {LobbyState}
 */
export function applyEvent(state, event) {
  const next = { ...state, version: event.version ?? state.version };
  switch (event.event) {
    case "lobby.member_joined":
      next.members = [...state.members, event.member];
      next.reserved = state.reserved?.filter((seat) => seat.player_id !== event.member.id);
      break;
    case "lobby.member_updated":
      next.members = state.members.map((member) => (member.id === event.member.id ? event.member : member));
      break;
    case "lobby.member_left":
      next.members = state.members.filter((member) => member.id !== event.player_id);
      break;
    case "lobby.owner_changed":
      Object.assign(next, { owner_id: event.owner_id, term: event.term, owner_term: event.term });
      break;
    case "lobby.updated":
      for (const field in SETTINGS) if (field in event) Object.assign(next, { [field]: event[field] });
      next.data = merge(state.data, event.data);
      next.private_data = merge(state.private_data, event.private_data);
  }
  next.member_count = next.members.length;
  next.open_seats = Math.max(next.capacity - next.member_count - (next.reserved?.length ?? 0), 0);
  return next;
}

/**
 * @param {LobbyState} before
 * @param {LobbyState} after
 * @param {string} [reason] why a member left or the owner changed, which a snapshot does not say
 * @returns {Change[]}
 */
export function compare(before, after, reason = "unknown") {
  /** @type {Change[]} */
  const changes = [];
  const [was, is] = [before, after].map((state) => new Map(state.members.map((member) => [member.slot, member])));
  for (const member of before.members) if (!is.has(member.slot)) changes.push(["member_left", { member, reason }]);
  for (const member of after.members) {
    const previous = was.get(member.slot);
    if (!previous) changes.push(["member_joined", { member }]);
    else if (!same(previous, member)) changes.push(["member_updated", { member, before: previous }]);
  }
  if (before.owner_id !== after.owner_id || before.owner_term !== after.owner_term) {
    changes.push(["owner_changed", { ownerId: after.owner_id, previousId: before.owner_id, term: after.term, reason }]);
  }

  /** @type {Record<string, unknown>} */
  const updated = {};
  for (const field of /** @type {(keyof SETTINGS)[]} */ (Object.keys(SETTINGS))) {
    const value = after[field] ?? SETTINGS[field];
    if (!same(before[field] ?? SETTINGS[field], value)) updated[field] = value;
  }
  for (const field of /** @type {const} */ (["data", "private_data"])) {
    const [old, data] = [before, after].map((state) => new Map(Object.entries(state[field] ?? {})));
    const keys = [...new Set([...old.keys(), ...data.keys()])].filter((key) => old.get(key) !== data.get(key));
    if (keys.length) updated[field] = Object.fromEntries(keys.map((key) => [key, data.get(key) ?? null]));
  }
  if (Object.keys(updated).length) changes.push(["updated", updated]);
  return changes;
}

/**
 * @param {Data} [data]
 * @param {DataChange} [change]
 */
const merge = (data, change) => /** @type {Data} */ (Object.fromEntries(Object.entries({ ...data, ...change }).filter(([, value]) => value !== null)));

/**
 * Both come from the server, which writes fields and keys in one order.
 * @param {unknown} a
 * @param {unknown} b
 */
const same = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);
