// A game that notes all that matchmaking tells it.
const saw = { status: [], proposed: [], found: [] };
let client;

async function start(sdk, url, name) {
  const { Client } = await import(`${sdk}/sdk/muster.js`);
  client = window.client = new Client({ url, game: "test" });
  client.linkOptions = { route: "websocket" };
  for (const [event, seen] of Object.entries(saw)) client.match.on(event, (news) => seen.push(news));
  await client.signInAsGuest(name);
}

async function duel() {
  const lobby = await client.match.find({ queue: "duel", attributes: { skill: 1500 } });
  lobby.on("message", ({ data }) => (window.heard = new TextDecoder().decode(data)));
  return lobby;
}

// Keeps how a search ended in `outcome`.
function note(search) {
  window.outcome = undefined;
  search.then(({ id }) => (window.outcome = id), ({ code, status }) => (window.outcome = `${code}: ${status?.reason}`));
}

Object.assign(window, { saw, start, duel, note });
