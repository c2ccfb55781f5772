// Everything around the arena: who is here, how they are linked, ready flags and chat.

import { every } from "/sdk/muster.js";
import { COLORS, draw } from "./draw.js";
import { decode } from "./game.js";
import { attempt, button, field, fill, find, make, notice, share } from "./page.js";
import { POCKETS, SEATS } from "./world.js";

/** @import {Client} from "/sdk/muster.js" */
/** @import {Game} from "./game.js" */
/** @typedef {Record<string, import("/sdk/muster.js").LinkStats | undefined>} Links Each member's link to the host. */

const SLOW_FRAME_MS = 20;
/** @type {Record<string, string>} */
const WHY = { left: "left", transferred: "handed over", frozen: "froze", kicked: "You were kicked.", banned: "You were banned.", lost: "You were away too long, and lost your seat." };

/**
 * @param {Client} client
 * @param {Game} game
 */
export function enterRoom(client, game) {
  const { lobby } = game;
  history.replaceState(null, "", `#${lobby.code}`);
  document.body.dataset.screen = "room";
  find("#code").textContent = lobby.code;
  find("#chat").replaceChildren();

  find("#share").onclick = () => share(lobby.code);
  find("#leave").onclick = attempt(() => lobby.leave());
  find("#ready").onclick = attempt(() => lobby.setReady(!lobby.me.ready));
  find("#add-bot").onclick = attempt(() => lobby.setData({ bots: game.pilots.filter(({ bot }) => bot).length + 1 }));
  find("#say").onsubmit = attempt(async () => {
    const line = field("#line"), text = line.value.trim();
    line.value = "";
    line.blur();
    if (text) await lobby.chat(text);
  });

  lobby.on("chat", ({ from, name, text }) => log(make("p", tint(make("b", name), game.view?.pilots[from]?.[0]), " ", make("span", text))));
  lobby.on("member_joined", ({ member }) => log(make("p.quiet", `${member.name} joined.`)));
  lobby.on("member_left", ({ member }) => log(make("p.quiet", `${member.name} left.`)));
  let hostName = lobby.owner?.name;
  lobby.on("owner_changed", ({ reason }) => {
    const text = `${hostName} ${WHY[reason] ?? "dropped out"}. ${lobby.isOwner ? "You are" : `${lobby.owner?.name} is`} hosting now.`;
    hostName = lobby.owner?.name;
    notice(text);
    log(make("p.quiet", text));
  });

  // Only the host has a link to everyone, so it tells the others how those are.
  /** @type {Links} */
  let links = {};
  lobby.on("message", ({ from, data }) => from === lobby.ownerId && (links = decode(data)));
  const stop = every(500, () => {
    if (lobby.isOwner) lobby.broadcast(JSON.stringify((links = Object.fromEntries(lobby.members.map(({ id }) => [id, lobby.link(id)])))), { mode: "ordered" });
    if (game.view?.phase === "fight" && lobby.me.ready) attempt(() => lobby.setReady(false))();
  });

  let listedAt = 0;
  requestAnimationFrame(function frame() {
    if (lobby.ended) return;
    const now = performance.now();
    // A browser puts frames before messages, so a slow machine rests between frames, and keeps up with the game.
    setTimeout(() => {
      const took = performance.now() - now;
      if (took > SLOW_FRAME_MS) setTimeout(() => requestAnimationFrame(frame), took);
      else requestAnimationFrame(frame);
    });
    draw(game, now);
    if (now - listedAt < 100) return;
    listedAt = now;
    showPilots(client, game, links);
    showStatus(game);
  });

  lobby.on("left", ({ reason }) => {
    stop();
    history.replaceState(null, "", "/");
    document.body.dataset.screen = "home";
    if (reason !== "left" && reason !== "disconnected") notice(WHY[reason] ?? "The lobby has closed.");
  });
}

/**
 * @param {Client} client
 * @param {Game} game
 * @param {Links} links
 */
function showPilots({ friends }, { lobby, view, pilots }, links) {
  fill("#pilots", pilots.map(({ id, name, ready, away, bot }) => {
    const [color, score] = view?.pilots[id] ?? [];
    const link = links[id], mine = id === lobby.me.id, hosts = id === lobby.ownerId;
    const how = bot ? "bot" : away ? "away" : hosts ? "hosting" : link ? `${link.route} · ${Math.round(link.pingMs)} ms` : "linking…";
    const manages = lobby.isOwner && !mine;
    return make(away ? "li.away" : "li",
      tint(make("span.name", name), color), mine && make("span.quiet", "you"),
      ready && view?.phase === "warmup" && make("span.tag", "ready"),
      make("span.score", String(score ?? 0)),
      make("div", make(hosts ? "span.host" : "span.route", how),
        !bot && !mine && !friends.all.some((friend) => friend.id === id) && button("Befriend", id, () => friends.add({ player_id: id })),
        manages && !bot && !away && button("Make host", id, () => lobby.transfer(id)),
        manages && button(bot ? "Remove" : "Kick", id, () => (bot ? lobby.setData({ bots: Number(lobby.data.bots) - 1 }) : lobby.kick(id)))));
  }));
  find("#add-bot").hidden = !lobby.isOwner || pilots.length >= SEATS;
}

/** @param {Game} game */
function showStatus({ lobby, view, pilots }) {
  const winner = view?.winner === lobby.me.id ? "You win!" : view?.winner && `${pilots.find(({ id }) => id === view.winner)?.name ?? "A pilot who left"} wins`;
  const next = pilots.length < 2 ? "Share the code, open another tab or add a bot." : lobby.me.ready ? "Waiting for the others to be ready." : "Press Ready to start a round.";
  const [title, hint] = !view ? ["Joining…", ""]
    : !lobby.playing ? ["Changing host…", ""]
    : view.phase === "countdown" ? [String(view.count), `First to ${view.goal}. Mind the sun.`]
    : view.phase === "warmup" ? [winner || "Warm-up", next] : [];
  fill("#banner", title ? [make("h2", title), make("p", hint)] : []);
  fill("#items", Array.from({ length: POCKETS }, (_, i) => make(view?.items[i] ? "li.full" : "li", view?.items[i])));
  fill("#scores", view?.round ? Object.values(view.pilots).map(([color, score]) => tint(make("li", String(score), make("span", `/${view.goal}`)), color)) : []);
  const ready = find("#ready");
  ready.hidden = view?.phase !== "warmup";
  ready.ariaPressed = String(lobby.me.ready);
}

/**
 * @param {HTMLElement} element
 * @param {number} [color]
 */
function tint(element, color) {
  if (color !== undefined) element.style.color = COLORS[color];
  return element;
}

/** @param {HTMLElement} line */
function log(line) {
  const chat = find("#chat");
  chat.append(line);
  if (chat.children.length > 100) chat.firstChild?.remove();
  chat.scrollTop = chat.scrollHeight;
}
