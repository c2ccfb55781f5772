// The frames of docs/links.md.

import { toBytes, viewOf } from "../bytes.js";

export const HEARTBEAT = 1, LAST = 2, MORE = 3, UNRELIABLE = 4, ORDERED = 5;
export const HEARD = 1, REPLY = 2, ALLOWS = { direct: 4, relay: 8 };
export const DATA_HEADER = 26, MAX_PAYLOAD = 16000, MAX_MESSAGE = 8 << 20;
const HEARTBEAT_SIZE = 40;

/** @typedef {{lobby: number, term: number, owner: number, from: number, to: number}} Header */
/** @typedef {Header & {type: number, seq: number, channel: number, payload: Uint8Array}} Data */
/** @typedef {Header & {type: number, flags: number, ack: number, count: number, clock: number, echo: number, idle: number}} Heartbeat */

/**
 * Whether `a` is after `b`, on a counter that wraps.
 * @param {number} a
 * @param {number} b
 */
export const isAfter = (a, b) => ((a - b) | 0) > 0;

/** @param {string} lobbyId */
export const lobbyHash = (lobbyId) => toBytes(lobbyId).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193) >>> 0, 0x811c9dc5);

/** @param {Data | Heartbeat} frame */
export function encode(frame) {
  const bytes = new Uint8Array("payload" in frame ? DATA_HEADER + frame.payload.length : HEARTBEAT_SIZE);
  const view = viewOf(bytes);
  bytes[0] = frame.type;
  [frame.lobby, frame.term, frame.owner, frame.from, frame.to].forEach((value, i) => view.setUint32(1 + 4 * i, value));
  if ("payload" in frame) {
    view.setUint32(21, frame.seq);
    bytes[25] = frame.channel;
    bytes.set(frame.payload, DATA_HEADER);
  } else {
    bytes[21] = frame.flags;
    [frame.ack, frame.count, frame.clock, frame.echo].forEach((value, i) => view.setUint32(22 + 4 * i, value));
    view.setUint16(38, frame.idle);
  }
  return bytes;
}

/**
 * @param {Uint8Array} bytes
 * @returns {Data | Heartbeat | undefined} nothing for a frame that must be dropped
 */
export function decode(bytes) {
  const type = bytes[0];
  const least = type === HEARTBEAT ? HEARTBEAT_SIZE : DATA_HEADER;
  if (bytes.length < least || bytes.length > DATA_HEADER + MAX_PAYLOAD || type < HEARTBEAT || type > ORDERED) return undefined;
  const view = viewOf(bytes);
  const at = (/** @type {number} */ offset) => view.getUint32(offset);
  const header = { type, lobby: at(1), term: at(5), owner: at(9), from: at(13), to: at(17) };
  if (header.from === 0) return undefined;
  if (type !== HEARTBEAT) return { ...header, seq: at(21), channel: bytes[25], payload: bytes.subarray(DATA_HEADER) };
  return { ...header, flags: bytes[21], ack: at(22), count: at(26), clock: at(30), echo: at(34), idle: view.getUint16(38) };
}

/**
 * What becomes of a message, given who the receiver takes for the owner.
 * @param {{term: number, owner: number, since: number}} ours
 * @param {number} sender its slot
 * @param {{term: number, owner: number}} message
 */
export function judge(ours, sender, { term, owner }) {
  if (owner !== ours.owner && term > ours.term) return "hold";
  if (owner === sender && (owner !== ours.owner || term < ours.since)) return "refuse";
  return "deliver";
}
