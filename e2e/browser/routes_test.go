package browser_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/browser"
	"github.com/muster-net/muster/internal/rig/musterrig"
)

var routes = []muster.Route{muster.Direct, muster.Relay, muster.WebSocket}

// echoer is a Go player who sends every message back, and who, on inheriting a
// lobby, signs the world.
func echoer(t *testing.T, url string, route muster.Route) *muster.Client {
	t.Helper()
	world := []byte("made in Go")
	client, err := muster.Connect(t.Context(), muster.Config{Server: url, Game: "test", Links: muster.LinkOptions{Route: route, NoPortMapping: true}, Migration: muster.Migration{
		Save:   func() []byte { return world },
		Load:   func(saved []byte) { world = append(saved, ", kept in Go"...) },
		Report: func() []byte { return []byte("a gopher's hand") },
	}}, muster.Guest("Gopher"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Disconnect)
	go func() {
		for event := range client.Events(t.Context()) {
			m, ok := event.(muster.Message)
			switch {
			case !ok:
			case string(m.Data) == "hand over":
				_ = m.Lobby.Transfer(t.Context(), m.From) // The test waits for each result.
			default:
				_ = m.Lobby.Send(t.Context(), m.From, m.Channel, m.Mode, m.Data)
			}
		}
	}()
	return client
}

// playWithGo has the browser host first, then Go, then the browser again. With
// goFirst, Go makes the lobby and so also makes the WebRTC offers.
func playWithGo(t *testing.T, r room, web player, route muster.Route, goFirst bool) {
	t.Helper()
	t.Logf("on %s, with Go first: %v", route, goFirst)
	native := echoer(t, r.URL, route)
	gopher := browser.Quote(native.Player().ID)
	web.do("(client.linkOptions = {route: %q}, game.world = 'made in a browser', game.hands = {})", route)
	var err error
	if goFirst {
		if _, err = native.Create(t.Context(), muster.LobbyOptions{HostWait: 10 * time.Minute}); err == nil {
			web.do("client.join({code: %q})", native.Lobby().Code())
		}
	} else {
		var code string
		web.Eval("(await client.create({"+patient+"})).code", &code)
		_, err = native.Join(t.Context(), muster.Join{Code: code})
	}
	if err != nil {
		t.Fatal(err)
	}

	exchange := func() {
		t.Helper()
		web.wait("lobby.playing && lobby.link(%s)?.route === %q", gopher, route)
		rig.Eventually(t, fmt.Sprint("Go is on ", route), func() bool {
			link, _ := native.Lobby().Link(strings.Trim(web.ID, `"`))
			return link.Route == route
		})
		web.do("(events.length = 0, lobby.send(%s, Uint8Array.from({length: 1 << 20}, (_, i) => i %% 251), {channel: 7}))", gopher)
		web.wait("saw('message').some(({data, channel}) => channel === 7 && data.length === 1 << 20 && data.every((byte, i) => byte === i %% 251))")
		for _, mode := range []string{"unreliable", "ordered"} {
			web.wait("(lobby.send(%s, 'é', {mode: %q}), saw('message').some(({mode, data}) => mode === %[2]q && text(data) === 'é'))", gopher, mode)
		}
	}
	exchange()
	want := "made in Go"
	if !goFirst {
		want = "made in a browser, kept in Go"
		web.do("lobby.transfer(%s)", gopher)
		exchange()
	}
	web.do("lobby.send(%s, 'hand over')", gopher)
	web.wait("lobby.isOwner && lobby.playing && game.world === %q && game.hands[%s] === `a gopher's hand`", want, gopher)
	web.do("lobby.close()")
	native.Disconnect()
}

func playOnEveryRoute(t *testing.T, r room, web player) {
	t.Helper()
	for _, route := range routes {
		before := r.Metric("muster_relay_bytes_total")
		playWithGo(t, r, web, route, false)
		playWithGo(t, r, web, route, true)
		if relayed := r.Metric("muster_relay_bytes_total") - before; (relayed > 4<<20) != (route == muster.Relay) {
			t.Errorf("on the route %s, the relay carried %.0f bytes", route, relayed)
		}
	}
}

// The server has its defaults, so its relay is on loopback, and Chromium has no network flags.
func TestChromiumAndGoPlayOnEveryRouteWithEachAsHost(t *testing.T) {
	browser.NeedLAN(t)
	t.Parallel()
	r := newRoom(t, musterrig.Options{})
	playOnEveryRoute(t, r, r.signIn(browser.Chromium(t).Open(r.page).Page, "Ada", r.URL))
}

func TestFirefox(t *testing.T) {
	t.Parallel()
	open := browser.Firefox(t)
	const onLAN = browser.LANAddress + ":0"
	cured := newRoom(t, musterrig.Options{Args: []string{"--listen", onLAN, "--relay-listen", onLAN}})
	first, second := open(cured.page), open(cured.page)
	playOnEveryRoute(t, cured, cured.signIn(first, "Ada", cured.URL))

	t.Log("with the server's defaults, two tabs go direct, and the sample explains the relay")
	plain := newRoom(t, musterrig.Options{})
	ada, bo := plain.signIn(first, "Ada", plain.URL), plain.signIn(second, "Bo", plain.URL)
	gather("{"+patient+"}", ada, bo)
	bo.wait("lobby.link(%s).route === 'direct'", ada.ID)
	sample := open(plain.URL)
	sample.Wait("document.body.dataset.screen === 'home'")
	sample.Eval("document.querySelector('#practise').click()", nil)
	sample.WaitText("#firefox", "--relay-listen")
	sample.Wait("game.view.me && game.view.things.some(([, kind]) => kind === 'ship')")
}

func TestTabsKeepMessagesInOrderAcrossRoutesAndFaults(t *testing.T) {
	browser.NeedLAN(t)
	t.Parallel()
	r, chromium := newRoom(t, musterrig.Options{}), browser.Chromium(t)
	ada, bo := r.signIn(chromium.Open(r.page).Page, "Ada", r.URL), r.signIn(chromium.Open(r.page).Page, "Bo", r.URL)
	gather("{"+patient+"}", ada, bo)
	ada.do("(window.sent = 0, window.stopSending = muster.every(5, () => lobby.broadcast(String(sent++))))")
	for _, route := range []muster.Route{muster.Direct, muster.Relay, muster.WebSocket, muster.Direct} {
		ada.do("client.linkOptions = {route: %q, lagMs: 60, jitterMs: 20, loss: 0.1}", route)
		bo.wait("lobby.link(%s).route === %q && lobby.link(%[1]s).pingMs >= 60", ada.ID, route)
		bo.wait("texts().length > %s", ada.json("sent"))
	}
	ada.do("stopSending()")
	bo.wait("texts().length === %s", ada.json("sent"))
	expect(t, bo, "texts().every((text, i) => text === String(i))", "true")

	// On the WebSocket, the reliable message follows all that the loss has left.
	ada.do("(client.linkOptions = {route: 'websocket', loss: 0.5})")
	ada.wait("lobby.link(%s).route === 'websocket'", bo.ID)
	ada.do("(Array.from({length: 400}, () => lobby.broadcast('maybe', {mode: 'unreliable'})), lobby.broadcast('end'))")
	bo.wait("texts().includes('end')")
	expect(t, bo, "Math.abs(texts().filter((text) => text === 'maybe').length - 200) < 80", "true")

	ada.do("client.linkOptions = {}")
	gather("{relay_only: true, "+patient+"}", ada, bo)
	bo.wait("lobby.link(%s).route === 'relay'", ada.ID)
}
