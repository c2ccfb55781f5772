// The ways into a game: quick join, a new lobby, a code, the list, and matchmaking.

import { attempt, button, field, fill, find, make } from "./page.js";
import { SEATS } from "./world.js";

/** @import {Client} from "/sdk/muster.js" */

/**
 * @param {Client} client
 * @param {string} link a lobby's code or an invitation, alone or at the end of a link
 */
export async function follow(client, link) {
  const key = link.replace(/.*#/, "").trim();
  if (key && key !== client.lobby?.code) await client.join(key.length > 20 ? { invitation: key } : { code: key });
}

/** @param {Client} client */
export function wireHome(client) {
  const options = (bots = 0) => ({ capacity: SEATS, data: { title: `${client.player?.name}'s game`, bots } });
  find("#quick").onclick = attempt(() => client.quickJoin({ create: options() }));
  find("#create").onclick = attempt(() => client.create({ ...options(), visibility: field("#private").checked ? "private" : "public" }));
  find("#practise").onclick = attempt(async () => (await client.create(options(1))).setReady(true));
  find("#join").onsubmit = attempt(() => follow(client, field("#join-code").value));
  wireMatch(client);

  const list = async () => {
    if (!client.online || client.lobby || document.hidden) return;
    const { lobbies } = await client.search({ limit: 20 });
    fill("#lobbies", lobbies.map(({ id, data, member_count, capacity }) => make("li",
      make("span.name", String(data.title ?? "A game")),
      make("span.quiet", `${member_count} of ${capacity}`),
      button("Join", id, () => client.join({ lobby_id: id })))));
  };
  setInterval(attempt(list, () => {}), 1500);
  client.on("connected", attempt(list, () => {}));
}

/** @param {Client} client */
function wireMatch(client) {
  /** @type {AbortController | undefined} */
  let search;
  const show = (/** @type {string} */ text) => {
    find("#match").textContent = search ? "Stop looking" : "Find a match";
    find("#searching").textContent = text;
  };
  find("#match").onclick = attempt(async () => {
    if (search) return search.abort();
    const { signal } = (search = new AbortController());
    show("Looking for an opponent. Another tab will do.");
    try {
      await (await client.match.find({ queue: "duel", signal })).setReady(true);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      search = undefined;
      show("");
    }
  });
  client.match.on("status", ({ waited_seconds }) => search && waited_seconds >= 2 && show(`Looking for ${Math.round(waited_seconds)} s. Another tab will do.`));
  // Whoever takes a seat meanwhile, as from the list, no longer wants a match.
  client.on("joined", () => search?.abort());
}
