import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { decode, encode, isAfter, judge, lobbyHash } from "../src/link/frame.js";
import { LinkSet } from "../src/link/set.js";

const vectors = JSON.parse(readFileSync(new URL("../../testdata/link-vectors.json", import.meta.url)));
const bytes = (text) => new Uint8Array(Buffer.from(text, "hex"));
const hex = (data) => Buffer.from(data).toString("hex");
const frameOf = (fields) => (fields.type === 1 ? fields : { ...fields, payload: bytes(fields.payload) });

function each(section, check) {
  assert.ok(vectors[section].length);
  for (const vector of vectors[section]) test(`${section}: ${vector.name ?? JSON.stringify(vector)}`, (t) => check(vector, t));
}

each("lobby_tags", ({ id, tag }) => assert.equal(lobbyHash(id), tag));
each("after", ({ a, b, after }) => assert.equal(isAfter(a, b), after));
each("frames", (vector) => {
  assert.deepEqual(decode(bytes(vector.hex)), frameOf(vector.fields));
  assert.equal(hex(encode(frameOf(vector.fields))), vector.hex);
});
each("lenient", (vector) => assert.deepEqual(decode(bytes(vector.hex)), frameOf(vector.fields)));
each("malformed", (vector) => assert.equal(decode(bytes(vector.hex + "00".repeat(vector.pad))), undefined));
each("verdicts", (vector) => assert.equal(judge(vector.view, vector.sender, vector), vector.verdict));

each("scripts", ({ steps }, t) => {
  let drawn = 0;
  t.mock.method(crypto, "getRandomValues", () => [(drawn += 100)]);
  let events;
  const set = new LinkSet({ lobbyId: "lobby-1", slot: 2, term: 1, owner: 1 }, {
    sendFrame() {},
    message: (_, { channel, mode, data }) => events.push({ channel, mode, payload: hex(data) }),
    restarted: () => events.push({ restarted: true }),
  });
  t.after(() => set.close());
  set.linkTo([1]);
  const link = set.links.get(1);
  for (const [i, { route, frame, term, owner, ...outcome }] of steps.entries()) {
    events = [];
    if (frame === undefined) {
      set.setOwner(term, owner);
      set.catchUp();
    } else {
      link.receive(route, bytes(frame));
    }
    assert.deepEqual({ events, ...link.identity }, outcome, `step ${i + 1}`);
  }
});
