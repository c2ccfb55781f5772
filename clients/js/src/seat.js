import { applyEvent, compare } from "./changes.js";
import { now } from "./clock.js";
import { MusterError } from "./error.js";
import { Lobby } from "./lobby.js";
import { Play } from "./play.js";

/** @import {LobbyState, Member, ServerEvent} from "./protocol.js" */

/** Keeps one Lobby in step with the coordinator. */
export class Seat {
  #client;
  #released;
  #resyncing = false;

  /**
   * @param {import("./client.js").Client} client
   * @param {LobbyState} state
   * @param {Member} me
   * @param {() => void} released
   */
  constructor(client, state, me, released) {
    this.#client = client;
    this.#released = released;
    this.chatSeen = state.chat_seq ?? 0;
    this.lobby = new Lobby(client, state, me);
    if (state.kind === "game") this.lobby.play = new Play(client, this.lobby);
  }

  /** @param {ServerEvent} event */
  receive(event) {
    const { lobby } = this;
    switch (event.event) {
      case "lobby.chat":
        this.chatSeen = event.seq;
        return lobby.emit("chat", { from: event.from, name: event.name, text: event.text, seq: event.seq, time: event.time });
      case "lobby.host_check":
        return lobby.play?.answerHostCheck();
      case "signal":
        return lobby.play?.link(event.from)?.dialer.receive({ attempt: event.attempt ?? 0, description: event.description, candidate: event.candidate }, now());
    }
    if (!event.version || event.version <= lobby.state.version) return;
    if (event.event === "lobby.closed" || (event.event === "lobby.member_left" && event.player_id === lobby.me.id)) this.end(event.reason);
    else if (event.version === lobby.state.version + 1) this.replace(applyEvent(lobby.state, event), event.reason);
    else this.resync();
  }

  async resync() {
    if (this.#resyncing) return;
    this.#resyncing = true;
    const take = (/** @type {{lobby: LobbyState}} */ { lobby }) => {
      this.#resyncing = false;
      if (!lobby.members?.some(({ id }) => id === this.lobby.me.id)) this.end("lost");
      else if (lobby.version >= this.lobby.state.version) this.#client.adopt(lobby);
    };
    try {
      await this.#client.call("lobby.get", { lobby_id: this.lobby.id }, { idempotent: true, take });
    } catch (error) {
      // After any other failure, the next event or connection shows the gap again.
      this.#resyncing = false;
      if (["lobby_not_found", "not_member"].includes(MusterError.from(error).code)) this.end("lost");
    }
  }

  /**
   * @param {LobbyState} state in which this player has the same slot
   * @param {string} [reason]
   */
  replace(state, reason) {
    const { lobby } = this;
    const changes = compare(lobby.state, state, reason);
    lobby.state = state;
    lobby.me = lobby.member(lobby.me.id) ?? lobby.me;
    lobby.play?.relink();
    // An old host must be paused before any listener can ask it to act.
    for (const [name, change] of changes) if (name === "owner_changed") lobby.play?.migration?.ownerChanged(change.previousId, change.reason);
    const sameOwner = changes.every(([name]) => name !== "owner_changed");
    for (const [name, change] of changes) {
      if (name === "member_joined" && sameOwner) lobby.play?.migration?.ask(change.member.id);
      lobby.emit(name, change);
    }
    if (changes.length) lobby.emit("changed", state);
    lobby.play?.migration?.resumeIfReady();
    lobby.play?.set.catchUp();
  }

  /** @param {string} reason */
  end(reason) {
    if (this.lobby.ended) return;
    this.lobby.ended = true;
    this.lobby.play?.close();
    this.#released();
    this.lobby.emit("left", { reason });
  }
}
