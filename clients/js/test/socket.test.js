// What takes too long to wait for against a real server.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Socket } from "../src/socket.js";

function connect(t) {
  const dialed = [], told = [], refreshed = [];
  let time = 0;
  t.mock.timers.enable({ apis: ["setTimeout"] });
  t.mock.method(performance, "now", () => time);
  globalThis.WebSocket = class {
    sent = [];
    constructor() { dialed.push(this); }
    send(text) { this.sent.push(JSON.parse(text)); }
    close() {}
  };
  const socket = new Socket("http://server", { session: { token: "old" }, refresh: async (token) => refreshed.push(token) }, {
    hello: () => ({}),
    connected() {},
    disconnected: ({ code }) => told.push(`disconnected: ${code}`),
    ended: ({ code }) => told.push(`ended: ${code}`),
  });
  const [line] = dialed;
  line.onopen();
  line.onmessage({ data: '{"id":1,"ok":{}}' });
  const pass = (seconds) => {
    for (let i = 0; i < seconds * 10; i++) {
      time += 100;
      t.mock.timers.tick(100);
    }
  };
  return { socket, line, dialed, told, refreshed, pass };
}

test("a pulled cable is noticed in 25 s", (t) => {
  const { line, dialed, told, pass } = connect(t);
  pass(24);
  assert.deepEqual([line.sent.map(({ op }) => op), told], [["hello", "ping"], []]);
  pass(2);
  assert.deepEqual([told, dialed.length], [["disconnected: unavailable"], 2]);
});

test("an idle connection is kept by its pings", (t) => {
  const { line, told, pass } = connect(t);
  for (let i = 0; i < 10; i++) {
    pass(11);
    line.onmessage({ data: JSON.stringify({ id: line.sent.at(-1).id, ok: {} }) });
  }
  assert.deepEqual([line.sent.length, told], [11, []]);
});

test("a request with no answer fails in 30 s", async (t) => {
  const { socket, pass } = connect(t);
  const request = socket.requests.send("lobby.chat", {}, {});
  pass(30);
  await assert.rejects(request, { code: "unavailable" });
});

for (const [code, outcome] of [[4001, "ended: replaced"], [4003, "ended: banned"], [4099, "ended: closed"], [4100, "disconnected: unavailable"], [4102, "disconnected: unavailable"]]) {
  test(`close code ${code}`, async (t) => {
    const { line, dialed, told, refreshed, pass } = connect(t);
    await line.onclose({ code });
    pass(5);
    assert.deepEqual([told, dialed.length, refreshed], [[outcome], code < 4100 ? 1 : 2, code === 4102 ? ["old"] : []]);
  });
}
