// Mutates good messages. FUZZ_SECONDS and FUZZ_SEED in the environment make a longer run, or another.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import process from "node:process";
import { test } from "node:test";
import { decode, encode } from "../src/link/frame.js";
import { LinkSet } from "../src/link/set.js";
import { Authority } from "../src/netcode/authority.js";
import { Lockstep, Random, Replay } from "../src/netcode/lockstep.js";
import { Objects } from "../src/netcode/objects.js";
import { Lobby } from "./netcode-sim.js";
import { Tally } from "./tally.js";

const vectors = (name) => JSON.parse(readFileSync(new URL(`../../testdata/${name}-vectors.json`, import.meta.url)));
const bytes = (text) => new Uint8Array(Buffer.from(text, "hex"));
const EDGES = [0, 1, 2, 0x7f, 0x80, 0xff];

function mutated(good, random) {
  let data = [...good];
  for (let changes = 1 + random.below(3); changes > 0; changes--) {
    const at = random.below(data.length + 1), edge = EDGES[random.below(EDGES.length)];
    data = [
      () => data.toSpliced(at, 1, random.below(256)),
      () => data.toSpliced(at, 1, edge),
      () => data.toSpliced(at, 4, edge, edge, edge, edge),
      () => data.toSpliced(at, random.below(8)),
      () => data.toSpliced(at, 0, ...data.slice(at, at + random.below(16))),
      () => data.slice(0, at),
    ][random.below(6)]();
  }
  return Uint8Array.from(data);
}

/** A failed round's seed, as FUZZ_SEED, makes it the first. */
function fuzz(name, rounds, round) {
  test(name, (t) => {
    const first = Number(process.env.FUZZ_SEED ?? 0), end = Date.now() + 1000 * Number(process.env.FUZZ_SECONDS ?? 0);
    let seed = first;
    for (; seed < first + rounds || Date.now() < end; seed++) {
      try {
        round(new Random(String(seed).padStart(32, "0"), 0), seed);
      } catch (error) {
        t.diagnostic(`seed ${seed}`);
        throw error;
      }
    }
    t.diagnostic(`${seed - first} rounds`);
  });
}

/** Bad data may be refused in words, but must not trip the SDK up. */
function mayRefuse(work) {
  try {
    work();
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) throw error;
  }
}

/** Seats a host and two members. Half of what the last sends or is sent is mutated. */
function withOddMember(random, seed) {
  const lobby = new Lobby(seed), [host, honest, odd] = [lobby.join(), lobby.join(), lobby.join()];
  for (const player of [host, odd]) {
    const send = player.send.bind(player);
    player.send = (slot, channel, mode, data) => {
      const spoilt = slot !== honest.slot && random.below(2);
      send(slot, channel, mode, spoilt ? mutated(data, random).subarray(0, mode === "reliable" ? Infinity : 16000) : data);
    };
  }
  const frame = odd.frame.bind(odd);
  odd.frame = () => mayRefuse(frame);
  return [lobby, host, honest, odd];
}

const { scripts } = vectors("link"), replay = bytes(vectors("netcode").replay.hex);

fuzz("a frame is read as it is written, and a link takes any", 2000, (random) => {
  const set = new LinkSet({ lobbyId: "lobby-1", slot: 2, term: 1, owner: 1 }, {
    sendFrame: (_, frame) => assert.ok(decode(frame)), message() {}, restarted() {}, routeChanged() {}, stuck() {},
  });
  try {
    set.linkTo([1]);
    const link = set.links.get(1);
    link.send(0, "reliable", new Uint8Array(20000));
    for (const { frame } of scripts[random.below(scripts.length)].steps.filter((step) => step.frame)) {
      const addressed = encode({ ...decode(bytes(frame)), to: link.identity.mine });
      const data = random.below(2) ? mutated(addressed, random) : addressed, read = decode(data);
      if (read) assert.deepEqual(decode(encode(read)), read);
      link.receive("websocket", data);
    }
  } finally {
    set.close();
  }
});

fuzz("a damaged replay is played or refused", 200, (random) => mayRefuse(() => {
  const game = Object.assign(new Tally(), { load() {} }), damaged = new Replay(mutated(replay, random));
  while (damaged.step(game));
}));

fuzz("in lockstep, a member cannot break the others", 10, (random, seed) => {
  const [lobby, host, honest] = withOddMember(random, seed);
  for (const player of lobby.players) {
    player.game = Object.assign(new Tally(), { size: 64 }, player.slot === 3 && { load() {} });
    player.session = new Lockstep(player, player.game);
    player.loop = () => player.session.update();
  }
  lobby.until(120000, () => honest.game.ran[200] !== undefined);
  assert.deepEqual([honest.game.ran[200], honest.game.loads], [host.game.ran[200], 0]);
});

fuzz("under an authority, a member cannot move another", 10, (random, seed) => {
  const [lobby, host, honest] = withOddMember(random, seed);
  for (const p of lobby.players) {
    Object.assign(p, { real: {}, steps: 0, stride: 0 });
    const session = new Authority(p, {
      apply: (id, [stride]) => (p.real[id] = (p.real[id] ?? 0) + (stride === 1)),
      step() {},
      view: (id) => Uint8Array.of(p.real[id] ?? 0),
      input: () => ((p.steps += p.stride), Uint8Array.of(p.stride)),
      show: ([x]) => (p.x = x),
      predict: ([stride]) => (p.x += stride),
    }, { tickMs: 20 });
    p.loop = () => session.update();
  }
  for (const stride of [0, 1, 0]) {
    honest.stride = stride;
    lobby.run(2000);
  }
  assert.ok(honest.steps > 0);
  assert.deepEqual([host.real[honest.id], honest.x], [honest.steps, honest.steps]);
});

fuzz("a member cannot touch another's object", 10, (random, seed) => {
  const [lobby, host, honest, odd] = withOddMember(random, seed);
  for (const player of lobby.players) {
    player.objects = new Objects(player, {});
    player.loop = () => player.objects.update();
  }
  honest.objects.request("ball", Uint8Array.of(7));
  lobby.run(3000);
  for (let i = 0; i < 100; i++) {
    const id = ["ball", "bat", "balm"][random.below(3)], state = Uint8Array.of(i);
    mayRefuse(() => [() => odd.objects.request(id, state), () => odd.objects.set(id, state), () => odd.objects.give(id, host.id), () => odd.objects.remove(id)][random.below(4)]());
    lobby.run(50);
  }
  for (const { objects } of [host, honest]) assert.deepEqual([objects.get("ball").owner, [...objects.get("ball").state]], [honest.id, [7]]);
});
