package queues

import (
	"encoding/json"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby/match"
)

const (
	// kindNews is the message that carries the requests that a commit changed.
	kindNews = "requests"
	// maxEnded bounds the requests that are remembered after they end, so that
	// late news does not bring one back.
	maxEnded = 16_384
)

// ref names a queue, request, player or lobby within its game.
type ref struct{ game, id string }

// A board is this node's mirror of every live request. It may be wrong for a
// while, which costs time and nothing else.
type board struct {
	m *Matchmaker
	// clock rises with each thing learnt. A read of the store that began before
	// some news must not undo it.
	clock atomic.Uint64
	// stale asks for a reload.
	stale atomic.Bool
	wake  chan struct{}

	mu sync.Mutex // guards inbox and outlooks
	// inbox holds what arrives during one turn of run, which never waits for I/O.
	inbox    []func()
	outlooks map[ref]outlook

	// The rest belongs to run.
	lines   map[ref]*line
	entries map[ref]*entry
	// subjects finds a request by each of its players, and by its lobby.
	subjects map[ref]*entry
	ended    *simplelru.LRU[ref, uint64]
	jobs
}

// A line is one queue of one game.
type line struct {
	ref
	// pool holds the entries that can be matched now. It is nil if this node
	// knows no such queue.
	pool    *match.Pool
	entries map[string]*entry
	// typical is a moving average of the seconds that matched requests waited.
	typical *float64
	active  time.Time
	// arrived says that the pool has gained something since the last pass, and
	// due that a tick came while the line was resting.
	arrived, due bool
	// leads says that this node matches the queue.
	leads bool
	// resting is when the next pass may begin.
	resting time.Time
}

// An entry is a live request on the board.
type entry struct {
	*request
	line  *line
	heard uint64
	// busy says that a job has it, and doubted that it needs a review.
	busy, doubted bool
	// why is the last explanation of its wait.
	why       match.Reason
	explained time.Time
}

func newBoard(m *Matchmaker) *board {
	b := &board{m: m, wake: make(chan struct{}, 1), lines: map[ref]*line{}, entries: map[ref]*entry{}, subjects: map[ref]*entry{}}
	b.ended, _ = simplelru.NewLRU[ref, uint64](maxEnded, nil)
	return b
}

// post has run do some work.
func (b *board) post(work func()) {
	b.mu.Lock()
	b.inbox = append(b.inbox, work)
	b.mu.Unlock()
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *board) receive(body []byte) {
	var requests []*request
	if err := json.Unmarshal(body, &requests); err != nil {
		b.m.cfg.Log.Warn("cannot read another node's requests for a match", "error", err)
		return
	}
	b.post(func() {
		for _, r := range requests {
			b.learn(ref{r.Game, r.ID}, r, 0)
		}
	})
}

// confirm takes what a transaction read, which began when the clock was at asOf.
func (b *board) confirm(game string, requests map[string]*request, asOf uint64) {
	b.post(func() {
		for id, r := range requests {
			b.learn(ref{game, id}, r, asOf)
		}
	})
}

// doubt has the request of a player or a lobby reviewed, if there is one.
func (b *board) doubt(game, subject string) {
	if b.clock.Load() == 0 {
		return // nobody has ever queued
	}
	b.post(func() {
		if e := b.subjects[ref{game, subject}]; e != nil {
			b.reviewSoon(e)
		}
	})
}

func (b *board) reloadSoon() { b.stale.Store(true) }

// suspect is for a transaction's error. A commit that failed may have happened
// all the same, and no message tells its own node.
func (b *board) suspect(err error) {
	if errors.Is(err, store.ErrUnavailable) {
		b.reloadSoon()
	}
}

// learn takes a request, or nil for one that is gone, unless later news came first.
func (b *board) learn(name ref, r *request, asOf uint64) {
	e := b.entries[name]
	if ended, _ := b.ended.Peek(name); ended > asOf || e != nil && e.heard > asOf && (r == nil || r.Revision <= e.Revision) {
		return
	}
	heard := b.clock.Add(1)
	if e != nil && r != nil && r.Revision == e.Revision && r.State == e.State {
		e.heard = heard
		return
	}
	if e != nil {
		b.unlist(e)
		for _, subject := range e.subjects() {
			if b.subjects[ref{name.game, subject}] == e {
				delete(b.subjects, ref{name.game, subject})
			}
		}
	}
	if !r.live() {
		b.ended.Add(name, heard)
		if e != nil {
			delete(b.entries, name)
			delete(e.line.entries, name.id)
			e.line.conclude(r)
		}
		if e != nil && r == nil {
			b.reportLost(e)
		}
		return
	}
	b.ended.Remove(name)
	if e == nil {
		e = &entry{line: b.line(ref{name.game, r.Queue})}
		b.entries[name], e.line.entries[name.id] = e, e
	}
	e.request, e.heard, e.why, e.explained, e.line.active = r, heard, match.Reason{}, time.Time{}, time.Now()
	for _, subject := range r.subjects() {
		b.subjects[ref{name.game, subject}] = e
	}
	b.list(e)
}

func (b *board) line(name ref) *line {
	if b.lines[name] == nil {
		b.lines[name] = &line{ref: name, entries: map[string]*entry{}}
		if queue, err := b.m.queue(name.game, name.id); err == nil {
			b.lines[name].pool = match.NewPool(queue.Config)
		}
	}
	return b.lines[name]
}

// list puts an entry in its pool if it can be matched. One that the queue will
// not take dates from other settings, and its review ends it.
func (b *board) list(e *entry) {
	if e.busy || e.State != protocol.MatchWaiting || e.Away {
		return
	}
	if e.line.pool == nil || e.line.pool.Add(&e.Request) != nil {
		e.doubted = true
	}
	e.line.arrived = true
}

func (b *board) unlist(e *entry) {
	if e.line.pool != nil {
		e.line.pool.Remove(e.ID)
	}
}

func (l *line) conclude(r *request) {
	if l.active = time.Now(); r == nil || r.Placed == "" {
		return
	}
	waited := seconds(r.Ended.Sub(r.Since))
	if l.typical != nil {
		waited = math.Round(1000*(*l.typical+(waited-*l.typical)/8)) / 1000
	}
	l.typical = &waited
}

// reload reads every request in the store, having begun when the clock was at asOf.
func (b *board) reload(asOf uint64) error {
	ctx, st := b.m.cfg.Hub.Context(), b.m.cfg.Store
	games, err := st.Games(ctx)
	found := map[ref]*request{}
	for i := 0; i < len(games) && err == nil; i++ {
		err = st.Scan(ctx, games[i], requestKey("").Kind, func(record store.Record) error {
			held, err := store.Decode[stored[request]](record)
			if err != nil {
				b.m.cfg.Log.Error("cannot read a request for a match", "game", games[i], "error", err)
			} else if r := held.Value; r != nil {
				found[ref{games[i], r.ID}] = r
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	b.post(func() {
		for name := range b.entries {
			if found[name] == nil {
				b.learn(name, nil, asOf)
			}
		}
		for name, r := range found {
			if r.live() || b.entries[name] != nil {
				b.learn(name, r, asOf)
			}
		}
	})
	return nil
}
