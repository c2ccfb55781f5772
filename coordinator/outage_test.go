package coordinator_test

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster-net/muster/coordinator"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/nodes"
	"github.com/muster-net/muster/internal/rig/redisrig"
	"github.com/muster-net/muster/internal/rig/wire"
)

// recovered waits, asking nothing, for the snapshot that follows a store's return.
func recovered(t *testing.T, p *wire.Player, before protocol.Lobby) protocol.Lobby {
	t.Helper()
	for {
		if l := wire.Event[protocol.Snapshot](p, "lobby.snapshot").Lobby; l.Term > before.Term {
			return l
		}
	}
}

// insist repeats a request for as long as the store is away.
func insist(t *testing.T, p *wire.Player, op string, request fields) {
	t.Helper()
	rig.Eventually(t, p.Name+"'s "+op, func() bool {
		_, err := p.Call(op, request)
		if refusal, _ := err.(*protocol.Error); err != nil && (refusal == nil || refusal.Code != protocol.Unavailable) { //nolint:errorlint // Call does not wrap
			t.Fatal(err)
		}
		return err == nil
	})
}

func TestAnEndedConnectionGivesUpItsPlaceWithoutTheStore(t *testing.T) {
	t.Parallel()
	redis := redisrig.Start(t, redisrig.Options{})
	n := nodes.OnRedis(t, redis.URL(), budgets(coordinator.Budgets{Connections: 1}))
	ada := wire.Guest(t, n.URL, "Ada")
	redis.Kill()
	ada.Drop()
	rig.Eventually(t, "a newcomer's token is looked at", func() bool {
		bo := wire.Dial(t, n.URL)
		defer bo.Drop()
		_, err := bo.Call("hello", fields{"token": "none"})
		return errors.Is(err, protocol.Unauthorized)
	})
}

func TestGamesCarryOnWhileRedisIsAway(t *testing.T) {
	t.Parallel()
	for name, away := range map[string]struct{ leave, back func(*redisrig.Server) }{
		"killed": {(*redisrig.Server).Kill, (*redisrig.Server).Restart},
		"frozen": {(*redisrig.Server).Pause, (*redisrig.Server).Resume},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			redis := redisrig.Start(t, redisrig.Options{Durable: true, Timeout: 5 * time.Second})
			n := nodes.OnRedis(t, redis.URL())
			ada, bo, l := pair(t, n, n, nil)
			cy := wire.Guest(t, n.URL, "Cy")
			cy.Must("lobby.join", in(l))
			away.leave(redis)

			update := in(l, fields{"data": fields{"map": "mines"}, "idempotency_key": "once"})
			ada.Refused(protocol.Unavailable, "lobby.update", update)
			status, _ := wire.HTTP(t, "GET", n.URL+"/readyz", "", nil)
			equal(t, "readiness", status, http.StatusServiceUnavailable)
			cy.Drop()
			bo.Send(1, []byte("fire"))
			_, payload := ada.Receive()
			equal(t, "game data", string(payload), "fire")
			bo.Must("signal", in(l, fields{"to": ada.ID, "candidate": fields{"candidate": ""}}))
			bo.Must("ice.servers", in(l))
			equal(t, "search", found(t, bo, nil), []string{l.ID})
			equal(t, "the lobby as last known", bo.Lobby("lobby.get", in(l)).MemberCount, 3)

			away.back(redis)
			insist(t, ada, "lobby.update", update)
			rig.Eventually(t, "Cy's drop is recorded", func() bool {
				now := bo.Lobby("lobby.get", in(l))
				return slices.Equal(statuses(now), []string{"Ada here", "Bo here", "Cy away"}) && now.Data.String("map") == "mines"
			})
		})
	}
}

// converges checks that a lobby made before a loss of writes is whole after it.
func converges(t *testing.T, a, b *nodes.Node, ada, bo *wire.Player, before protocol.Lobby) {
	t.Helper()
	for _, p := range []*wire.Player{ada, bo} {
		after := recovered(t, p, before)
		equal(t, p.Name+"'s view", []any{after.OwnerID, after.OwnerTerm, after.Data, after.Members, after.Code},
			[]any{before.OwnerID, before.OwnerTerm, before.Data, before.Members, before.Code})
	}
	insist(t, ada, "lobby.chat", in(before, fields{"text": "all here?", "idempotency_key": "once"}))
	equal(t, "chat", wire.Event[protocol.Chat](bo, "lobby.chat").Text, "all here?")

	// Tokens from before still work, on either node.
	back := wire.Connect(t, a.URL, bo.Session).Welcome.Lobbies[0]
	equal(t, "the old connection", bo.CloseCode(), protocol.CloseReplaced)
	equal(t, "Bo's seat", back.Members, before.Members)

	var session protocol.Session
	rig.Eventually(t, "a sign-in", func() bool {
		status, body := wire.HTTP(t, "POST", b.URL+"/v1/auth/guest", "", fields{"game": "test", "name": "Cy"})
		session = wire.As[protocol.Session](t, body)
		return status == http.StatusOK
	})
	cy := wire.Connect(t, b.URL, session)
	rig.Eventually(t, "the lobby is listed", func() bool { return cmp.Equal(found(t, cy, nil), []string{before.ID}) })
	if slot := cy.Lobby("lobby.join", fields{"code": before.Code}).Members[2].Slot; slot < 100 {
		t.Errorf("slot %d may have been given out in the writes that were lost", slot)
	}
}

func TestClientsConvergeWhenRedisComesBackEmpty(t *testing.T) {
	t.Parallel()
	redis := redisrig.Start(t, redisrig.Options{})
	a, b := nodes.OnRedis(t, redis.URL()), nodes.OnRedis(t, redis.URL())
	ada, bo, l := pair(t, a, b, fields{"data": fields{"map": "docks"}})
	redis.RestartEmpty()
	converges(t, a, b, ada, bo, l)
}

func TestClientsConvergeAfterAFailoverThatLosesWrites(t *testing.T) {
	t.Parallel()
	group := redisrig.StartSentinel(t, redisrig.Options{})
	a, b := nodes.OnRedis(t, group.URL()), nodes.OnRedis(t, group.URL())
	ada, bo, l := pair(t, a, b, nil)
	dee, eve := wire.Guest(t, b.URL, "Dee"), wire.Guest(t, a.URL, "Eve")
	dee.Must("lobby.create", nil)
	abandoned := eve.Lobby("lobby.create", fields{"grace_seconds": 1})

	group.CutReplication()
	ada.Must("lobby.update", in(l, fields{"data": fields{"map": "mines"}}))
	ada.Must("lobby.transfer", in(l, fields{"player_id": bo.ID}))
	wire.Event[protocol.OwnerChanged](bo, "lobby.owner_changed")
	moved := dee.Lobby("lobby.create", fields{"visibility": "private"})
	eve.Must("lobby.leave", in(abandoned))
	eve.Drop()
	l = ada.Lobby("lobby.get", in(l))
	group.Failover()

	// The new master still has the two lobbies that Dee and Eve left.
	converges(t, a, b, ada, bo, l)
	equal(t, "the lobby that Dee is shown", recovered(t, dee, moved).ID, moved.ID)
	seats := wire.Connect(t, a.URL, dee.Session).Welcome.Lobbies
	equal(t, "Dee's seats", []any{len(seats), seats[0].ID}, []any{1, moved.ID})
}

func TestLobbiesWorkOnACluster(t *testing.T) {
	t.Parallel()
	cluster := redisrig.StartCluster(t, redisrig.Options{Password: "only for this test"})
	a, b := nodes.OnRedis(t, cluster.URL()), nodes.OnRedis(t, cluster.URL())
	for _, game := range []string{"one", "two", "three"} {
		ada := wire.Connect(t, a.URL, wire.SignIn(t, a.URL, game, "Ada"))
		bo := wire.Connect(t, b.URL, wire.SignIn(t, a.URL, game, "Bo"))
		l := bo.Lobby("lobby.join", fields{"code": ada.Lobby("lobby.create", nil).Code})
		bo.Must("lobby.chat", in(l, fields{"text": game}))
		equal(t, "chat", wire.Event[protocol.Chat](ada, "lobby.chat").Text, game)
		ada.Send(2, []byte(game))
		_, payload := bo.Receive()
		equal(t, "game data", string(payload), game)
	}
}
