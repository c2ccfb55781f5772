import { now } from "../clock.js";

export const SILENT_AND_AWAY = 600;
const SILENT = 1600, NEVER_HEARD = 3000, FROZEN = 2000, AFTER_RECONNECT = 6000;
const OWN_STALL = 500;

/** A member's verdict on whether it can hear the host: docs/hosting-protocol.md. */
export class Watch {
  #report;
  /** What the coordinator takes our verdict to be. */
  #reported = true;
  /** @type {number | undefined} Hearing the host after this time is to be reported. */
  #vouchAfter;
  #away = false;
  #excusedUntil = 0;
  #judgedAt = now();

  /** @param {(reachable: boolean) => Promise<unknown>} report */
  constructor(report) {
    this.#report = report;
  }

  /** The coordinator forgets reports when the term changes. */
  newTerm() {
    this.#reported = true;
    this.#away = false;
    this.#vouchAfter = undefined;
  }

  reconnected() {
    this.newTerm();
    this.#vouchAfter = now();
    this.#excusedUntil = now() + AFTER_RECONNECT;
  }

  /**
   * @param {{heard: boolean, heardAt: number, idle: number}} link to the owner
   * @param {boolean} away whether the coordinator has lost the owner
   */
  judge({ heard, heardAt, idle }, away) {
    const time = now();
    // A page that was blocked has the host's frames still waiting to be read.
    if (time - this.#judgedAt > OWN_STALL) this.#excusedUntil = Math.max(this.#excusedUntil, time + OWN_STALL);
    this.#judgedAt = time;
    if (away && !this.#away) this.#vouchAfter = time;
    this.#away = away;

    const silent = time - heardAt >= (away ? SILENT_AND_AWAY : heard ? SILENT : NEVER_HEARD);
    if (silent && time < this.#excusedUntil) return;
    const reachable = !silent && idle < FROZEN;
    const vouches = reachable && heard && heardAt > (this.#vouchAfter ?? Infinity);
    if (reachable === this.#reported && !vouches) return;
    this.#reported = reachable;
    if (vouches) this.#vouchAfter = undefined;
    this.#report(reachable).catch(() => {});
  }

  /** Keeps time while there is no host to judge. */
  rest() {
    this.#judgedAt = now();
  }
}
