package hub

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
)

// The kinds of record that the hub keeps.
const (
	kindLobby  = "lobby"
	kindCode   = "code"
	kindPlayer = "player"
	kindEscrow = "escrow"
	kindIdem   = "idem"
	kindNode   = "node"
)

const (
	// format is the version of lobby and player records.
	format = 1
	// closedKept is how long a shared store remembers that a lobby closed, so
	// that a node which missed it does not put the lobby back after a failover.
	closedKept = 10 * time.Minute
	// offlineKept is how long an absent player's record points at their seats.
	offlineKept = 24 * time.Hour
)

func lobbyKey(id string) store.Key  { return store.Key{Kind: kindLobby, ID: id} }
func playerKey(id string) store.Key { return store.Key{Kind: kindPlayer, ID: id} }

// CodeKey names the record that holds the id of the lobby with this join code.
func CodeKey(code string) store.Key { return store.Key{Kind: kindCode, ID: code} }

// EscrowKey names a lobby's blob. The hub deletes it when the lobby closes.
func EscrowKey(lobbyID, name string) store.Key {
	return store.Key{Kind: kindEscrow, ID: lobbyID + "/" + name}
}

// Player is where a player is connected and seated. A lobby named here may have
// lost them since: the lobby's own state has the last word.
type Player struct {
	lobby.Player
	// Build is the first of the builds that theirs is compatible with.
	Build string `json:"build,omitempty"`
	// Since is when their connection opened.
	Since      time.Time `json:"since"`
	GameLobby  string    `json:"game_lobby,omitempty"`
	PartyLobby string    `json:"party_lobby,omitempty"`
}

// Online reports whether the player is connected to some node.
func (p *Player) Online() bool { return p != nil && p.Session.Conn != 0 }

func (p *Player) seatIn(kind string) *string {
	if kind == lobby.Party {
		return &p.PartyLobby
	}
	return &p.GameLobby
}

// stored is a value that a store encodes only if it has to.
type stored[T any] struct {
	Format int `json:"format"`
	Value  *T  `json:"value"`
}

func hold[T any](value *T) store.Value { return stored[T]{Format: format, Value: value} }

func (s stored[T]) MarshalBinary() ([]byte, error) { return json.Marshal(s) }

// open returns what a record holds, which is shared and must not be changed.
func open[T any](r store.Record) (*T, error) {
	if s, ok := r.Value.(stored[T]); ok {
		return s.Value, nil
	}
	s, err := store.Decode[stored[T]](r)
	switch {
	case s == nil:
		return nil, err
	case s.Format > format:
		return nil, fmt.Errorf("a %s record has format %d, and this Muster reads up to %d; run the newer Muster that wrote it", r.Key.Kind, s.Format, format)
	case err != nil || s.Value == nil:
		return nil, fmt.Errorf("the %s record %q is damaged; restore a backup", r.Key.Kind, r.Key.ID)
	}
	return s.Value, nil
}

func readOne[T any](h *Hub, game string, key store.Key) (*T, error) {
	records, _, err := h.store.Get(h.ctx, game, key)
	if err != nil {
		return nil, err
	}
	return open[T](records[0])
}

// Player reads a player's record; nil if they are offline with no seat.
func (h *Hub) Player(game, id string) (*Player, error) {
	return readOne[Player](h, game, playerKey(id))
}

// Players is Player for several at once.
func (h *Hub) Players(game string, ids ...string) ([]*Player, error) {
	keys := make([]store.Key, len(ids))
	for i, id := range ids {
		keys[i] = playerKey(id)
	}
	records, _, err := h.store.Get(h.ctx, game, keys...)
	players := make([]*Player, len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		players[i], err = open[Player](records[i])
	}
	return players, err
}

// ScanLobbies visits every open lobby of a game in the store.
func (h *Hub) ScanLobbies(game string, visit func(*lobby.State)) error {
	return scan(h, game, kindLobby, func(s *lobby.State) {
		if s.Open() {
			visit(s)
		}
	})
}

// ScanPlayers visits every player of a game who is online or may have a seat.
func (h *Hub) ScanPlayers(game string, visit func(*Player)) error {
	return scan(h, game, kindPlayer, visit)
}

func scan[T any](h *Hub, game, kind string, visit func(*T)) error {
	return h.store.Scan(h.ctx, game, kind, func(r store.Record) error {
		value, err := open[T](r)
		if value != nil {
			visit(value)
		}
		return err
	})
}
