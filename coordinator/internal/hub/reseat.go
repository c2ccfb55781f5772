package hub

import (
	"slices"
	"sync/atomic"

	"github.com/muster-net/muster/lobby"
)

// maxLeft is more lobbies than a player passes through in the writes that a
// store may lose.
const maxLeft = 4

// seatName is a seat for all time, since a slot is never used twice.
type seatName struct {
	lobby string
	slot  uint32
}

func (c *Client) roomOf(kind string) *atomic.Pointer[room] {
	if kind == lobby.Party {
		return &c.partyRoom
	}
	return &c.gameRoom
}

func (c *Client) noteLeft(s *lobby.State, m *lobby.Member) {
	var kept []seatName
	if left := c.left.Load(); left != nil {
		kept = (*left)[max(0, len(*left)+1-maxLeft):]
	}
	c.left.Store(new(append(slices.Clip(kept), seatName{s.ID, m.Slot})))
}

// hasLeft reports whether m is a seat that the player has given up, which only a
// store that has come back behind still shows.
func (c *Client) hasLeft(s *lobby.State, m *lobby.Member) bool {
	left := c.left.Load()
	return left != nil && slices.Contains(*left, seatName{s.ID, m.Slot})
}

// reseat brings the store into line with where a player was told that they sit.
func (tx *Tx) reseat(c *Client, kind string) {
	id := c.Player.ID
	if s := tx.Seat(tx.Player(id), kind); s != nil && c.hasLeft(s, s.Member(id)) {
		_, _ = tx.Apply(s.ID, lobby.Leave{Player: id})
	}
	if held, _ := c.seatIn(c.roomOf(kind).Load()); held != nil && tx.Lobby(held.ID).Member(id) != nil && !tx.seated(tx.Player(id), kind) {
		p := *tx.Player(id)
		*p.seatIn(kind) = held.ID
		tx.putPlayer(p)
	}
	me := tx.Player(id)
	if s := tx.Seat(me, kind); s != nil && s.Member(id).Session != me.Session {
		s, _ = tx.Apply(s.ID, lobby.Return{Player: me.Player})
		tx.After(func() { c.Socket.Send(SnapshotFrame(s)) })
	}
}
