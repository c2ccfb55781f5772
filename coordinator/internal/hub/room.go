package hub

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
)

const (
	// gapWait is how long an update waits for the one before it, which is nearly
	// always on its way, before the lobby is read afresh.
	gapWait = 300 * time.Millisecond
	// maxEarly bounds the updates that wait. Reading afresh covers the rest.
	maxEarly = 64
	// retryWait spaces attempts at the store that nobody is waiting for.
	retryWait = 500 * time.Millisecond
)

// room is this node's copy of a lobby that has a member here, present or away.
// It passes updates on in the order of their commits, and watches the deadlines.
type room struct {
	h *Hub
	ref
	copy atomic.Pointer[copyOf] // written under mu

	mu    sync.Mutex // guards the rest, and orders what members are sent
	early []*update
	// doubted is set while a refresh is due or under way.
	doubted  bool
	deadline *time.Timer
	// owned and escrow are what the room adds to this node's totals.
	owned, escrow int64
	gone          bool
}

func (h *Hub) room(game, id string) *room {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.rooms[ref{game, id}]
}

// lockRoom returns a lobby's room, made if need be, with its lock held.
func (h *Hub) lockRoom(name ref) *room {
	for {
		h.mu.Lock()
		r := h.rooms[name]
		if r == nil {
			r = &room{h: h, ref: name}
			h.rooms[name] = r
		}
		h.mu.Unlock()
		if r.mu.Lock(); !r.gone {
			return r
		}
		r.mu.Unlock()
	}
}

func (r *room) latest() *copyOf {
	if r == nil {
		return nil
	}
	return r.copy.Load()
}

func (r *room) current() *lobby.State {
	if known := r.latest(); known != nil {
		return known.value.(stored[lobby.State]).Value
	}
	return nil
}

// offer gives a room an update. If that has to wait for an earlier one, the
// channel says when it has been dealt with.
func (h *Hub) offer(u *update) <-chan struct{} {
	r := h.lockRoom(ref{u.Game, u.State.ID})
	defer r.mu.Unlock()
	if r.take(u) {
		r.catchUp()
		return nil
	}
	r.suspect()
	if len(r.early) >= maxEarly {
		return nil
	}
	u.taken = make(chan struct{})
	r.early = append(r.early, u)
	return u.taken
}

// take deals with an update if its turn has come or is past.
func (r *room) take(u *update) bool {
	known, s := r.latest(), r.current()
	switch {
	case s == nil && !u.First:
		return false
	case s == nil || u.Prev == known.stamp && u.State.Epoch == s.Epoch:
		r.set(u.Stamp, u.State)
		for _, n := range u.Notices {
			r.h.deliverHere(delivery{Conns: n.Conns, Data: n.Frame})
		}
	case u.State.Epoch != s.Epoch && u.State.Version > s.Version:
		r.reset(u.Stamp, u.State)
	default:
		return u.Stamp == known.stamp
	}
	return true
}

// catchUp takes the early updates whose turn has come, and ends a room that has
// nobody left.
func (r *room) catchUp() {
	for i := 0; i < len(r.early); i++ {
		if u := r.early[i]; r.take(u) {
			close(u.taken)
			r.early, i = slices.Delete(r.early, i, i+1), -1
		}
	}
	if r.current() == nil && !r.doubted {
		r.gone = true
		r.h.mu.Lock()
		delete(r.h.rooms, r.ref)
		r.h.mu.Unlock()
	}
}

// set makes s the room's state, or leaves it none if no member is on this node.
func (r *room) set(stamp store.Stamp, s *lobby.State) {
	h := r.h
	var owned, escrow int64
	kept := false
	h.mu.RLock()
	for _, m := range s.Members {
		if m.Session.Node != h.ID {
			continue
		}
		kept = true
		if c := h.clients[m.Session.Conn]; c != nil && !c.hasLeft(s, m) {
			c.roomOf(s.Kind).Store(r)
		}
		if m.ID == s.Owner {
			owned, escrow = 1, int64(s.EscrowBytes())
		}
	}
	for m := range r.current().MembersNotIn(s) {
		if c := h.clients[m.Session.Conn]; c != nil && m.Session.Node == h.ID {
			c.noteLeft(s, m)
		}
	}
	h.mu.RUnlock()
	if owned != r.owned || escrow != r.escrow {
		h.metrics.Lobbies.Add(float64(owned - r.owned))
		h.metrics.EscrowBytes.Add(float64(escrow - r.escrow))
		h.lobbies.Add(owned - r.owned)
		h.escrow.Add(escrow - r.escrow)
		r.owned, r.escrow = owned, escrow
	}
	if kept {
		r.copy.Store(&copyOf{epoch: store.Epoch(s.Epoch), stamp: stamp, value: hold(s)})
	} else {
		r.copy.Store(nil)
	}
	r.watchDeadline(0)
}

// reset is set for a state that does not follow from the last: members here are
// sent the whole of it, and those who are no longer in it are told so.
func (r *room) reset(stamp store.Stamp, s *lobby.State) {
	h, old := r.h, r.current()
	h.metrics.Snapshots.Inc()
	r.set(stamp, s)
	seated := slices.DeleteFunc(slices.Clone(s.Members), func(m *lobby.Member) bool {
		c := h.client(m.Session)
		return c == nil || c.hasLeft(s, m)
	})
	h.deliverHere(delivery{Conns: connsOn(h.ID, seated), Data: SnapshotFrame(s)})
	if old == nil {
		return
	}
	for _, was := range old.Members {
		c := h.client(was.Session)
		switch m := s.Member(was.ID); {
		case c == nil:
		case m == nil:
			c.Socket.Send(partingFrame(s, was))
		case m.Session == was.Session:
			c.sendChat(s, old.ChatSeq)
		}
	}
}

// partingFrame tells a member that a state has no place for them.
func partingFrame(s *lobby.State, m *lobby.Member) []byte {
	if !s.Open() {
		return eventFrame(s.ID, lobby.Event{Kind: lobby.LobbyClosed, Version: s.Version, Reason: s.Closed})
	}
	reason := s.WhyLeft(m.ID)
	if reason == "" {
		reason = protocol.ReasonTimeout
	}
	return eventFrame(s.ID, lobby.Event{Kind: lobby.MemberLeft, Version: s.Version, Member: m, Reason: reason})
}

// watchDeadline has the lobby ticked at its deadline, but not sooner than least.
func (r *room) watchDeadline(least time.Duration) {
	var deadline time.Time
	if s := r.current(); s != nil {
		deadline = s.Deadline()
	}
	switch {
	case !deadline.IsZero() && r.deadline == nil:
		r.deadline = time.AfterFunc(max(time.Until(deadline), least), r.tick)
	case !deadline.IsZero():
		r.deadline.Reset(max(time.Until(deadline), least))
	case r.deadline != nil:
		r.deadline.Stop()
	}
}

func (r *room) tick() {
	if r.h.ctx.Err() != nil {
		return
	}
	before := r.latest()
	r.h.tick(r.game, r.id)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest() == before {
		r.watchDeadline(retryWait)
	}
}

func (h *Hub) tick(game, id string) {
	_, _ = h.Apply(game, id, lobby.Tick{Outage: time.Unix(0, h.outage.Load())})
}

// suspect has the room read its lobby afresh soon, unless updates put it right first.
func (r *room) suspect() {
	if !r.doubted {
		r.doubted = true
		time.AfterFunc(gapWait, r.refresh)
	}
}

func (r *room) refresh() {
	r.mu.Lock()
	before, overdue := r.latest(), slices.Clone(r.early)
	r.mu.Unlock()

	stamp, s, err := r.h.readLobby(r.ref)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.doubted = false
	// If the room has moved meanwhile, what was read may be older than it.
	unsure := err != nil || r.latest() != before && (r.latest() == nil || r.latest().stamp != stamp)
	if err != nil || !unsure {
		stale := func(u *update) bool { return slices.Contains(overdue, u) }
		missed := slices.ContainsFunc(r.early, stale)
		if err == nil && (missed || r.latest() == nil || r.latest().stamp != stamp) {
			r.reset(stamp, s)
		}
		r.early = slices.DeleteFunc(r.early, func(u *update) bool {
			if stale(u) {
				close(u.taken)
			}
			return stale(u)
		})
	}
	if r.h.ctx.Err() == nil && (err != nil || len(r.early) > 0) {
		r.suspect()
	}
	r.catchUp()
}

// readLobby reads a lobby from the store, having it recovered first if it needs
// that. One that is not there reads as closed.
func (h *Hub) readLobby(name ref) (store.Stamp, *lobby.State, error) {
	for recovered := false; ; recovered = true {
		records, epoch, err := h.store.Get(h.ctx, name.game, lobbyKey(name.id))
		if err != nil {
			return 0, nil, err
		}
		s, err := open[lobby.State](records[0])
		switch {
		case err != nil || s != nil && (recovered || s.Epoch == string(epoch)):
			return records[0].Stamp, s, err
		case recovered:
			return 0, &lobby.State{ID: name.id, Closed: lobby.Closed}, nil
		}
		// A lane of its own, because the lobby's may be waiting for this very read.
		err = h.Do(name.game, "recover/"+name.id, func(tx *Tx) error {
			tx.Prefetch(lobbyKey(name.id))
			tx.Lobby(name.id)
			return nil
		})
		if err != nil {
			return 0, nil, err
		}
	}
}
