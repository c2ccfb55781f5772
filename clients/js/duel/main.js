// A space duel for two to eight players: docs/sample.md says what is where.

import { Client } from "/sdk/muster.js";
import { wireAccount } from "./account.js";
import { wireFriends } from "./friends.js";
import { Game } from "./game.js";
import { follow, wireHome } from "./home.js";
import { attempt, find, notice } from "./page.js";
import { signIn } from "./pilot.js";
import { enterRoom } from "./room.js";
import { wireSwitches } from "./switches.js";

const client = new Client({
  game: "duel",
  migration(lobby) {
    const game = new Game(lobby);
    enterRoom(client, game);
    // To look around in the console: game.view, and on the host game.world.
    Object.assign(window, { game });
    return game.migration;
  },
});
Object.assign(window, { client });

const trouble = (/** @type {string} */ text) => (find("#trouble").textContent = text);
client.on("connected", () => trouble(""));
client.on("reconnecting", () => trouble("The server is away. Reconnecting…"));
client.on("disconnected", ({ code, message }) => code !== "closed" && trouble(`Disconnected: ${message}. Reload to play again.`));
client.on("announcement", ({ text }) => notice(text));
for (const wire of [wireHome, wireAccount, wireFriends, wireSwitches]) wire(client);
addEventListener("hashchange", attempt(() => follow(client, location.hash)));

await attempt(async () => {
  // A seat that this player still holds would replace the link in the address bar.
  const link = location.hash;
  await signIn(client);
  await attempt(() => follow(client, link))();
  if (!client.lobby) document.body.dataset.screen = "home";
}, trouble)();
