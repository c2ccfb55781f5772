import { attempt, button, field, fill, find, make, notice, share } from "./page.js";

/** @import {Client, Friend} from "/sdk/muster.js" */

/** @param {Client} client */
export function wireFriends(client) {
  const { friends } = client;
  const accept = (/** @type {Friend} */ { id }) => button("Accept", id, () => friends.add({ player_id: id }));

  const row = (/** @type {Friend} */ friend) => {
    const { id, name, relation, online, status, lobby_id } = friend;
    const state = { incoming: "asks to be friends", outgoing: "asked", blocked: "blocked", none: "", friend: online ? status || "online" : "offline" };
    return make("li", make("span.name", name), make("span.quiet", state[relation]),
      relation === "incoming" && accept(friend),
      relation === "incoming" && button("Block", id, () => friends.block({ player_id: id })),
      lobby_id && button("Join", lobby_id, () => client.join({ lobby_id })),
      relation === "blocked" ? button("Unblock", id, () => friends.unblock({ player_id: id })) : button("Remove", id, () => friends.remove({ player_id: id })));
  };
  const show = () => {
    fill("#friends", friends.all.map(row));
    fill("#invitees", friends.all.filter(({ id, online }) => online && !client.lobby?.member(id)).map(({ id, name }) =>
      make("li", make("span.name", name), button("Invite", id, () => client.lobby?.invite(id).then(() => notice(`${name} is invited.`))))));
  };

  client.on("connected", attempt(() => friends.list().then(show)));
  friends.on("updated", (friend) => {
    show();
    if (friend.relation === "incoming") notice(`${friend.name} asks to be friends.`, accept(friend));
  });
  client.on("invited", ({ name, lobby }) => notice(`${name} invites you to a duel.`, button("Join", lobby.id, () => client.join({ lobby_id: lobby.id }))));
  client.on("joined", (lobby) => {
    show();
    lobby.on("changed", show);
    attempt(() => friends.setStatus("in a duel"))();
    lobby.on("left", attempt(() => client.online && friends.setStatus("")));
    find("#invitation").onclick = attempt(async () => share((await lobby.createInvitation()).invitation));
  });
  find("#add-friend").onsubmit = attempt(async () => {
    await friends.add({ username: field("#friend-name").value });
    field("#friend-name").value = "";
  });
}
