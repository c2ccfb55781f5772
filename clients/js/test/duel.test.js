import assert from "node:assert/strict";
import { test } from "node:test";
import { think } from "../duel/bot.js";
import { USE, fly } from "../duel/ship.js";
import { deal, newWorld, step, viewOf } from "../duel/world.js";

function table(t, seats) {
  let seed = 1;
  t.mock.method(Math, "random", () => (seed = (seed * 48271) % 2147483647) / 2147483647);
  const pilots = Array.from({ length: seats }, (_, i) => ({ id: `a pilot whose id is this long ${i}`, ready: true, away: false }));
  const [world, inventories] = [newWorld(), new Map(pilots.map(({ id }) => [id, deal()]))];
  step(world, inventories, pilots);
  return { world, inventories, pilots };
}

for (const seats of [2, 8]) {
  test(`${seats} bots finish a round within five minutes, and every view fits a message`, (t) => {
    const { world, inventories, pilots } = table(t, seats);
    let largest = 0;
    while (!world.winner && world.tick < 30 * 300) {
      for (const [id, ship] of Object.entries(world.ships)) fly(ship, inventories.get(id), think(world, ship, inventories.get(id)));
      step(world, inventories, pilots);
      largest = Math.max(largest, JSON.stringify(viewOf(world, pilots[0].id, inventories.get(pilots[0].id))).length);
    }
    t.diagnostic(`${Math.round(world.tick / 30)} s, and views of up to ${largest} bytes`);
    assert.ok(world.scores[world.winner] >= 3 + seats);
    assert.ok(largest < 15900);
  });
}

test("a view holds no cloaked ship, and nobody else's items", (t) => {
  const { world, inventories, pilots: [ada, bo] } = table(t, 2);
  const ships = () => viewOf(world, bo.id, []).things.filter(([, kind]) => kind === "ship").length;
  inventories.set(ada.id, ["cloak", "nova"]);
  assert.equal(ships(), 1);
  fly(world.ships[ada.id], inventories.get(ada.id), USE);
  assert.equal(ships(), 0);
  assert.doesNotMatch(JSON.stringify([world, viewOf(world, bo.id, [])]), /nova/);
});
