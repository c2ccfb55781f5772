package coordinator_test

import (
	"encoding/base64"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/token"
	"github.com/muster-net/muster/internal/rig/nodes"
	"github.com/muster-net/muster/internal/rig/wire"
)

// ticketFor gives the fields of a ticket.redeem.
func ticketFor(t *testing.T, p *wire.Player, venue fields) fields {
	t.Helper()
	return fields{"ticket": wire.As[protocol.JoinTicket](t, p.Must("ticket.issue", venue)).Ticket}
}

func TestATicketWorksOnceForItsLobbysOwner(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, l := pair(t, a, b, nil)
		ticket := ticketFor(t, bo, in(l))
		raw := ticket["ticket"].(string)
		payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(raw, ".")[1])
		claims := wire.As[fields](t, payload)
		equal(t, "claims", claims, fields{
			"iss": "muster", "game": "test", "sub": bo.ID, "name": "Bo", "aud": l.ID, "term": 1.0,
			"jti": claims["jti"], "iat": claims["iat"], "exp": claims["iat"].(float64) + 30,
		})
		_, jwks := wire.HTTP(t, "GET", b.URL+"/.well-known/jwks.json", "", nil)
		if _, err := wire.As[token.Keys](t, jwks).VerifyTicket(raw, time.Now()); err != nil {
			t.Errorf("offline: %v", err)
		}

		stranger, foreigner := wire.Guest(t, a.URL, "Cy"), wire.Connect(t, a.URL, wire.SignIn(t, a.URL, "another-game", "Di"))
		stranger.Refused(protocol.NotMember, "ticket.issue", in(l))
		stranger.Must("lobby.create", nil)
		stranger.Refused(protocol.TicketInvalid, "ticket.redeem", ticket)
		foreigner.Refused(protocol.TicketInvalid, "ticket.redeem", ticket)
		bo.Refused(protocol.NotOwner, "ticket.redeem", ticket)
		ada.Refused(protocol.TicketInvalid, "ticket.redeem", fields{"ticket": bo.Session.Token})
		wire.Dial(t, a.URL).Refused(protocol.Unauthorized, "hello", fields{"token": raw})
		bo.Refused(protocol.BadRequest, "ticket.issue", nil)

		retried := fields{"ticket": raw, "idempotency_key": "k"}
		for range 2 {
			equal(t, "the reply", wire.As[protocol.Redeemed](t, ada.Must("ticket.redeem", retried)), protocol.Redeemed{Player: bo.Player, LobbyID: l.ID})
		}
		ada = wire.Connect(t, b.URL, ada.Session)
		ada.Refused(protocol.TicketUsed, "ticket.redeem", ticket)

		var redeemed atomic.Int32
		var racing sync.WaitGroup
		ticket = ticketFor(t, bo, in(l))
		for range 8 {
			racing.Go(func() {
				if _, err := ada.Call("ticket.redeem", ticket); err == nil {
					redeemed.Add(1)
				}
			})
		}
		racing.Wait()
		equal(t, "successes", redeemed.Load(), 1)

		ticket = ticketFor(t, bo, in(l))
		ada.Must("lobby.transfer", in(l, about(bo)))
		bo.Must("lobby.transfer", in(l, about(ada)))
		ada.Refused(protocol.StaleTerm, "ticket.redeem", ticket)

		bo.Must("lobby.get", in(l))
		for wire.Event[protocol.OwnerChanged](bo, "lobby.owner_changed").Term != 3 {
		}
		ticket = ticketFor(t, bo, in(l))
		bo.Must("lobby.leave", in(l))
		ada.Refused(protocol.NotMember, "ticket.redeem", ticket)
		equal(t, "the ban", a.Auth.Ban(t.Context(), "test", bo.ID, auth.Ban{}), nil)
		ada.Refused(protocol.Banned, "ticket.redeem", ticket)
	})
}

func TestATicketExpiresAndOutlivesARotation(t *testing.T) {
	nodes.OnFakeClock(t, func(t *testing.T, n *nodes.Node) {
		ada, bo, l := pair(t, n, n, nil)
		first, second := ticketFor(t, bo, in(l)), ticketFor(t, bo, in(l))
		future, err := n.Auth.SignTicket(t.Context(), token.Ticket{ID: "f", Game: "test", Player: bo.Player, Audience: l.ID, Term: 1, IssuedAt: time.Now().Add(time.Minute)})
		equal(t, "signing", err, nil)
		mentions(t, ada.Refused(protocol.TicketInvalid, "ticket.redeem", fields{"ticket": future}), "future")
		equal(t, "rotating", n.Auth.RotateKeys(t.Context(), false), nil)
		pass(29 * time.Second)
		ada.Must("ticket.redeem", first)
		pass(time.Second)
		ada.Refused(protocol.TicketExpired, "ticket.redeem", second)
		for range 58 {
			bo.Must("ticket.issue", in(l))
		}
		bo.Refused(protocol.RateLimited, "ticket.issue", in(l))
		equal(t, "issued, redeemed and refused",
			[]float64{n.Metric("muster_tickets_total", "issued"), n.Metric("muster_tickets_total", "redeemed"), n.Metric("muster_tickets_total", "refused")}, []float64{60, 1, 2})
	}, rateLimited)
}
