package coordinator_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/muster-net/muster/coordinator"
	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/nodes"
	"github.com/muster-net/muster/internal/rig/redisrig"
	"github.com/muster-net/muster/internal/rig/wire"
)

func about(p *wire.Player) fields { return fields{"player_id": p.ID} }

func friendList(t *testing.T, p *wire.Player) []protocol.Friend {
	t.Helper()
	return wire.As[protocol.FriendList](t, p.Must("friends.list", nil)).Friends
}

// relations is a player's list in words.
func relations(t *testing.T, p *wire.Player) string {
	t.Helper()
	var all []string
	for _, f := range friendList(t, p) {
		all = append(all, f.Name+" "+f.Relation)
	}
	return strings.Join(all, ", ")
}

// hearsOf reads a player's news of another until it says what is wanted.
func hearsOf(p, other *wire.Player, relation string, presence protocol.Presence) {
	for wire.Event[protocol.FriendUpdate](p, "friends.updated").Friend != (protocol.Friend{ID: other.ID, Name: other.Name, Relation: relation, Presence: presence}) {
	}
}

var online = protocol.Presence{Online: true}

func befriend(a, b *wire.Player) {
	a.Must("friends.add", about(b))
	b.Must("friends.add", about(a))
	hearsOf(a, b, "friend", online)
	hearsOf(b, a, "friend", online)
}

func TestAFriendRequestIsAcceptedDeclinedOrWithdrawn(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, cy := wire.Guest(t, a.URL, "Ada"), wire.Guest(t, b.URL, "Bo"), wire.Guest(t, b.URL, "Cy")
		equal(t, "an empty list", string(ada.Must("friends.list", nil)), `{"friends":[]}`)
		ada.Must("friends.add", about(cy))
		ada.Must("friends.add", fields{"player_id": " " + strings.ToUpper(bo.ID) + "\n"})
		ada.Must("friends.add", about(bo))
		hearsOf(bo, ada, "incoming", protocol.Presence{})
		equal(t, "Ada's list", friendList(t, ada), []protocol.Friend{{ID: bo.ID, Name: "Bo", Relation: "outgoing"}, {ID: cy.ID, Name: "Cy", Relation: "outgoing"}})

		equal(t, "accepting", wire.As[protocol.FriendUpdate](t, bo.Must("friends.add", about(ada))).Friend,
			protocol.Friend{ID: ada.ID, Name: "Ada", Relation: "friend", Presence: online})
		cy.Must("friends.remove", about(ada))
		hearsOf(ada, cy, "none", protocol.Presence{})
		equal(t, "Ada's list", relations(t, ada), "Bo friend")
		ada.Must("friends.remove", about(bo))
		hearsOf(bo, ada, "none", protocol.Presence{})
		equal(t, "Bo's list", relations(t, bo), "")

		var crossing sync.WaitGroup
		crossing.Go(func() { ada.Must("friends.add", about(cy)) })
		crossing.Go(func() { cy.Must("friends.add", about(ada)) })
		crossing.Wait()
		equal(t, "after requests that crossed", relations(t, ada)+", "+relations(t, cy), "Cy friend, Ada friend")

		ada.Refused(protocol.BadRequest, "friends.add", about(ada))
		ada.Refused(protocol.BadRequest, "friends.add", nil)
		ada.Refused(protocol.NotFound, "friends.add", fields{"username": "nobody"})
		ada.Refused(protocol.NotFound, "friends.add", fields{"player_id": wire.SignIn(t, a.URL, "another-game", "Di").Player.ID})
		ada.Refused(protocol.TooLarge, "presence.set", fields{"status": strings.Repeat("x", 257)})
	})
}

func TestFriendsSeeAStatusAndAJoinableLobby(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, asking := wire.Guest(t, a.URL, "Ada"), wire.Guest(t, b.URL, "Bo"), wire.Guest(t, a.URL, "Cy")
		befriend(ada, bo)
		asking.Must("friends.add", about(ada))
		ada.Must("presence.set", fields{"status": "<b>docks</b>"})
		idle := protocol.Presence{Online: true, Status: "<b>docks</b>"}
		hearsOf(bo, ada, "friend", idle)

		l := ada.Lobby("lobby.create", fields{"capacity": 2})
		joinable := idle
		joinable.LobbyID = l.ID
		hearsOf(bo, ada, "friend", joinable)
		equal(t, "Bo's list", friendList(t, bo)[0].Presence, joinable)
		equal(t, "a stranger's list", friendList(t, asking)[0].Presence, protocol.Presence{})
		for _, hiding := range []fields{{"visibility": "invisible"}, {"visibility": "private"}, {"joinable": false}, {"capacity": 1}} {
			ada.Must("lobby.update", in(l, hiding))
			hearsOf(bo, ada, "friend", idle)
			ada.Must("lobby.update", in(l, fields{"visibility": "friends", "joinable": true, "capacity": 2}))
			hearsOf(bo, ada, "friend", joinable)
		}
		joinable.PartyID = ada.Lobby("lobby.create", fields{"kind": "party", "visibility": "friends"}).ID
		hearsOf(bo, ada, "friend", joinable)

		ada.Drop()
		hearsOf(bo, ada, "friend", protocol.Presence{})
		wire.Connect(t, b.URL, ada.Session)
		joinable.Status = ""
		hearsOf(bo, ada, "friend", joinable)
	})
}

func TestAFriendsLobbyIsForAnyMembersFriends(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, cy := wire.Guest(t, a.URL, "Ada"), wire.Guest(t, b.URL, "Bo"), wire.Guest(t, a.URL, "Cy")
		befriend(ada, bo)
		befriend(bo, cy)
		cy.Must("friends.add", about(ada))
		l := ada.Lobby("lobby.create", fields{"visibility": "friends"})
		equal(t, "a search", string(cy.Must("lobby.search", nil)), `{"lobbies":[]}`)
		cy.Refused(protocol.LobbyNotFound, "lobby.get", in(l))
		cy.Refused(protocol.LobbyNotFound, "lobby.join", in(l))
		bo.Must("lobby.join", in(l))
		cy.Must("lobby.join", in(l))
		bo.Refused(protocol.LobbyNotFound, "lobby.join", in(ada.Lobby("lobby.create", fields{"visibility": "private"})))
	})
}

func TestABlockStopsChatInvitationsAndRequests(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, l := pair(t, a, b, fields{"visibility": "invisible"})
		cy := wire.Guest(t, b.URL, "Cy")
		cy.Must("lobby.join", in(l))
		befriend(ada, bo)
		ada.Must("friends.block", about(bo))
		equal(t, "Bo's list", relations(t, bo), "")
		bo.Must("friends.add", about(ada))
		equal(t, "the lists", relations(t, ada)+", "+relations(t, bo), "Bo blocked, Ada outgoing")
		ada.Refused(protocol.Forbidden, "friends.add", about(bo))

		for _, p := range []*wire.Player{bo, ada, cy} {
			p.Must("lobby.chat", in(l, fields{"text": p.Name}))
		}
		for p, want := range map[*wire.Player][]string{ada: {"Ada", "Cy"}, bo: {"Bo", "Cy"}, cy: {"Bo", "Ada", "Cy"}} {
			for _, text := range want {
				equal(t, p.Name+"'s chat", wire.Event[protocol.Chat](p, "lobby.chat").Text, text)
			}
		}

		own := bo.Lobby("lobby.quick_join", fields{"filters": filter("mode", "=", "duel"), "create": fields{}})
		bo.Must("lobby.invite", in(own, about(ada)))
		cy.Must("lobby.invite", in(cy.Lobby("lobby.create", fields{"kind": "party"}), about(ada)))
		equal(t, "the first invitation", wire.Event[protocol.Invited](ada, "lobby.invited").From, cy.ID)
		ada.Refused(protocol.LobbyNotFound, "lobby.join", inviteTo(t, bo, own, nil))
		ada.Refused(protocol.LobbyNotFound, "lobby.quick_join", fields{"filters": filter("mode", "=", "duel")})

		ada.Must("friends.unblock", about(bo))
		equal(t, "a quick join", ada.Lobby("lobby.quick_join", fields{"filters": filter("mode", "=", "duel")}).ID, own.ID)
	})
}

func inviteTo(t *testing.T, p *wire.Player, l protocol.Lobby, more fields) fields {
	t.Helper()
	return fields{"invitation": wire.As[protocol.Invitation](t, p.Must("invitation.create", in(l, more))).Invitation}
}

func TestAnInvitationTokenOpensALobbyUntilItIsRevoked(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, l := pair(t, a, b, fields{"visibility": "private"})
		ada.Must("lobby.update", in(l, fields{"password": "hush"}))
		cy, di := wire.Guest(t, a.URL, "Cy"), wire.Guest(t, b.URL, "Di")
		cy.Refused(protocol.NotMember, "invitation.create", in(l))
		bo.Refused(protocol.BadRequest, "invitation.create", in(l, fields{"seconds": 86401}))
		first, second, third := inviteTo(t, bo, l, nil), inviteTo(t, bo, l, nil), inviteTo(t, bo, l, nil)
		token := first["invitation"].(string)
		equal(t, "its length", len(token), 44)
		equal(t, "the lobby", cy.Lobby("lobby.join", fields{"invitation": " " + strings.ToUpper(token) + "\r\n"}).ID, l.ID)
		di.Refused(protocol.LobbyNotFound, "lobby.join", fields{"invitation": token[:43]})

		cy.Refused(protocol.NotOwner, "invitation.revoke", first)
		bo.Must("invitation.revoke", first)
		ada.Must("invitation.revoke", second)
		di.Refused(protocol.LobbyNotFound, "lobby.join", first)
		di.Refused(protocol.LobbyNotFound, "lobby.join", second)
		ada.Must("lobby.kick", in(l, about(cy), fields{"ban": true}))
		cy.Refused(protocol.Banned, "lobby.join", third)
		ada.Must("lobby.kick", in(l, about(bo)))
		bo.Refused(protocol.LobbyNotFound, "lobby.join", third)
	})
}

func TestInvitationsAndRequestsAreBounded(t *testing.T) {
	nodes.OnFakeClock(t, func(t *testing.T, n *nodes.Node) {
		ada, bo := wire.Guest(t, n.URL, "Ada"), wire.Guest(t, n.URL, "Bo")
		l := ada.Lobby("lobby.create", nil)
		brief, oldest := inviteTo(t, ada, l, fields{"seconds": 5}), inviteTo(t, ada, l, nil)
		pass(5 * time.Second)
		bo.Refused(protocol.LobbyNotFound, "lobby.join", brief)
		for range 15 {
			inviteTo(t, ada, l, nil)
		}
		bo.Must("lobby.join", oldest)
		inviteTo(t, ada, l, nil)
		bo.Refused(protocol.LobbyNotFound, "lobby.join", oldest)

		fans := crowd(t, 101, n)
		for i, fan := range fans {
			fan.Must("friends.add", about(ada))
			if i < 100 {
				bo.Must("friends.add", about(fan))
			}
		}
		mentions(t, bo.Refused(protocol.TooLarge, "friends.add", about(fans[100])), "100 unanswered")
		list := friendList(t, ada)
		if len(list) != 100 || slices.ContainsFunc(list, func(f protocol.Friend) bool { return f.ID == fans[0].ID }) {
			t.Errorf("Ada has %d requests; want the latest 100", len(list))
		}
		ada.Must("friends.add", about(fans[0]))
		hearsOf(fans[0], ada, "friend", protocol.Presence{Online: true, LobbyID: l.ID})
	})
}

func TestAnExpiredGuestLeavesTheirFriendsLists(t *testing.T) {
	nodes.OnFakeClock(t, func(t *testing.T, n *nodes.Node) {
		ada, bo := wire.Guest(t, n.URL, "Ada"), wire.Guest(t, n.URL, "Bo")
		befriend(ada, bo)
		bo.Drop()
		circles := func() (count int) {
			_ = n.Store.Scan(t.Context(), "test", "circle", func(store.Record) error { count++; return nil })
			return count
		}
		pass(time.Minute)
		equal(t, "Ada's list", relations(t, ada), "")
		n.ForgetExpired(t, "test", time.Now())
		n.ForgetExpired(t, "test", time.Now().Add(29*24*time.Hour))
		equal(t, "lists while the accounts may yet come back", circles(), 2)
		n.ForgetExpired(t, "test", time.Now().Add(31*24*time.Hour))
		equal(t, "lists after", circles(), 0)
	}, func(_ *coordinator.Config, cfg *auth.Config) { cfg.TokenTTL, cfg.GuestTTL = time.Minute, time.Minute })
}

func TestFriendsOutliveANodeAndLostNews(t *testing.T) {
	t.Parallel()
	redis := redisrig.Start(t, redisrig.Options{})
	a, b := nodes.OnRedis(t, redis.URL()), nodes.OnRedis(t, redis.URL())
	ada, bo := wire.Guest(t, a.URL, "Ada"), wire.Guest(t, b.URL, "Bo")
	befriend(ada, bo)
	redis.Do("CLIENT", "KILL", "TYPE", "pubsub")
	wire.Event[protocol.Event](ada, "friends.stale")
	b.Stop()
	rig.Eventually(t, "Bo is offline", func() bool { return !friendList(t, ada)[0].Online })
	hearsOf(ada, bo, "friend", protocol.Presence{})
}
