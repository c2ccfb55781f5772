import { concat, toBytes, viewOf } from "../bytes.js";
import { after, every, sleep } from "../clock.js";
import { guarded } from "../emitter.js";
import { Escrow } from "./escrow.js";

/** @import {Bytes} from "../bytes.js" */

export const MIGRATION_CHANNEL = 240;
const ASK = 1, REPORT = 2, RESUME = 3;
const SAVE_EVERY = 1000, WAIT_FOR_REPORTS = 2000;

/**
 * What a game supplies so that it outlives its host: docs/hosting.md. Each is optional.
 * @typedef {object} MigrationCallbacks
 * @property {() => Bytes | undefined} [save] The host gives the world.
 * @property {(world: Uint8Array) => void} [load] The heir takes the saved world.
 * @property {() => Bytes | undefined} [report] A member gives their private state.
 * @property {(state: Uint8Array) => void} [restore] A member who returns takes it back.
 * @property {() => void} [pause] The host has changed or restarted.
 * @property {(reports: Map<string, Uint8Array>) => void} [resume] Play starts or goes on. Only the host gets reports, by player id.
 * @property {(playerId: string, state: Uint8Array) => void} [admit] The host takes in a member who reports after that.
 * @property {number} [saveEveryMs] The time between calls of `save` and `report`: a second unless given.
 */

/**
 * This player's time as the host.
 * @typedef {object} Reign
 * @property {number} round
 * @property {Escrow} escrow
 * @property {Map<number, Uint8Array> | undefined} reports by slot, until play resumes
 * @property {string} [excused] the previous owner, if it was lost
 * @property {boolean} loaded
 * @property {boolean} overdue
 */

/** Carries a game from one host to the next: docs/hosting-protocol.md, "Messages". */
export class Migration {
  playing = false;
  #client;
  #lobby;
  #game;
  #own;
  #restored = false;
  /** @type {number | undefined} The round of an ask that waits for our own escrow. */
  #asked;
  /** @type {Reign | undefined} */
  #reign;
  #closed = false;
  #stop;
  #onPageHide = () => this.save(true);

  /**
   * @param {import("../client.js").Client} client
   * @param {import("../lobby.js").Lobby} lobby
   * @param {MigrationCallbacks} game
   * @param {boolean} created whether this player made the lobby, whose escrows are then empty
   */
  constructor(client, lobby, game, created) {
    this.#client = client;
    this.#lobby = lobby;
    this.#game = game;
    this.#own = new Escrow(client, lobby, "me");
    this.#stop = every(game.saveEveryMs ?? SAVE_EVERY, () => this.save());
    globalThis.addEventListener?.("pagehide", this.#onPageHide);
    if (lobby.isOwner) this.#takeOver(undefined, created);
    this.#restore(created);
  }

  /** @param {boolean} created */
  async #restore(created) {
    // Even with nothing to read, the game gets its lobby before its first callback.
    const state = await (created || !this.#game.restore ? sleep(0) : this.#own.read());
    if (this.#closed) return;
    if (state) guarded(() => this.#game.restore?.(state));
    this.#restored = true;
    this.#answer();
    this.resumeIfReady();
  }

  /**
   * @param {string} previousId
   * @param {string} reason
   */
  ownerChanged(previousId, reason) {
    this.#reign?.escrow.close();
    this.#reign = this.#asked = undefined;
    this.#pause();
    if (this.#lobby.isOwner && !this.#closed) this.#takeOver(reason === "transferred" ? undefined : previousId, false);
  }

  /**
   * @param {string | undefined} excused
   * @param {boolean} created
   */
  async #takeOver(excused, created) {
    const escrow = new Escrow(this.#client, this.#lobby, "host");
    /** @type {Reign} */
    const reign = (this.#reign = { round: this.#lobby.state.owner_term, escrow, reports: new Map(), excused, loaded: false, overdue: false });
    for (const member of this.#lobby.members) this.ask(member.id);
    const world = await (created || !this.#game.load ? undefined : escrow.read());
    if (this.#reign !== reign) return;
    if (world) guarded(() => this.#game.load?.(world));
    reign.loaded = true;
    this.resumeIfReady();
    if (!reign.reports) return;
    after(WAIT_FOR_REPORTS, () => {
      reign.overdue = true;
      this.resumeIfReady();
    });
  }

  /** @param {string} playerId a member who is new, or whose link has restarted */
  ask(playerId) {
    if (this.#reign && playerId !== this.#lobby.me.id) this.#send(playerId, ASK, this.#reign.round);
  }

  resumeIfReady() {
    const reign = this.#reign;
    const bySlot = reign?.reports;
    if (!reign?.loaded || !bySlot || !this.#restored) return;
    const { me, members } = this.#lobby;
    const awaited = members.some(({ id, slot, status }) => status === "here" && id !== me.id && id !== reign.excused && !bySlot.has(slot));
    if (awaited && !reign.overdue) return;
    reign.reports = undefined;
    /** @type {Map<string, Uint8Array>} */
    const reports = new Map([[me.id, this.#report()]]);
    for (const { id, slot } of members) {
      const state = bySlot.get(slot);
      if (state) reports.set(id, state);
    }
    this.#resume(new Map(reports));
    for (const id of reports.keys()) if (id !== me.id) this.#send(id, RESUME, reign.round);
  }

  /**
   * @param {import("../protocol.js").Member} from
   * @param {Uint8Array} data
   */
  receive(from, data) {
    if (data.length < 5) return;
    const [type, round, state] = [data[0], viewOf(data).getUint32(1), data.slice(5)];
    if (type === REPORT && round === this.#reign?.round) {
      if (this.#reign.reports) {
        this.#reign.reports.set(from.slot, state);
        this.resumeIfReady();
      } else {
        guarded(() => this.#game.admit?.(from.id, state));
        this.#send(from.id, RESUME, round);
      }
    } else if (type === ASK && from.id === this.#lobby.ownerId) {
      this.#pause();
      this.#asked = round;
      this.#answer();
    } else if (type === RESUME && from.id === this.#lobby.ownerId && !this.playing && this.#restored) {
      this.#resume(new Map());
    }
  }

  #answer() {
    if (this.#asked === undefined || !this.#restored) return;
    this.#send(this.#lobby.ownerId, REPORT, this.#asked, this.#report());
    this.#asked = undefined;
  }

  #report() {
    return guarded(() => toBytes(this.#game.report?.() ?? "")) ?? new Uint8Array();
  }

  #pause() {
    if (!this.playing) return;
    this.playing = false;
    guarded(() => this.#game.pause?.());
  }

  /** @param {Map<string, Uint8Array>} reports */
  #resume(reports) {
    this.playing = true;
    guarded(() => this.#game.resume?.(reports));
  }

  /**
   * @param {string} playerId
   * @param {number} type
   * @param {number} round
   * @param {Uint8Array} [state]
   */
  #send(playerId, type, round, state) {
    const message = concat([Uint8Array.of(type, 0, 0, 0, 0), state ?? new Uint8Array()]);
    viewOf(message).setUint32(1, round);
    guarded(() => this.#closed || this.#lobby.send(playerId, message, { channel: MIGRATION_CHANNEL }));
  }

  /** Writes both escrows. */
  save(unloading = false) {
    return Promise.all([
      this.#restored && this.#own.write(guarded(() => this.#game.report?.()), unloading),
      this.playing && this.#reign?.escrow.write(guarded(() => this.#game.save?.()), unloading),
    ]);
  }

  close() {
    this.#closed = true;
    this.playing = false;
    this.#stop();
    this.#own.close();
    this.#reign?.escrow.close();
    this.#reign = undefined;
    globalThis.removeEventListener?.("pagehide", this.#onPageHide);
  }
}
