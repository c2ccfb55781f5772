package coordinator_test

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/muster-net/muster/coordinator"
	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/nodes"
	"github.com/muster-net/muster/internal/rig/redisrig"
	"github.com/muster-net/muster/internal/rig/wire"
)

const serverKey = "a-key-that-only-these-tests-ever-use"

func withServerKeys(t *testing.T, keys string) nodes.Setup {
	file := filepath.Join(t.TempDir(), "keys")
	equal(t, "writing the keys", os.WriteFile(file, []byte(keys), 0o600), nil)
	return func(_ *coordinator.Config, cfg *auth.Config) {
		cfg.Games = map[string]auth.SignIn{"test": {Server: &auth.ServerKeys{KeyFile: file}}}
	}
}

// noKeepAlives lets servers stay listed for however long a test on the real clock takes.
func noKeepAlives(cfg *coordinator.Config, _ *auth.Config) { cfg.ServerSilence = time.Hour }

func studioServer(t *testing.T, n *nodes.Node) *wire.Player {
	t.Helper()
	_, reply := wire.HTTP(t, "POST", n.URL+"/v1/auth/server", "", fields{"game": "test", "key": serverKey})
	return wire.Connect(t, n.URL, wire.As[protocol.Session](t, reply))
}

func gamePort(t *testing.T) net.PacketConn {
	port, err := net.ListenPacket("udp", "127.0.0.1:0")
	equal(t, "listening", err, nil)
	t.Cleanup(func() { _ = port.Close() })
	return port
}

// challenged gives the fields with which a player can register at a port.
func challenged(t *testing.T, p *wire.Player, port net.PacketConn, more fields) fields {
	t.Helper()
	p.Must("server.challenge", fields{"address": port.LocalAddr().String()})
	datagram := make([]byte, 200)
	n, _, err := port.ReadFrom(datagram)
	equal(t, "reading the challenge", err, nil)
	request := fields{"address": port.LocalAddr().String(), "code": strings.TrimPrefix(string(datagram[:n]), "muster-challenge "), "capacity": 4}
	maps.Copy(request, more)
	return request
}

func registered(t *testing.T, p *wire.Player, request fields) protocol.ListedServer {
	t.Helper()
	return wire.As[protocol.Registered](t, p.Must("server.register", request)).Server
}

func listServer(t *testing.T, p *wire.Player, more fields) protocol.ListedServer {
	t.Helper()
	return registered(t, p, challenged(t, p, gamePort(t), more))
}

func onServer(s protocol.ListedServer) fields { return fields{"server_id": s.ID} }

func serverNames(t *testing.T, p *wire.Player, search fields) string {
	t.Helper()
	var names []string
	for _, s := range wire.As[protocol.FoundServers](t, p.Must("server.search", search)).Servers {
		names = append(names, s.Name)
	}
	return strings.Join(names, " ")
}

func awaitServers(t *testing.T, p *wire.Player, search fields, want string) {
	t.Helper()
	rig.Eventually(t, fmt.Sprintf("a search for %v finds %q", search, want), func() bool { return serverNames(t, p, search) == want })
}

func TestServersAreSearchedAsLobbiesAre(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		home, studio, ada := wire.Guest(t, a.URL, "Home"), studioServer(t, a), wire.Guest(t, b.URL, "Ada")
		docks := listServer(t, home, fields{"data": fields{"map": "docks", "tick": 30}, "player_ids": []string{"bot", "bot"}})
		listServer(t, studio, fields{"name": "Mines", "data": fields{"map": "mines", "tick": 60}})
		full := listServer(t, studio, fields{"name": "Full", "capacity": 1, "player_ids": []string{"someone"}})
		newer := listServer(t, wire.Guest(t, a.URL, "Newer", fields{"build": "2"}), nil)
		awaitServers(t, ada, fields{"open_seats": 0}, "Home Mines Full")
		equal(t, "with room", serverNames(t, ada, fields{"sort": []fields{{"key": "tick", "order": "desc"}}}), "Mines Home")
		equal(t, "filtered", serverNames(t, ada, fields{"filters": filter("map", "=", "docks")}), "Home")
		equal(t, "official", serverNames(t, ada, fields{"official": true}), "Mines")
		page := wire.As[protocol.FoundServers](t, ada.Must("server.search", fields{"limit": 1}))
		equal(t, "the second page", serverNames(t, ada, fields{"limit": 1, "cursor": page.Cursor}), "Mines")
		equal(t, "one server", wire.As[protocol.OneServer](t, ada.Must("server.get", onServer(docks))).Server, page.Servers[0])
		equal(t, "its seats", []int{docks.PlayerCount, docks.OpenSeats}, []int{1, 3})
		ada.Refused(protocol.BadRequest, "server.search", fields{"filters": filter("map", "~", "d")})
		ada.Refused(protocol.LobbyFull, "ticket.issue", onServer(full))
		ada.Refused(protocol.WrongBuild, "ticket.issue", onServer(newer))

		ticket := ticketFor(t, ada, onServer(docks))
		studio.Refused(protocol.TicketInvalid, "ticket.redeem", ticket)
		equal(t, "redeemed", wire.As[protocol.Redeemed](t, home.Must("ticket.redeem", ticket)), protocol.Redeemed{Player: ada.Player, ServerID: docks.ID})
		home.Refused(protocol.TicketUsed, "ticket.redeem", ticket)

		ada.Refused(protocol.NotOwner, "server.update", onServer(docks))
		ada.Refused(protocol.NotOwner, "server.unregister", onServer(docks))
		mentions(t, home.Refused(protocol.TooLarge, "server.update", fields{"server_id": docks.ID, "data": fields{"k": strings.Repeat("x", 4096)}}), "4096")
		mentions(t, home.Refused(protocol.BadRequest, "server.update", fields{"server_id": docks.ID, "capacity": 0}), "capacity")
		updated := wire.As[protocol.Registered](t, home.Must("server.update", fields{"server_id": docks.ID, "data": fields{"map": "mines", "tick": nil}})).Server
		equal(t, "after an update", []any{updated.Data, updated.PlayerCount}, []any{protocol.Data{"map": "mines"}, 2})
		awaitServers(t, ada, fields{"filters": filter("map", "=", "mines")}, "Home Mines")
		home.Must("server.unregister", onServer(docks))
		awaitServers(t, ada, nil, "Mines")
		equal(t, "the ban", b.Auth.Ban(t.Context(), "test", studio.ID, auth.Ban{}), nil)
		awaitServers(t, ada, fields{"open_seats": 0}, "")
	}, noKeepAlives, withServerKeys(t, "an-older-key-that-is-still-good-for-now\r\n"+serverKey+"\r\n"))
}

func TestOnlyAKeyLetsAServerClaimAnotherAddress(t *testing.T) {
	t.Parallel()
	url := redisrig.Start(t, redisrig.Options{}).URL()
	n := nodes.OnRedis(t, url, noKeepAlives, trustLoopback, withServerKeys(t, serverKey))
	port := gamePort(t)
	address := port.LocalAddr().String()
	// This player seems to connect from elsewhere, so the test's own port is not theirs.
	far := func(session protocol.Session, on *nodes.Node) *wire.Player {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set("X-Forwarded-For", "192.0.2.7")
			on.ServeHTTP(w, r)
		}))
		t.Cleanup(proxy.Close)
		return wire.Connect(t, proxy.URL, session)
	}
	stranger := far(wire.SignIn(t, n.URL, "test", "Far"), n)
	mentions(t, stranger.Refused(protocol.Forbidden, "server.challenge", fields{"address": address}), "192.0.2.7")
	equal(t, "challenges sent", n.Metric("muster_server_challenges_total"), 0)

	// server.register judges an address as server.challenge does, and sends nothing.
	home := wire.Guest(t, n.URL, "Home")
	mentions(t, home.Refused(protocol.Forbidden, "server.register", fields{"address": ":53"}), "1024")
	for _, bad := range []string{"", "127.0.0.1", "game.invalid:7777", "0.0.0.0:7777", "224.0.0.1:7777", ":0", ":70000"} {
		mentions(t, home.Refused(protocol.BadRequest, "server.register", fields{"address": bad}), "address")
	}
	mentions(t, home.Refused(protocol.Forbidden, "server.register", fields{"address": address, "code": "a guess", "capacity": 4}), "code")

	homes := challenged(t, home, port, nil)
	wire.Guest(t, n.URL, "Neighbour").Refused(protocol.Forbidden, "server.register", homes)
	home.Refused(protocol.Forbidden, "server.register", fields{"address": gamePort(t).LocalAddr().String(), "code": homes["code"], "capacity": 4})
	first := registered(t, home, fields{"address": strings.TrimPrefix(address, "127.0.0.1"), "code": homes["code"], "capacity": 4})
	equal(t, "the address", first.Address, address)

	// A later answer at the same address replaces it.
	session := studioServer(t, n).Session
	studio := far(session, n)
	second := registered(t, studio, challenged(t, studio, port, nil))
	equal(t, "the replacement", []any{second.ID, first.Official, second.Official}, []any{first.ID, false, true})
	home.Refused(protocol.NotOwner, "server.update", onServer(first))
	home.Refused(protocol.AlreadyExists, "server.register", homes)

	status, _ := wire.HTTP(t, "POST", n.URL+"/v1/auth/server", "", fields{"game": "test", "key": serverKey + "?"})
	equal(t, "a wrong key", status, 401)
	rekeyed := nodes.OnRedis(t, url, noKeepAlives, trustLoopback, withServerKeys(t, "the-key-that-has-replaced-the-other"))
	studio = far(session, rekeyed)
	equal(t, "a new node's list", serverNames(t, studio, nil), second.Name)
	studio.Refused(protocol.Forbidden, "server.challenge", fields{"address": address})
	studio.Refused(protocol.Forbidden, "server.update", onServer(second))
}

func TestSilentServersDropOffAndReservationsRunOut(t *testing.T) {
	nodes.OnFakeClock(t, func(t *testing.T, n *nodes.Node) {
		host, ada := studioServer(t, n), wire.Guest(t, n.URL, "Ada")
		request := challenged(t, host, gamePort(t), fields{"name": "Silent"})
		silent, alive := registered(t, host, request), listServer(t, host, fields{"name": "Alive", "data": fields{"kept": true}})
		ada.Must("lobby.find_server", in(ada.Lobby("lobby.create", nil), fields{"filters": filter("kept", "=", true)}))
		keepAlive := func(after time.Duration) protocol.Registered {
			pass(after)
			return wire.As[protocol.Registered](t, host.Must("server.update", onServer(alive)))
		}
		equal(t, "the interval", keepAlive(29*time.Second).KeepAliveSeconds, 10)
		equal(t, "after 29 s", len(strings.Fields(serverNames(t, ada, nil))), 2)
		equal(t, "reserved", len(keepAlive(time.Second).Reserved), 1)
		equal(t, "after 30 s", serverNames(t, ada, nil), "Alive")
		equal(t, "the gauge", n.Metric("muster_servers"), 1)
		ada.Refused(protocol.NotFound, "ticket.issue", onServer(silent))
		host.Refused(protocol.NotFound, "server.update", onServer(silent))
		equal(t, "registered again", registered(t, host, request).ID, silent.ID)

		equal(t, "seats after 59 s", keepAlive(29*time.Second).Server.OpenSeats, 3)
		equal(t, "seats after 60 s", keepAlive(time.Second).Server.OpenSeats, 4)
	}, withServerKeys(t, serverKey))
}

func TestOneAddressCannotFillTheListOrFloodAPort(t *testing.T) {
	t.Parallel()
	n := nodes.Alone(t, noKeepAlives, rateLimited)
	host, port := wire.Guest(t, n.URL, "Host"), gamePort(t)
	var last protocol.ListedServer
	for range 32 {
		last = listServer(t, host, nil)
	}
	request := challenged(t, host, port, nil)
	mentions(t, host.Refused(protocol.TooLarge, "server.register", request), "32 listed servers")
	host.Must("server.unregister", onServer(last))
	host.Must("server.register", request)
	for range 120 - 33 {
		challenged(t, host, port, nil)
	}
	wire.Guest(t, n.URL, "Another").Refused(protocol.RateLimited, "server.challenge", fields{"address": request["address"]})
}

func TestALobbyIsSentToTheLeastLoadedFittingServer(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, l := pair(t, a, b, fields{"data": fields{"mode": "duel"}})
		host, eu := wire.Guest(t, b.URL, "Host"), fields{"region": "eu"}
		listServer(t, host, fields{"name": "Busy", "capacity": 10, "data": eu, "player_ids": []string{"1", "2", "3", "4"}})
		listServer(t, host, fields{"name": "Small", "capacity": 1, "data": eu})
		far := listServer(t, host, fields{"name": "Far", "data": fields{"region": "us"}})
		quiet := listServer(t, host, fields{"name": "Quiet", "capacity": 3, "data": eu, "player_ids": []string{"1"}})
		awaitServers(t, ada, nil, "Busy Small Far Quiet")

		inEU := in(l, fields{"filters": filter("region", "=", "eu")})
		bo.Refused(protocol.NotOwner, "lobby.find_server", inEU)
		ada.Refused(protocol.NotFound, "lobby.find_server", in(l, fields{"official": true}))
		cy := wire.Guest(t, a.URL, "Cy")
		early := ticketFor(t, cy, onServer(quiet))
		equal(t, "the server", wire.As[protocol.OneServer](t, ada.Must("lobby.find_server", inEU)).Server.Name, "Quiet")
		for _, p := range []*wire.Player{ada, bo} {
			equal(t, "where to go", wire.Event[protocol.LobbyUpdated](p, "lobby.updated").Server, &protocol.GameServer{ID: quiet.ID, Address: quiet.Address})
		}
		coming := wire.Event[protocol.SeatsReserved](host, "server.reserved")
		equal(t, "who is coming", []any{coming.ServerID, coming.LobbyID, coming.Members, coming.Data}, []any{quiet.ID, l.ID, l.Members, l.Data})

		cy.Refused(protocol.LobbyFull, "ticket.issue", onServer(quiet))
		host.Refused(protocol.LobbyFull, "ticket.redeem", early)
		host.Must("ticket.redeem", ticketFor(t, bo, onServer(quiet)))
		now := wire.As[protocol.Registered](t, host.Must("server.update", onServer(quiet)))
		equal(t, "after Bo came", []any{now.Server.PlayerCount, now.Reserved}, []any{2, []protocol.Reservation{{PlayerID: ada.ID, ExpiresAt: coming.ExpiresAt}}})

		equal(t, "with no filter", wire.As[protocol.OneServer](t, ada.Must("lobby.find_server", in(l))).Server.ID, far.ID)
		host.Must("ticket.redeem", early)
	}, noKeepAlives)
}

func TestLobbiesThatAskAtOnceNeverShareASeat(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		host, players := wire.Guest(t, a.URL, "S"), crowd(t, 24, a, b)
		for range 10 {
			listServer(t, host, fields{"capacity": 2})
		}
		awaitServers(t, players[1], nil, strings.TrimSpace(strings.Repeat("S ", 10)))
		var asking sync.WaitGroup
		sent := make([]string, len(players))
		for i, p := range players {
			l := p.Lobby("lobby.create", nil)
			asking.Go(func() {
				if reply, err := p.Call("lobby.find_server", in(l)); err == nil {
					sent[i] = wire.As[protocol.OneServer](t, reply).Server.ID
				} else {
					sent[i] = err.Error()[:len(protocol.NotFound)]
				}
			})
		}
		asking.Wait()
		counts := map[string]int{}
		for _, id := range sent {
			counts[id]++
		}
		equal(t, "turned away", counts["not_found"], 4)
		equal(t, "lobbies to a server", slices.Sorted(maps.Values(counts)), []int{2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 4})
	}, noKeepAlives)
}
