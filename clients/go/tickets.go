package muster

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/token"
)

func (c *Client) ticket(ctx context.Context, request protocol.IssueTicket) (string, error) {
	var reply protocol.JoinTicket
	err := c.ask(ctx, "ticket.issue", request, &reply)
	return reply.Ticket, err
}

// Ticket proves to the lobby's host, once and within 30 s, who the player is.
// Links need none: it is for a transport of the game's own.
func (l *Lobby) Ticket(ctx context.Context) (string, error) {
	return l.client.ticket(ctx, protocol.IssueTicket{LobbyID: l.id})
}

// ServerTicket is Lobby.Ticket for a listed server.
func (c *Client) ServerTicket(ctx context.Context, serverID string) (string, error) {
	return c.ticket(ctx, protocol.IssueTicket{ServerID: serverID})
}

// Redeem spends a ticket for a lobby that the player owns, or a server that they
// listed. A Gate does more.
func (c *Client) Redeem(ctx context.Context, ticket string) (redeemed protocol.Redeemed, err error) {
	err = c.change(ctx, "ticket.redeem", protocol.RedeemTicket{Ticket: ticket}, &redeemed)
	return redeemed, err
}

// A verifier fetches again this often, and no sooner than keysPause when asked to.
const (
	keysLife  = time.Minute
	keysPause = time.Second
)

// verifier checks tickets by the coordinator's keys and clock. It never reads this
// machine's date, which may be wrong.
type verifier struct {
	client *Client
	known  atomic.Pointer[knowledge]
	// wanted wakes keepFresh.
	wanted chan struct{}
}

// knowledge is the keys, and the coordinator's time when this machine's monotonic clock read at.
type knowledge struct {
	keys     token.Keys
	time, at time.Time
}

func (v *verifier) fetch(ctx context.Context) error {
	var k knowledge
	var pong protocol.Pong
	if err := v.client.exchange(ctx, http.MethodGet, "/.well-known/jwks.json", "", nil, &k.keys); err != nil {
		return err
	}
	if err := v.client.ask(ctx, "ping", nil, &pong); err != nil {
		return err
	}
	k.time, k.at = pong.Time, time.Now()
	v.known.Store(&k)
	return nil
}

// keepFresh keeps what it has while the coordinator is away.
func (v *verifier) keepFresh(life context.Context) {
	for {
		select {
		case <-v.wanted:
		case <-time.After(keysLife):
		case <-life.Done():
			return
		}
		_ = v.fetch(life)
		sleep(life, keysPause)
	}
}

func (v *verifier) now() time.Time {
	k := v.known.Load()
	return k.time.Add(time.Since(k.at))
}

// verify waits for fresh keys before it refuses a ticket whose key it lacks.
func (v *verifier) verify(ctx context.Context, raw string) (token.Ticket, error) {
	for began := time.Now(); ; {
		k := v.known.Load()
		ticket, err := k.keys.VerifyTicket(raw, v.now())
		if !errors.Is(err, token.ErrUnknownKey) || k.at.After(began.Add(keysPause)) {
			return ticket, err
		}
		if wake(v.wanted); !sleep(ctx, gatePoll) {
			return ticket, err
		}
	}
}
