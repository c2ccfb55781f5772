/** @typedef {Uint8Array | ArrayBuffer | string} Bytes A string stands for its UTF-8. */

const encoder = new TextEncoder();

/**
 * A copy that the caller can no longer change.
 * @param {Bytes} data
 * @returns {Uint8Array<ArrayBuffer>}
 */
export function toBytes(data) {
  if (typeof data === "string") return encoder.encode(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  if (data instanceof ArrayBuffer) return new Uint8Array(data.slice(0));
  throw new TypeError("data must be a string, a Uint8Array or an ArrayBuffer: pass an object through JSON.stringify");
}

/**
 * @param {Uint8Array[]} parts
 * @returns {Uint8Array<ArrayBuffer>}
 */
export function concat(parts) {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((offset, part) => (whole.set(part, offset), offset + part.length), 0);
  return whole;
}

/** @param {Uint8Array} bytes */
export const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** 128 random bits. Unlike `crypto.randomUUID`, this works on a plain http: page. */
export const randomId = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (n) => n.toString(16).padStart(2, "0")).join("");
