import { after, every, sleep } from "./clock.js";
import { Emitter } from "./emitter.js";
import { MusterError } from "./error.js";
import { Lobby } from "./lobby.js";
import { Verifier, openTicket } from "./tickets.js";

/** @import {Client} from "./client.js" */
/** @import {Player} from "./protocol.js" */
/** @import {Server} from "./servers.js" */
/** @import {Claims} from "./tickets.js" */

// SPENT_MARGIN, in seconds, allows for the estimate of the time to step back.
const POLL = 50, KEYS_LIFE = 60000, SPENT_MARGIN = 30;

/**
 * @typedef {object} GateOptions
 * @property {number} [room] how many newcomers can wait: 64
 * @property {number} [patienceMs] how long each can: 10,000
 * @property {boolean} [redeem] has the coordinator confirm each ticket, so nobody gets in while it is away. A page
 *   that is not a secure context cannot check a signature, and always does.
 */

/**
 * @template Peer
 * @typedef {object} GateEvents
 * @property {{peer: Peer, player: Player}} admitted the first that the game need know of a peer
 * @property {{peer: Peer, error: MusterError}} refused disconnect them: a newcomer whose ticket is no good or whose
 *   time is up, or a player who has left the lobby or come in again as another peer
 */

/** @typedef {{cancel: () => void, presented: boolean, delay: MusterError}} Newcomer `delay` is what they wait for. */

/**
 * Keeps newcomers from the game until they show a good ticket: docs/tickets.md.
 * @template Peer whatever the transport knows a connection by
 * @extends {Emitter<GateEvents<Peer>>}
 */
export class Gate extends Emitter {
  #client;
  #venue;
  #options;
  #verifier;
  /** @type {Map<Peer, Newcomer>} */
  #waiting = new Map();
  /** @type {Map<Peer, Player>} */
  #admitted = new Map();
  /** @type {Map<string, number>} the expiry of each ticket shown, by its id; only the coordinator can make one */
  #spent = new Map();
  /** @type {(() => void)[]} empty once the gate has closed */
  #stops;

  /**
   * Fetches the keys and the time. The gate lasts until `close`, or the venue's end.
   * @template Peer
   * @param {Client} client
   * @param {Lobby | Server} venue a lobby that the player owns, or a server that they listed
   * @param {GateOptions} [options]
   * @returns {Promise<Gate<Peer>>}
   */
  static async open(client, venue, options = {}) {
    const verifier = crypto.subtle ? new Verifier(client) : undefined;
    await verifier?.refresh();
    return new Gate(client, venue, { room: 64, patienceMs: 10000, redeem: false, ...options }, verifier);
  }

  /**
   * @internal
   * @param {Client} client
   * @param {Lobby | Server} venue
   * @param {Required<GateOptions>} options
   * @param {Verifier} [verifier]
   */
  constructor(client, venue, options, verifier) {
    super();
    this.#client = client;
    this.#venue = venue;
    this.#options = options;
    this.#verifier = verifier;
    this.#stops = [every(KEYS_LIFE, () => verifier?.refresh().catch(() => {})), every(5 * POLL, () => this.#patrol())];
  }

  /** Lets nobody else in. */
  close() {
    for (const stop of this.#stops.splice(0)) stop();
    for (const peer of [...this.#waiting.keys()]) this.#refuse(peer, new MusterError("unavailable", "the gate has closed"));
  }

  /**
   * Starts a peer's time in the waiting room, unless the gate knows them.
   * @param {Peer} peer
   * @returns {boolean} false if there is no room: disconnect them
   */
  arrive(peer) {
    if (this.#waiting.has(peer) || this.#admitted.has(peer)) return true;
    if (this.#waiting.size >= this.#options.room || !this.#stops.length) return false;
    /** @type {Newcomer} */
    const newcomer = {
      presented: false,
      delay: new MusterError("ticket_invalid", "no ticket came in time"),
      cancel: after(this.#options.patienceMs, () => this.#refuse(peer, newcomer.delay)),
    };
    this.#waiting.set(peer, newcomer);
    return true;
  }

  /**
   * Like `arrive`, with the peer's ticket. Only their first counts, so a transport may repeat it.
   * @param {Peer} peer
   * @param {string} ticket
   */
  present(peer, ticket) {
    if (!this.arrive(peer)) return false;
    const newcomer = this.#waiting.get(peer);
    if (!newcomer || newcomer.presented) return true;
    newcomer.presented = true;
    const waits = () => this.#waiting.get(peer) === newcomer;
    this.#check(ticket, newcomer, waits)
      .then((claims) => waits() && this.#admit(peer, claims))
      .catch((error) => waits() && this.#refuse(peer, MusterError.from(error)));
    return true;
  }

  /**
   * Who a peer is, once admitted. Drop what any other peer sends.
   * @param {Peer} peer
   */
  player(peer) {
    return this.#admitted.get(peer);
  }

  /**
   * Says that a peer has gone. The game hears nothing of one who was still waiting.
   * @param {Peer} peer
   */
  leave(peer) {
    const player = this.#admitted.get(peer);
    if (player && !(this.#venue instanceof Lobby)) this.#venue.setPresent(player.id, false);
    this.#waiting.get(peer)?.cancel();
    this.#waiting.delete(peer);
    this.#admitted.delete(peer);
  }

  /**
   * @param {string} ticket
   * @param {Newcomer} newcomer
   * @param {() => boolean} waits
   */
  async #check(ticket, newcomer, waits) {
    const unconfirmed = new MusterError("unavailable", "the coordinator did not confirm the ticket in time");
    newcomer.delay = unconfirmed;
    const claims = this.#verifier ? await this.#verifier.verify(ticket) : openTicket(ticket).claims;
    if (claims.aud !== this.#venue.id) throw new MusterError("ticket_invalid", "ticket is for another lobby or server");
    if (this.#spent.has(claims.jti)) throw new MusterError("ticket_used", "ticket has been used; get another");
    if (this.#verifier) this.#spent.set(claims.jti, claims.exp);
    for (let delay; waits() && (delay = this.#expects(claims)); await sleep(POLL)) newcomer.delay = delay;
    newcomer.delay = unconfirmed;
    if (waits() && (this.#options.redeem || !this.#verifier)) await this.#client.call("ticket.redeem", { ticket });
    return claims;
  }

  /**
   * Throws if the venue refuses a ticket's holder.
   * @param {Claims} claims
   * @returns {MusterError | undefined} a refusal that news on its way may change
   */
  #expects({ sub, term = 0 }) {
    const venue = this.#venue;
    if (!(venue instanceof Lobby)) return venue.hasSeatFor(sub) ? undefined : new MusterError("lobby_full", "all seats of this server are taken or reserved");
    const stale = new MusterError("stale_term", `ticket is for term ${term} and the lobby is at ${venue.state.term}; get another`);
    if (term > venue.state.term) return stale;
    if (term < venue.state.owner_term) throw stale;
    if (!venue.isOwner) throw new MusterError("not_owner", "this player does not host the lobby; connect to its owner");
    return venue.member(sub) ? undefined : notMember();
  }

  /**
   * @param {Peer} peer
   * @param {Claims} claims
   */
  #admit(peer, claims) {
    const lost = this.#expects(claims), player = { id: claims.sub, name: claims.name };
    if (lost) throw lost;
    this.leave(peer);
    for (const [other, { id }] of this.#admitted) {
      if (id === player.id) this.#refuse(other, new MusterError("unauthorized", "this player has connected again elsewhere"));
    }
    if (!(this.#venue instanceof Lobby)) this.#venue.setPresent(player.id, true);
    this.#admitted.set(peer, player);
    this.emit("admitted", { peer, player });
  }

  /**
   * @param {Peer} peer
   * @param {MusterError} error
   */
  #refuse(peer, error) {
    this.leave(peer);
    this.emit("refused", { peer, error });
  }

  #patrol() {
    const venue = this.#venue, past = (this.#verifier?.time ?? 0) - SPENT_MARGIN;
    for (const [id, expires] of this.#spent) if (expires < past) this.#spent.delete(id);
    if (venue.ended) this.close();
    else if (venue instanceof Lobby) for (const [peer, { id }] of this.#admitted) if (!venue.member(id)) this.#refuse(peer, notMember());
  }
}

const notMember = () => new MusterError("not_member", "the player is not in the lobby");
