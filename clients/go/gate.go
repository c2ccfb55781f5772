package muster

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/token"
)

// gatePoll is how often a gate looks again at what it waits for.
const gatePoll = 50 * time.Millisecond

// Venue is what a Gate guards: a *Lobby that the player owns, or a *Server.
type Venue interface {
	ID() string
	Done() <-chan struct{}
	host() *Client
	// expects refuses a good ticket's holder. early says that news on its way may change that.
	expects(token.Ticket) (early bool, err error)
	// seat and unseat follow the players whom the gate has let in.
	seat(playerID string) error
	unseat(playerID string)
	// keeps refuses a player who was let in and has lost their place since.
	keeps(playerID string) error
}

// GateOptions say how a Gate reaches the game. Admit and Refuse run on the game loop.
type GateOptions[Peer comparable] struct {
	// Admit is the first that the game need know of a peer.
	Admit func(Peer, Player)
	// Refuse says to disconnect a peer: a newcomer whose ticket is no good or whose
	// time is up, or a player who has left the lobby or come in again as another peer.
	Refuse func(Peer, error)
	// Room is how many newcomers can wait: 64. Patience is how long each can: 10 s.
	Room     int
	Patience time.Duration
	// Redeem has the coordinator confirm each ticket, so nobody gets in while it is away.
	Redeem bool
}

// Gate keeps newcomers from the game until they show a good ticket. Peer is
// whatever the transport knows a connection by, such as an address.
type Gate[Peer comparable] struct {
	options  GateOptions[Peer]
	venue    Venue
	verifier *verifier
	life     context.Context
	end      context.CancelFunc

	mu sync.Mutex // guards the maps; taken before Client.mu
	// waiting holds a newcomer until the game has its verdict, so Room bounds verdicts too.
	waiting  map[Peer]*newcomer
	admitted map[Peer]*newcomer
	// spent is the expiry of each ticket that has been shown, by its id. Only the
	// coordinator can make one, at a limited rate.
	spent map[string]time.Time
}

type newcomer struct {
	ticket chan string
	leave  context.CancelFunc
	player Player
	// expelled says that the game is about to be told to drop this player.
	expelled bool
}

var errNoTicket = protocol.Errorf(protocol.TicketInvalid, "no ticket came in time")

// NewGate fetches the keys and the time. The gate lasts until Close, or the venue's end.
func NewGate[Peer comparable](ctx context.Context, venue Venue, options GateOptions[Peer]) (*Gate[Peer], error) {
	if options.Admit == nil || options.Refuse == nil {
		return nil, protocol.Errorf(protocol.BadRequest, "a gate needs both Admit and Refuse")
	}
	options.Room, options.Patience = cmp.Or(options.Room, 64), cmp.Or(options.Patience, 10*time.Second)
	g := &Gate[Peer]{
		options: options, venue: venue, verifier: &verifier{client: venue.host(), wanted: make(chan struct{}, 1)},
		waiting: map[Peer]*newcomer{}, admitted: map[Peer]*newcomer{}, spent: map[string]time.Time{},
	}
	if err := g.verifier.fetch(ctx); err != nil {
		return nil, err
	}
	g.life, g.end = context.WithCancel(venue.host().life)
	go g.verifier.keepFresh(g.life)
	go g.patrol()
	return g, nil
}

// Close lets nobody else in.
func (g *Gate[Peer]) Close() { g.end() }

// Arrive starts a peer's time in the waiting room, unless the gate knows them. It
// reports false if there is no room: disconnect them.
func (g *Gate[Peer]) Arrive(peer Peer) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.arrive(peer) != nil
}

func (g *Gate[Peer]) arrive(peer Peer) *newcomer {
	if known := cmp.Or(g.waiting[peer], g.admitted[peer]); known != nil || len(g.waiting) >= g.options.Room || g.life.Err() != nil {
		return known
	}
	ctx, leave := context.WithTimeout(g.life, g.options.Patience)
	n := &newcomer{ticket: make(chan string, 1), leave: leave}
	g.waiting[peer] = n
	go func() {
		defer leave()
		player, err := g.check(ctx, n)
		g.onLoop(func() { g.decide(peer, n, player, err) })
	}()
	return n
}

// Present is Arrive with the peer's ticket. Only their first counts, so a
// transport may repeat it.
func (g *Gate[Peer]) Present(peer Peer, ticket string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := g.arrive(peer)
	if n != nil && len(n.ticket) == 0 {
		n.ticket <- ticket[:min(len(ticket), token.MaxLength+1)]
	}
	return n != nil
}

// Player says who a peer is, once Admit has. Drop what any other peer sends.
func (g *Gate[Peer]) Player(peer Peer) (Player, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if n := g.admitted[peer]; n != nil {
		return n.player, true
	}
	return Player{}, false
}

// Leave says that a peer has gone. The game hears nothing of one who was still waiting.
func (g *Gate[Peer]) Leave(peer Peer) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if n := g.waiting[peer]; n != nil {
		n.leave()
	} else if n := g.admitted[peer]; n != nil {
		g.venue.unseat(n.player.ID)
	}
	delete(g.waiting, peer)
	delete(g.admitted, peer)
}

func (g *Gate[Peer]) check(ctx context.Context, n *newcomer) (Player, error) {
	var raw string
	select {
	case raw = <-n.ticket:
	case <-ctx.Done():
		return Player{}, errNoTicket
	}
	ticket, err := g.verifier.verify(ctx, raw)
	if err != nil {
		return Player{}, err
	}
	if ticket.Audience != g.venue.ID() {
		return Player{}, protocol.Errorf(protocol.TicketInvalid, "ticket is for another lobby or server")
	}
	g.mu.Lock()
	_, used := g.spent[ticket.ID]
	g.spent[ticket.ID] = ticket.ExpiresAt()
	g.mu.Unlock()
	if used {
		return Player{}, protocol.Errorf(protocol.TicketUsed, "ticket has been used; get another")
	}
	early, err := g.venue.expects(ticket)
	for early && sleep(ctx, gatePoll) {
		early, err = g.venue.expects(ticket)
	}
	if err == nil && g.options.Redeem {
		if _, err = g.venue.host().Redeem(ctx, raw); err != nil && ctx.Err() != nil {
			err = protocol.Errorf(protocol.Unavailable, "the coordinator did not confirm the ticket in time")
		}
	}
	return ticket.Player, err
}

func (g *Gate[Peer]) onLoop(run func()) {
	c := g.venue.host()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() == nil {
		c.queue.push(task{run: run})
	}
}

// decide gives the game its verdict, unless the newcomer has left meanwhile.
func (g *Gate[Peer]) decide(peer Peer, n *newcomer, player Player, err error) {
	g.mu.Lock()
	if g.waiting[peer] != n {
		g.mu.Unlock()
		return
	}
	delete(g.waiting, peer)
	if err == nil && g.life.Err() != nil {
		err = protocol.Errorf(protocol.Unavailable, "the gate has closed")
	}
	if err == nil {
		err = g.venue.seat(player.ID)
	}
	var replaced []Peer
	if err == nil {
		for other, earlier := range g.admitted {
			if earlier.player.ID == player.ID {
				delete(g.admitted, other)
				replaced = append(replaced, other)
			}
		}
		n.player, g.admitted[peer] = player, n
	}
	g.mu.Unlock()
	for _, other := range replaced {
		g.options.Refuse(other, protocol.Errorf(protocol.Unauthorized, "this player has connected again elsewhere"))
	}
	if err != nil {
		g.options.Refuse(peer, err)
	} else {
		g.options.Admit(peer, player)
	}
}

// patrol forgets expired tickets, and expels those who have lost their place.
func (g *Gate[Peer]) patrol() {
	defer g.end()
	for sleep(g.life, 5*gatePoll) {
		select {
		case <-g.venue.Done():
			return
		default:
		}
		// The margin allows for the estimate of the time to step back.
		past := g.verifier.now().Add(-token.TicketLife)
		g.mu.Lock()
		maps.DeleteFunc(g.spent, func(_ string, expires time.Time) bool { return expires.Before(past) })
		for peer, n := range g.admitted {
			if err := g.venue.keeps(n.player.ID); err != nil && !n.expelled {
				n.expelled = true
				g.onLoop(func() { g.expel(peer, n, err) })
			}
		}
		g.mu.Unlock()
	}
}

func (g *Gate[Peer]) expel(peer Peer, n *newcomer, why error) {
	g.mu.Lock()
	still := g.admitted[peer] == n
	if still {
		delete(g.admitted, peer)
	}
	g.mu.Unlock()
	if still {
		g.options.Refuse(peer, why)
	}
}

func (l *Lobby) host() *Client { return l.client }

func (l *Lobby) expects(ticket token.Ticket) (early bool, err error) {
	switch state := l.State(); {
	case ticket.Term < state.OwnerTerm || ticket.Term > state.Term:
		return ticket.Term > state.Term, protocol.Errorf(protocol.StaleTerm, "ticket is for term %d and the lobby is at %d; get another", ticket.Term, state.Term)
	case state.OwnerID != l.me.ID:
		return false, protocol.Errorf(protocol.NotOwner, "this player does not host the lobby; connect to its owner")
	}
	err = l.keeps(ticket.Player.ID)
	return err != nil, err
}

func (l *Lobby) seat(playerID string) error { return l.keeps(playerID) }
func (l *Lobby) unseat(string)              {}

func (l *Lobby) keeps(playerID string) error {
	if _, member := l.Member(playerID); !member {
		return protocol.Errorf(protocol.NotMember, "the player is not in the lobby")
	}
	return nil
}
