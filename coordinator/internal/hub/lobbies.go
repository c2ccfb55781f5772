package hub

import (
	"errors"
	"slices"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
)

// step is one command's effect on one lobby.
type step struct {
	before, after *lobby.State
	events        []lobby.Event
	// placed is the members whom someone else seated, and who get no reply.
	placed []*lobby.Member
}

// Lobby reads a lobby; nil unless it is open. One that dates from an earlier
// life of the store is recovered on the way.
func (tx *Tx) Lobby(id string) *lobby.State {
	s := load[lobby.State](tx, lobbyKey(id))
	if tx.failure != nil {
		return nil
	}
	if s == nil || s.Epoch != string(tx.epoch) {
		s = tx.recover(id, s)
	}
	if !s.Open() {
		return nil
	}
	return s
}

// recover carries a lobby into the current epoch: from the store's state, or
// from this node's if the store has come back behind that or without it.
func (tx *Tx) recover(id string, s *lobby.State) *lobby.State {
	held := tx.h.room(tx.Game, id).current()
	restoring := held.Open() && held.Epoch != string(tx.epoch) &&
		(s == nil || held.Version > s.Version || held.Version == s.Version && held.ChatSeq > s.ChatSeq)
	if restoring {
		s = held
	}
	if !s.Open() {
		return nil
	}
	next, events, _ := lobby.Apply(s, lobby.Recover{Epoch: string(tx.epoch)}, tx.Now)
	tx.record(step{before: s, after: next, events: events})
	if restoring && next.Open() {
		tx.Put(CodeKey(next.Code), store.Bytes(id), 0)
		tx.PrefetchPlayers(MemberIDs(next)...)
		for _, m := range next.Members {
			if p := tx.playerOr(m, next); *p.seatIn(next.Kind) != id && !tx.seated(&p, next.Kind) {
				*p.seatIn(next.Kind) = id
				tx.putPlayer(p)
			}
		}
	}
	return next
}

// MemberIDs lists a lobby's members.
func MemberIDs(s *lobby.State) []string {
	ids := make([]string, len(s.Members))
	for i, m := range s.Members {
		ids[i] = m.ID
	}
	return ids
}

// playerOr returns a copy of a member's record, made from the member if it has none.
func (tx *Tx) playerOr(m *lobby.Member, s *lobby.State) Player {
	if p := tx.Player(m.ID); p != nil {
		return *p
	}
	return Player{Player: m.Player, Build: s.Build}
}

func (tx *Tx) seated(p *Player, kind string) bool { return tx.Seat(p, kind) != nil }

// Seat returns the lobby of a kind that a player is in, or nil.
func (tx *Tx) Seat(p *Player, kind string) *lobby.State {
	if p == nil || *p.seatIn(kind) == "" {
		return nil
	}
	if s := tx.Lobby(*p.seatIn(kind)); s.Member(p.ID) != nil {
		return s
	}
	return nil
}

// Entrant is a player as they would take a seat. One who is offline takes it as
// away, with this node watching their grace.
func (tx *Tx) Entrant(p *Player) lobby.Entrant {
	entrant := lobby.Entrant{Player: p.Player}
	if !p.Online() {
		entrant.Session = lobby.Session{Node: tx.h.ID}
	}
	return entrant
}

// Create makes a lobby, supplying its id, code and seed.
func (tx *Tx) Create(create lobby.Create) (*lobby.State, error) {
	tx.Prefetch()
	create.ID, create.Seed, create.Epoch = NewID(), newSeed(), string(tx.epoch)
	create.Code = newCode()
	for tx.getNew(CodeKey(create.Code)).Value != nil {
		create.Code = newCode()
	}
	s, _, err := lobby.Apply(nil, create, tx.Now)
	if err != nil {
		return nil, Refusal(err)
	}
	tx.Put(CodeKey(s.Code), store.Bytes(s.ID), 0)
	tx.reads[lobbyKey(s.ID)] = store.Record{Key: lobbyKey(s.ID)}
	tx.settle(step{after: s}, s.Members)
	return s, nil
}

// Apply runs a command on a lobby and returns the state after it. Whoever it
// seats leaves their other lobby of that kind, and unless they asked for it
// themselves is sent a lobby.snapshot. On an error nothing has changed.
func (tx *Tx) Apply(id string, command lobby.Command) (*lobby.State, error) {
	s := tx.Lobby(id)
	next, events, err := lobby.Apply(s, command, tx.Now)
	if err != nil || next == s {
		return s, Refusal(err)
	}
	var joined []*lobby.Member
	for _, e := range events {
		if e.Kind == lobby.MemberJoined {
			joined = append(joined, e.Member)
		}
	}
	tx.settle(step{before: s, after: next, events: events}, joined)
	return next, nil
}

// settle records a step, and brings the players' records into line with it.
func (tx *Tx) settle(st step, joined []*lobby.Member) {
	s := st.after
	for _, m := range joined {
		if m.Session != tx.caller {
			st.placed = append(st.placed, m)
		}
	}
	tx.record(st)
	for _, m := range joined {
		p := tx.playerOr(m, s)
		if previous := tx.Seat(&p, s.Kind); previous != nil && previous.ID != s.ID {
			_, _ = tx.Apply(previous.ID, lobby.Leave{Player: m.ID})
		}
		p = tx.playerOr(m, s)
		*p.seatIn(s.Kind) = s.ID
		tx.putPlayer(p)
	}
	for _, e := range st.events {
		if e.Kind == lobby.OwnerChanged || e.Kind == lobby.MemberLeft && e.Reason != lobby.Left && e.Reason != lobby.Timeout {
			tx.Durable()
		}
		if e.Kind != lobby.MemberLeft {
			continue
		}
		if p := tx.playerOr(e.Member, s); *p.seatIn(s.Kind) == s.ID {
			*p.seatIn(s.Kind) = ""
			tx.putPlayer(p)
		}
	}
	if st.before != nil && !slices.Equal(st.before.Banned, s.Banned) && s.Open() {
		tx.Durable()
	}
}

func (tx *Tx) record(st step) {
	tx.steps = append(tx.steps, st)
	s, key := st.after, lobbyKey(st.after.ID)
	if s.Open() {
		tx.Put(key, hold(s), 0)
		return
	}
	if tx.h.store.Shared() {
		tx.Put(key, hold(s), closedKept)
	} else {
		tx.Delete(key)
	}
	tx.Delete(CodeKey(s.Code))
	for name := range s.Escrow {
		tx.Delete(EscrowKey(s.ID, name))
	}
}

// Refusal turns an error of the rules into the protocol's. Any other is left as it is.
func Refusal(err error) error {
	if refusal, ok := errors.AsType[*lobby.Error](err); ok {
		return &protocol.Error{Code: protocol.Code(refusal.Code), Message: refusal.Message}
	}
	return err
}

// Lobby returns a lobby as the store has it now; nil unless it is open.
func (h *Hub) Lobby(game, id string) (s *lobby.State, err error) {
	err = h.Do(game, id, func(tx *Tx) error {
		s = tx.Lobby(id)
		return nil
	})
	return s, err
}

// Apply runs one command in a transaction of its own.
func (h *Hub) Apply(game, id string, command lobby.Command) (s *lobby.State, err error) {
	err = h.Do(game, id, func(tx *Tx) (err error) {
		s, err = tx.Apply(id, command)
		return err
	})
	return s, err
}

// Held returns this node's copy of a lobby with a member here, or nil. It needs
// no store, and may be a moment behind.
func (h *Hub) Held(game, id string) *lobby.State { return h.room(game, id).current() }
