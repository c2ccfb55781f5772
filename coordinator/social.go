package coordinator

import (
	"slices"
	"sync"
	"time"

	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
	"github.com/muster-net/muster/metrics"
)

// social keeps friends, blocks, presence and invitations. This file has their
// records, and what lobbies and matchmaking need to know of them.
type social struct {
	*Server
	counts *metrics.Social

	movedMu sync.Mutex
	// moved is the players, by game, whose presence may have changed. It is emptied
	// ten times a second, so the players on all nodes bound it.
	moved map[string]map[string]bool
}

func (s *Server) serveSocial() {
	s.social = &social{Server: s, counts: metrics.NewSocial(s.cfg.Metrics)}
	s.social.serveFriends()
	s.social.servePresence()
	s.social.serveInvitations()
}

// loadOrZero reads a record into a T of the caller's own, which is empty if it is absent.
func loadOrZero[T any](tx *hub.Tx, key store.Key) *T {
	if value := hub.Load[T](tx, key); value != nil {
		return value
	}
	return new(T)
}

// circle is a player's friends and requests, as ids from the oldest.
type circle struct {
	Format   store.FormatOne `json:"format"`
	Friends  []string        `json:"friends,omitempty"`
	Incoming []string        `json:"incoming,omitempty"`
	Outgoing []string        `json:"outgoing,omitempty"`
	// Missing is when the player was first found to have no account.
	Missing time.Time `json:"missing,omitzero"`
}

// blocks is a record of its own, which most players lack, because every line of
// chat reads each member's.
type blocks struct {
	Format  store.FormatOne `json:"format"`
	Players []string        `json:"players"`
}

func circleKey(player string) store.Key { return store.Key{Kind: "circle", ID: player} }
func blocksKey(player string) store.Key { return store.Key{Kind: "blocks", ID: player} }

func keysOf(key func(string) store.Key, players []string) []store.Key {
	keys := make([]store.Key, len(players))
	for i, player := range players {
		keys[i] = key(player)
	}
	return keys
}

// befriended reports whether state, which may be nil, is a friends lobby that holds a friend of the player.
func (*social) befriended(tx *hub.Tx, player string, state *lobby.State) bool {
	return state != nil && state.Visibility == lobby.Friends &&
		slices.ContainsFunc(loadOrZero[circle](tx, circleKey(player)).Friends, func(id string) bool { return state.Member(id) != nil })
}

// blockedBy lists those whom a player has blocked.
func (*social) blockedBy(tx *hub.Tx, player string) []string {
	if b := hub.Load[blocks](tx, blocksKey(player)); b != nil {
		return b.Players
	}
	return nil
}

// blocked reports whether either player has blocked the other.
func (s *social) blocked(tx *hub.Tx, a, b string) bool {
	tx.Prefetch(blocksKey(a), blocksKey(b))
	return slices.Contains(s.blockedBy(tx, a), b) || slices.Contains(s.blockedBy(tx, b), a)
}

// deafTo lists the members of state, which may be nil, who have blocked the
// player or been blocked by them.
func (s *social) deafTo(tx *hub.Tx, player string, state *lobby.State) (deaf []string) {
	if state == nil {
		return nil
	}
	members := hub.MemberIDs(state)
	tx.Prefetch(keysOf(blocksKey, append(members, player))...)
	mine := s.blockedBy(tx, player)
	for _, member := range members {
		if slices.Contains(mine, member) || slices.Contains(s.blockedBy(tx, member), player) {
			deaf = append(deaf, member)
		}
	}
	return deaf
}

func except(ids []string, id string) []string {
	return slices.DeleteFunc(ids, func(other string) bool { return other == id })
}
