package browser_test

import (
	"testing"

	"github.com/muster-net/muster/internal/rig/browser"
	"github.com/muster-net/muster/internal/rig/cable"
	"github.com/muster-net/muster/internal/rig/musterrig"
)

func lay(t *testing.T, url string) *cable.Cable {
	t.Helper()
	laid, err := cable.To(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(laid.Close)
	return laid
}

func TestLobbies(t *testing.T) {
	t.Parallel()
	r, chromium := newRoom(t, musterrig.Options{}), browser.Chromium(t)
	line := lay(t, r.URL)
	ada, bo := r.signIn(chromium.Open(r.page).Page, "Ada", r.URL), r.signIn(chromium.Open(r.page).Page, "Bo", line.URL)

	t.Log("a lobby is found, joined and kept current")
	ada.do("client.create({capacity: 3, password: 'open', data: {map: 'docks', skill: 1200}, %s})", patient)
	id := ada.json("lobby.id")
	expect(t, bo, "(await client.search({filters: [{key: 'skill', op: '>=', value: 1000}]})).lobbies.map(({data}) => data.map)", `["docks"]`)
	expect(t, bo, "refusal(() => client.join({lobby_id: "+id+"}))", `"wrong_password"`)
	bo.do("client.join({lobby_id: %s, password: 'open'})", id)
	expect(t, bo, "(await client.join({lobby_id: "+id+"})) === lobby && saw('joined').length", "1")
	bo.do("lobby.setReady(true)")
	ada.wait("lobby.member(%s)?.ready", bo.ID)

	t.Log("bad input is refused by name")
	for call, code := range map[string]string{
		"lobby.setData({map: 'mine'})":                                "not_owner",
		"client.create({capacty: 4})":                                 "bad_request",
		"lobby.chat('x'.repeat(200000))":                              "too_large",
		"lobby.broadcast('x'.repeat(16001), {mode: 'unreliable'})":    "too_large",
		"lobby.broadcast('x', {channel: 1.5})":                        "bad_request",
		"client.linkOptions = {loss: 10}":                             "bad_request",
		"new muster.Client({game: 'test', url: 'localhost:7780'})":    "bad_request",
		"new muster.Client({game: 'test', url: client.url}).create()": "unauthorized",
	} {
		expect(t, bo, "refusal(() => "+call+")", browser.Quote(code))
	}

	t.Log("what happens during an outage arrives once, as ordinary events")
	line.Cut()
	bo.wait("saw('reconnecting').length")
	ada.do("Promise.all([lobby.chat('missed'), lobby.setData({map: null, round: 2})])")
	bo.do("void (window.said = lobby.chat('waited'))")
	line.Mend()
	bo.do("said")
	bo.wait("saw('chat').length === 2")
	expect(t, bo, "saw('chat').map(({text}) => text)", `["missed","waited"]`)
	expect(t, bo, "saw('updated').filter(({data}) => data).map(({data}) => data)", `[{"map":null,"round":2}]`)

	t.Log("a request whose reply is lost happens once")
	line.Deafen()
	bo.do("void (window.said = lobby.chat('once'))")
	ada.wait("saw('chat').some(({text}) => text === 'once')")
	line.Cut()
	line.Mend()
	bo.do("said.then(() => lobby.chat('last'))")
	ada.wait("saw('chat').at(-1).text === 'last'")
	expect(t, ada, "saw('chat').map(({text}) => text)", `["missed","waited","once","last"]`)

	t.Log("a player who is banned or replaced is told why")
	ada.do("lobby.ban(%s)", bo.ID)
	bo.wait("saw('left')[0]?.reason === 'banned' && !client.lobby")
	expect(t, bo, "refusal(() => client.join({lobby_id: "+id+", password: 'open'}))", `"banned"`)
	bo.do("client.signInAsGuest('Ada', 'the device of Ada, for tests only')")
	expect(t, bo, "[client.lobby.id, client.lobby.isOwner]", "["+id+",true]")
	ada.wait("saw('disconnected')[0]?.code === 'replaced' && !client.online && !client.lobby")

	t.Log("a guest whose refresh token is lost signs in again by themselves")
	bo.do("Object.assign(client.session, {expires_at: '2000-01-01T00:00:00Z', refresh_token: 'lost'})")
	bo.do("client.token()")
	expect(t, bo, "[client.player.id, client.session.refresh_token !== 'lost']", "["+ada.ID+",true]")

	t.Log("a second sign-in shows nothing of the first")
	bo.do("client.signInAsGuest('Cy')")
	expect(t, bo, "[client.player.name, client.lobby, lobby.ended]", `["Cy",null,true]`)
}

func TestHosting(t *testing.T) {
	browser.NeedLAN(t)
	t.Parallel()
	r, chromium := newRoom(t, musterrig.Options{}), browser.Chromium(t)
	line := lay(t, r.URL)
	tab := chromium.Open(r.page)
	ada, bo := r.signIn(tab.Page, "Ada", line.URL), r.signIn(chromium.Open(r.page).Page, "Bo", r.URL)
	ada.do("Object.assign(game, {world: 'docks', hand: 'ace'})")
	gather("{"+patient+"}", ada, bo)

	t.Log("a host that announces a load stays")
	ada.do(`lobby.busy(60, async () => {
		await lobby.update({host_wait_seconds: 0});
		for (const end = performance.now() + 4000; performance.now() < end; );
		await lobby.update({%s});
	})`, patient)
	expect(t, bo, "saw('owner_changed')", "[]")

	t.Log("a host that loses only the coordinator is vouched for")
	bo.wait("lobby.link(%s).route === 'direct'", ada.ID)
	bo.do(`client.call = (op, fields, options) => {
		if (op === 'lobby.report_host' && lobby.owner.status === 'away') window.vouched = fields.reachable;
		return muster.Client.prototype.call.call(client, op, fields, options);
	}`)
	line.Cut()
	bo.wait("window.vouched")
	ada.do("lobby.broadcast('still here')")
	bo.wait("texts().includes('still here')")
	line.Mend()
	ada.wait("client.online")
	expect(t, bo, "saw('owner_changed')", "[]")

	t.Log("a host that freezes is replaced, and wakes as a member")
	ada.do("lobby.update({host_wait_seconds: 0})")
	tab.Call("Debugger.enable", nil, nil)
	tab.Call("Debugger.pause", nil, nil)
	bo.wait("lobby.isOwner && lobby.playing")
	expect(t, bo, "[game.world, saw('owner_changed')[0].reason]", `["docks","frozen"]`)
	tab.Call("Debugger.resume", nil, nil)
	ada.wait("!lobby.isOwner && lobby.playing")
	bo.wait("game.hands[%s] === 'ace'", ada.ID)

	t.Log("a state too large for its escrow is reported")
	bo.do("game.world = 'x'.repeat(5 << 20)")
	bo.wait("saw('save_failed')[0]?.code === 'too_large'")
}
