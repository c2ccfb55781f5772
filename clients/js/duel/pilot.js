// Who this tab is. The browser keeps a row of players, and each tab takes the
// first that no other tab has. So every tab is a player of its own, and a tab
// that is closed and opened again is the same player, with the same seat.

import { MusterError } from "/sdk/muster.js";

const NAMES = ["Vega", "Rigel", "Lyra", "Altair", "Mira", "Orion", "Nova", "Sirius", "Juno", "Atlas", "Rhea", "Draco", "Io", "Castor", "Electra", "Titan"];

// Locks need https or localhost. Elsewhere a player lasts as long as their tab.
const storage = navigator.locks ? localStorage : sessionStorage;

/**
 * Takes a lock for the life of the tab.
 * @param {string} key
 * @param {LockOptions} options
 * @returns {Promise<boolean>}
 */
const claim = (key, options) => new Promise((resolve) => {
  navigator.locks.request(key, options, (lock) => (resolve(Boolean(lock)), lock && new Promise(() => {}))).catch(() => resolve(false));
});

async function chooseKey() {
  if (!navigator.locks) return "duel-pilot";
  // After a reload, the page before may take a moment to let go.
  const last = sessionStorage.getItem("duel-key");
  if (last && (await claim(last, { signal: AbortSignal.timeout(1000) }))) return last;
  for (let n = 1; ; n++) if (await claim(`duel-pilot-${n}`, { ifAvailable: true })) return `duel-pilot-${n}`;
}

/** @param {import("/sdk/muster.js").Client} client */
export function signInAsGuest(client) {
  return client.signInAsGuest(`${NAMES[Math.floor(Math.random() * NAMES.length)]} ${10 + Math.floor(Math.random() * 90)}`);
}

/** @param {import("/sdk/muster.js").Client} client */
export async function signIn(client) {
  const key = await chooseKey();
  sessionStorage.setItem("duel-key", key);
  client.on("session", (session) => storage.setItem(key, JSON.stringify(session)));
  const kept = storage.getItem(key);
  try {
    if (kept) return await client.connect(JSON.parse(kept));
  } catch (error) {
    if (error instanceof MusterError && error.code !== "unauthorized") throw error;
  }
  return signInAsGuest(client);
}
