import { after, now } from "./clock.js";

const TRIES = 3, TIMEOUT = 1500;

/**
 * Measures the ping to each region and tells the server, which then prefers near
 * lobbies, relays and matches. With one region there is nothing to choose.
 * @param {import("./client.js").Client} client
 * @returns {Promise<Record<string, number>>} milliseconds, for the regions that answered
 */
export async function pingRegions(client) {
  /** @type {{name: string, stun: string}[]} */
  const regions = (await client.call("regions.list", {}, { retry: false })).regions ?? [];
  if (regions.length < 2) return {};
  const measured = await Promise.all(regions.map(async ({ name, stun }) => [name, await pingStun(stun)]));
  const pings = Object.fromEntries(measured.filter(([, ms]) => ms !== undefined));
  await client.call("regions.report", { pings }, { retry: false });
  return pings;
}

/**
 * The round trip to a STUN server. A page cannot send a packet of its own, so
 * this times how long the browser takes to learn its address there.
 * @param {string} address host:port
 * @returns {Promise<number | undefined>} nothing if it did not answer
 */
async function pingStun(address) {
  let best = Infinity;
  for (let tries = 0; tries < TRIES; tries++) best = Math.min(best, await pingOnce(address).catch(() => Infinity));
  return best === Infinity ? undefined : Math.max(Math.round(best), 1);
}

/** @param {string} address */
async function pingOnce(address) {
  const peer = new RTCPeerConnection({ iceServers: [{ urls: `stun:${address}` }] });
  try {
    peer.createDataChannel("ping");
    await peer.setLocalDescription();
    const start = now();
    return await /** @type {Promise<number>} */ (new Promise((resolve) => {
      after(TIMEOUT, () => resolve(Infinity));
      peer.onicecandidate = ({ candidate }) => {
        if (!candidate || candidate.type === "srflx") resolve(candidate ? now() - start : Infinity);
      };
    }));
  } finally {
    peer.close();
  }
}
