const MAX_BUFFERED = 64 << 10, MAX_CANDIDATES = 64;

/** @typedef {"direct" | "relay"} Kind */
/** @typedef {{attempt: number, description?: RTCSessionDescriptionInit, candidate?: RTCIceCandidateInit}} Signal */
/**
 * @typedef {object} Hooks
 * @property {() => Promise<RTCIceServer[]>} iceServers
 * @property {(signal: Signal) => void} signal
 * @property {(frame: Uint8Array) => void} receive
 * @property {() => void} changed it has opened, closed or drained
 */

/** One attempt at a WebRTC connection, which is wholly direct or wholly relayed. */
export class Connection {
  closed = false;
  #hooks;
  /** @type {RTCPeerConnection | undefined} */
  #peer;
  /** @type {RTCDataChannel[]} The reliable one, then the unreliable one. */
  #channels = [];
  /** @type {RTCIceCandidateInit[] | undefined} Those that wait for the remote description. */
  #early = [];

  /**
   * @param {Kind} kind
   * @param {number} attempt
   * @param {Hooks} hooks
   * @param {RTCSessionDescriptionInit} [offer] to answer; without one, this end offers
   */
  constructor(kind, attempt, hooks, offer) {
    this.kind = kind;
    this.attempt = attempt;
    this.#hooks = hooks;
    this.#start(offer).catch(() => this.#fail());
  }

  get open() {
    return !this.closed && this.#channels.length > 0 && this.#channels.every((channel) => channel.readyState === "open");
  }

  /** @param {RTCSessionDescriptionInit} [offer] */
  async #start(offer) {
    const relayed = this.kind === "relay";
    const iceServers = (await this.#hooks.iceServers())
      .map((server) => ({ ...server, urls: [server.urls].flat().filter((url) => url.startsWith(relayed ? "turn" : "stun:")) }))
      .filter((server) => server.urls.length);
    if (this.closed) return;
    if (relayed && !iceServers.length) return this.#fail();

    const peer = (this.#peer = new RTCPeerConnection({ iceServers, iceTransportPolicy: relayed ? "relay" : "all" }));
    this.#channels = [{ id: 0 }, { id: 1, ordered: false, maxRetransmits: 0 }].map((settings) => {
      const channel = peer.createDataChannel("muster", { negotiated: true, ...settings });
      channel.binaryType = "arraybuffer";
      channel.bufferedAmountLowThreshold = MAX_BUFFERED / 2;
      channel.onmessage = ({ data }) => data instanceof ArrayBuffer && !this.closed && this.#hooks.receive(new Uint8Array(data));
      channel.onopen = channel.onbufferedamountlow = () => this.#hooks.changed();
      channel.onclose = () => this.#fail();
      return channel;
    });
    peer.onconnectionstatechange = () => peer.connectionState === "failed" && this.#fail();
    peer.onicecandidate = ({ candidate }) => {
      if (!candidate?.candidate || !this.#fits(candidate.candidate)) return;
      const { sdpMid, sdpMLineIndex } = candidate;
      this.#hooks.signal({ attempt: this.attempt, candidate: { candidate: candidate.candidate, sdpMid, sdpMLineIndex } });
    };
    if (offer) await this.#setRemote(offer);
    await peer.setLocalDescription();
    this.#hooks.signal({ attempt: this.attempt, description: peer.localDescription?.toJSON() });
  }

  /** @param {string} candidate */
  #fits(candidate) {
    return candidate.includes(" typ relay") === (this.kind === "relay");
  }

  /** @param {RTCSessionDescriptionInit} description */
  async #setRemote({ type, sdp = "" }) {
    await this.#peer?.setRemoteDescription({ type, sdp: sdp.replace(/^a=candidate:.*\r?\n/gm, (line) => (this.#fits(line) ? line : "")) });
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const candidate of early) this.addCandidate(candidate);
  }

  /** @param {RTCSessionDescriptionInit} answer */
  accept(answer) {
    if (this.#peer?.signalingState === "have-local-offer") this.#setRemote(answer).catch(() => this.#fail());
  }

  /** @param {RTCIceCandidateInit} candidate */
  addCandidate(candidate) {
    if (!this.#fits(candidate.candidate ?? "")) return;
    if (this.#early) this.#early = [...this.#early, candidate].slice(-MAX_CANDIDATES);
    // There is one media section. A candidate that cannot be used leaves the others to try.
    else this.#peer?.addIceCandidate({ candidate: candidate.candidate, sdpMLineIndex: 0 }).catch(() => {});
  }

  /** @param {boolean} reliable */
  hasRoom(reliable) {
    return this.open && this.#channels[reliable ? 0 : 1].bufferedAmount < MAX_BUFFERED;
  }

  /**
   * @param {boolean} reliable
   * @param {Uint8Array<ArrayBuffer>} frame
   */
  send(reliable, frame) {
    if (!this.open) return;
    try {
      this.#channels[reliable ? 0 : 1].send(frame);
    } catch {
      // The browser can know that a channel is dead before its readyState says so.
      this.close();
    }
  }

  #fail() {
    if (this.closed) return;
    this.close();
    this.#hooks.changed();
  }

  close() {
    this.closed = true;
    this.#peer?.close();
  }
}
