import { toBytes } from "./bytes.js";
import { atMost, every, now } from "./clock.js";
import { MusterError } from "./error.js";
import { MIGRATION_CHANNEL, Migration } from "./hosting/migration.js";
import { SILENT_AND_AWAY, Watch } from "./hosting/watch.js";
import { MAX_MESSAGE, MAX_PAYLOAD } from "./link/frame.js";
import { LinkSet } from "./link/set.js";

/** @import {Member, Mode} from "./protocol.js" */

const WATCH_EVERY = 100, REPORT_EVERY = 10000, MAX_GAME_CHANNEL = 239;
const GONE_SILENCE = 5000;
/** Lets a link's full queue through at the WebSocket's pace. */
export const LINGER_FOR = 30000;

/** What a game lobby has and a party lacks: links, a host to watch, and migration. */
export class Play {
  /** @type {Migration | undefined} */
  migration;
  /** Until when a load that we announced lasts. */
  busyUntil = 0;
  #client;
  #lobby;
  #watch = new Watch((reachable) => this.#lobby.call("lobby.report_host", { term: this.#lobby.state.term, reachable }, { idempotent: true }));
  #stops = [every(WATCH_EVERY, () => this.#watchHost()), every(REPORT_EVERY, () => this.#reportLink(this.#lobby.owner?.slot ?? 0, {}))];

  /**
   * @param {import("./client.js").Client} client
   * @param {import("./lobby.js").Lobby} lobby
   */
  constructor(client, lobby) {
    this.#client = client;
    this.#lobby = lobby;
    this.set = new LinkSet({ lobbyId: lobby.id, slot: lobby.me.slot, term: lobby.state.term, owner: lobby.owner?.slot ?? 0 }, {
      sendFrame: (slot, frame) => client.sendFrame(slot, frame),
      sendSignal: (slot, signal) => this.#notify("signal", { to: this.#member(slot)?.id, ...signal }),
      iceServers: async () => (await lobby.call("ice.servers", {}, { retry: false })).servers ?? [],
      message: (slot, message) => this.#deliver(slot, message),
      routeChanged: (slot, route, tookMs) => {
        if (lobby.me.slot < slot) this.#reportLink(slot, { changed: true, connect_ms: tookMs });
        this.#about(slot, ({ id }) => lobby.emit("route_changed", { playerId: id, route }));
      },
      stuck: (slot) => lobby.me.slot < slot && this.#reportLink(slot, { failed: true }),
      restarted: (slot) => this.#about(slot, ({ id }) => {
        this.migration?.ask(id);
        lobby.emit("link_restarted", { playerId: id });
      }),
    });
    this.set.options = client.linkOptions;
    this.relink();
  }

  /** Brings the links in line with the lobby's state. */
  relink() {
    const { state, me, owner, isOwner } = this.#lobby;
    if (state.term !== this.set.terms.term) this.#watch.newTerm();
    // Between an owner's leaving and the naming of its heir there is no owner.
    if (owner) this.set.setOwner(state.term, owner.slot);
    this.set.relayOnly = state.relay_only;
    const linked = state.members.filter((member) => member !== me && (state.topology === "mesh" || isOwner || member === owner));
    this.set.linkTo(linked.map((member) => member.slot));
  }

  reconnected() {
    this.set.reconnected();
    this.#watch.reconnected();
  }

  /** @param {string} playerId */
  link(playerId) {
    return this.set.links.get(this.#lobby.member(playerId)?.slot ?? 0);
  }

  /**
   * @param {string[]} playerIds
   * @param {import("./bytes.js").Bytes} data
   * @param {import("./lobby.js").SendOptions} options
   */
  send(playerIds, data, { channel = 0, mode = "reliable" }) {
    if (channel !== (channel & 255)) throw new MusterError("bad_request", `channel is ${channel}; use a whole number from 0 to ${MAX_GAME_CHANNEL}`);
    if (!["reliable", "unreliable", "ordered"].includes(mode)) throw new MusterError("bad_request", `mode is "${mode}"; use "reliable", "unreliable" or "ordered"`);
    const bytes = toBytes(data);
    const limit = mode === "reliable" ? MAX_MESSAGE : MAX_PAYLOAD;
    if (bytes.length > limit) throw new MusterError("too_large", `the message has ${bytes.length} bytes, and mode "${mode}" carries ${limit}`);
    const { me, state } = this.#lobby;
    const full = [];
    for (const id of playerIds) {
      const link = this.link(id);
      if (id === me.id) queueMicrotask(() => this.#deliver(me.slot, { channel, mode, term: state.term, data: bytes }));
      else if (!link) throw new MusterError("no_link", 'in a star, members are linked only to the host; send through it, or create the lobby with topology "mesh"');
      else if (!link.send(channel, mode, bytes)) full.push(id);
    }
    if (full.length) throw new MusterError("queue_full", `16 MiB is already waiting for ${full.join(", ")}; await flush() and send again`);
  }

  /**
   * @param {number} slot
   * @param {{channel: number, mode: Mode, term: number, data: Uint8Array}} message
   */
  #deliver(slot, message) {
    this.#about(slot, (member) => {
      if (message.channel === MIGRATION_CHANNEL) this.migration?.receive(member, message.data);
      else this.#lobby.emit(message.channel > MAX_GAME_CHANNEL ? "reserved_message" : "message", { from: member.id, ...message });
    });
  }

  #watchHost() {
    const link = this.link(this.#lobby.ownerId);
    if (link && this.#client.online) this.#watch.judge(link, this.#lobby.owner?.status === "away");
    else this.#watch.rest();
  }

  /** Handlers run on the page's thread, so that answering at all shows that the game runs. */
  answerHostCheck() {
    this.#notify("lobby.host_alive", { term: this.#lobby.state.term, busy_seconds: Math.max(this.busyUntil - now(), 0) / 1000 });
  }

  /**
   * @param {number} slot
   * @param {object} fields
   */
  #reportLink(slot, fields) {
    const id = this.#member(slot)?.id ?? "";
    const stats = this.#lobby.link(id);
    if (stats) this.#notify("link.report", { player_id: id, route: stats.route, ping_ms: stats.pingMs, loss: stats.loss, ...fields });
  }

  /**
   * Sends what is worth nothing late, and whose loss is made good anyway.
   * @param {string} op
   * @param {object} fields
   */
  #notify(op, fields) {
    this.#lobby.call(op, fields, { retry: false }).catch(() => {});
  }

  /** @param {number} slot */
  #member(slot) {
    return this.#lobby.members.find((member) => member.slot === slot);
  }

  /**
   * @param {number} slot
   * @param {(member: Member) => void} callback
   */
  #about(slot, callback) {
    const member = this.#member(slot);
    if (member && !this.#lobby.ended) callback(member);
  }

  /**
   * @param {import("./hosting/migration.js").MigrationCallbacks} callbacks
   * @param {boolean} created
   */
  start(callbacks, created) {
    this.migration = new Migration(this.#client, this.#lobby, callbacks, created);
  }

  /** Waits for the members who are still there to have what was sent. */
  flush() {
    return this.set.flush(LINGER_FOR, ({ slot, heardAt }) => now() - heardAt >= (this.#member(slot)?.status === "away" ? SILENT_AND_AWAY : GONE_SILENCE));
  }

  /** Makes sure that nothing is lost by leaving or handing over. */
  async settle() {
    const giveUp = now() + LINGER_FOR;
    await this.flush();
    if (this.migration) await atMost(giveUp - now(), this.migration.save());
  }

  close() {
    for (const stop of this.#stops) stop();
    this.migration?.close();
    this.set.close();
  }
}
