package hub

import (
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
)

const (
	// auditInterval is how long a lobby's last event can stay lost.
	auditInterval = 15 * time.Second
	// sweepInterval, times the number of nodes, is how long the directory can stay
	// wrong. So the store is read through once in each, however many there are.
	sweepInterval = time.Minute
	auditChunk    = 200
	// repairWorkers bounds the store calls that repairs make at once.
	repairWorkers = 32
)

// repair puts right what failures leave wrong, until the hub closes.
func (h *Hub) repair() {
	audit, sweep := time.NewTicker(auditInterval), time.NewTimer(sweepInterval)
	defer audit.Stop()
	defer sweep.Stop()
	for {
		select {
		case <-h.ctx.Done():
			return
		case <-h.resync:
			if err := h.rejoin(); err != nil {
				h.log.Warn("cannot catch up with the store yet", "error", err)
				time.AfterFunc(2*retryWait, func() { signal(h.resync) })
			}
			signal(h.sweepNow)
		case <-audit.C:
			if h.store.Shared() {
				_ = h.audit()
			}
		case <-h.sweepNow:
			sweep.Reset(0)
		case <-sweep.C:
			// A sweep takes up nothing while unsettled, which may end before it does.
			premature := h.unsettled()
			err := h.sweep()
			if err != nil && !errors.Is(err, store.ErrUnavailable) && h.ctx.Err() == nil {
				h.log.Error("cannot look over the lobbies", "error", err)
				sweep.Reset(sweepInterval)
			} else if err != nil || premature || h.unsettled() {
				sweep.Reset(nodeLife / 2)
			} else {
				sweep.Reset(sweepInterval * time.Duration(1+len(h.otherNodes())))
			}
		}
	}
}

// unsettled reports whether an outage is so recent that a missing heartbeat
// says nothing of its node.
func (h *Hub) unsettled() bool {
	return h.store.Shared() && time.Since(time.Unix(0, h.outage.Load())) < nodeLife
}

func each[T any](items []T, work func(T) error) error {
	var group errgroup.Group
	group.SetLimit(repairWorkers)
	for _, item := range items {
		group.Go(func() error { return work(item) })
	}
	return group.Wait()
}

// rejoin puts this node's lobbies and players back into a store that may have
// lost them, and learns what it missed.
func (h *Hub) rejoin() error {
	if err := h.audit(); err != nil {
		return err
	}
	err := each(h.Clients(), func(c *Client) error {
		if c.record.Load() == nil {
			return nil // it is still saying hello
		}
		_, err := c.Do(c.Player.ID, "", func(tx *Tx, _ *Player) (any, error) {
			for _, kind := range kinds {
				tx.reseat(c, kind)
			}
			return nil, nil
		})
		if errors.Is(err, store.ErrUnavailable) {
			return err
		}
		return nil
	})
	if err == nil {
		for _, observe := range h.onResync {
			observe()
		}
	}
	return err
}

// audit compares every room with the store, and its members with the connections.
func (h *Hub) audit() error {
	byGame := map[string][]*room{}
	h.mu.RLock()
	for _, r := range h.rooms {
		byGame[r.game] = append(byGame[r.game], r)
	}
	h.mu.RUnlock()
	return each(slices.Collect(maps.Keys(byGame)), func(game string) error {
		for rooms := range slices.Chunk(byGame[game], auditChunk) {
			if err := h.auditRooms(game, rooms); err != nil {
				return err
			}
		}
		return nil
	})
}

func (h *Hub) auditRooms(game string, rooms []*room) error {
	keys, held := make([]store.Key, len(rooms)), make([]*copyOf, len(rooms))
	for i, r := range rooms {
		keys[i], held[i] = lobbyKey(r.id), r.latest()
	}
	records, epoch, err := h.store.Get(h.ctx, game, keys...)
	if err != nil {
		return err
	}
	var lost []*room
	for i, r := range rooms {
		switch {
		case held[i] == nil:
			continue
		case held[i].epoch != epoch:
			lost = append(lost, r)
		case held[i].stamp == records[i].Stamp:
			continue
		}
		if r.mu.Lock(); !r.gone && r.latest() == held[i] {
			r.suspect()
		}
		r.mu.Unlock()
	}
	err = each(lost, func(r *room) error {
		_, _, err := h.readLobby(r.ref)
		return err
	})
	for _, r := range rooms {
		if s := r.current(); s != nil && err == nil {
			err = h.adopt(game, s, h.ended)
		}
	}
	return err
}

// ended reports whether a session names a connection to this node that is no more.
func (h *Hub) ended(at lobby.Session) bool {
	return at.Node == h.ID && at.Conn != 0 && h.client(at) == nil
}

// adopt starts the grace, on this node, of the members whose session is dead.
func (h *Hub) adopt(game string, s *lobby.State, dead func(lobby.Session) bool) error {
	if !slices.ContainsFunc(s.Members, func(m *lobby.Member) bool { return dead(m.Session) }) {
		return nil
	}
	return h.Do(game, s.ID, func(tx *Tx) error {
		for _, m := range s.Members {
			if dead(m.Session) {
				_, _ = tx.Apply(s.ID, h.dropOfDead(m.Player))
				tx.drop(h.dropOfDead(m.Player))
			}
		}
		return nil
	})
}

func (h *Hub) dropOfDead(p lobby.Player) lobby.Drop {
	return lobby.Drop{Player: p.ID, Session: p.Session, Keeper: h.ID, Heard: time.Now().Add(-2 * nodeLife), Excused: true}
}

// sweep reads every lobby and player, to correct the directory and to take up
// those of nodes that have died.
func (h *Hub) sweep() error {
	games, err := h.store.Games(h.ctx)
	if err != nil {
		return err
	}
	h.vacancies.forgetOverdue(time.Now())
	mark := h.Directory.mark()
	for _, game := range games {
		if game == store.Server {
			continue
		}
		if err := h.sweepGame(game, mark); err != nil {
			return err
		}
	}
	h.Directory.forgetUnseen(mark)
	return nil
}

func (h *Hub) sweepGame(game string, mark uint64) error {
	dead := func(at lobby.Session) bool { return at.Node != "" && !h.Alive(at.Node) || h.ended(at) }
	var orphans []*lobby.State
	var ghosts []*Player
	overdue := time.Now().Add(-nodeLife)
	err := h.ScanLobbies(game, func(s *lobby.State) {
		h.Directory.confirm(listingOf(game, s), mark)
		h.vacancies.put(vacancyOf(game, s))
		deadline := s.Deadline()
		if !deadline.IsZero() && deadline.Before(overdue) || slices.ContainsFunc(s.Members, func(m *lobby.Member) bool { return dead(m.Session) }) {
			orphans = append(orphans, s)
		}
	})
	if err == nil {
		err = h.ScanPlayers(game, func(p *Player) {
			if dead(p.Session) {
				ghosts = append(ghosts, p)
			}
		})
	}
	// A node that started during the scan must not pass for dead.
	if err == nil && len(orphans)+len(ghosts) > 0 && h.store.Shared() {
		err = h.readNodes()
	}
	if err != nil || h.unsettled() {
		return err
	}
	return errors.Join(
		each(orphans, func(s *lobby.State) error {
			err := h.adopt(game, s, dead)
			h.tick(game, s.ID)
			return err
		}),
		each(ghosts, func(p *Player) error {
			if !dead(p.Session) {
				return nil
			}
			return h.drop(game, laneOf(p.ID, p), h.dropOfDead(p.Player))
		}),
	)
}
