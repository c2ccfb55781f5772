package hub

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/muster-net/muster/coordinator/store"
)

const (
	// maxBatch bounds the transactions in one commit.
	maxBatch = 256
	// contention is how long a batch goes on losing to other commits before it fails.
	// It also gets minAttempts, since a busy machine makes few in that time.
	contention, minAttempts = 3 * time.Second, 32
)

// lane holds the transactions that wait for the one before them. Each has a
// goroutine blocked in Do, so the connections bound their number.
type lane struct{ waiting []*job }

type job struct {
	run func(*Tx) error
	err error
	// turn gets true if the job is to lead the next batch, or false once it is done.
	turn chan bool
}

// Do runs a transaction and commits it. Transactions in one lane, which is
// usually a lobby's id, take turns and share commits, where those in different
// lanes would race for any record that they both change.
func (h *Hub) Do(game, laneName string, run func(*Tx) error) error {
	name, mine := ref{game, laneName}, &job{run: run}
	batch := []*job{mine}

	h.lanesMu.Lock()
	l, busy := h.lanes[name]
	if busy {
		mine.turn = make(chan bool, 1)
		l.waiting = append(l.waiting, mine)
		h.lanesMu.Unlock()
		if lead := <-mine.turn; !lead {
			return mine.err
		}
		h.lanesMu.Lock()
		n := min(len(l.waiting), maxBatch)
		batch, l.waiting = l.waiting[:n:n], l.waiting[n:]
	} else {
		l = new(lane)
		h.lanes[name] = l
	}
	h.lanesMu.Unlock()

	if err := h.commit(game, batch); err != nil {
		for _, j := range batch {
			j.err = err
		}
	}
	for _, j := range batch[1:] {
		j.turn <- false
	}

	h.lanesMu.Lock()
	defer h.lanesMu.Unlock()
	if len(l.waiting) > 0 {
		l.waiting[0].turn <- true
	} else {
		delete(h.lanes, name)
	}
	return mine.err
}

// scratch is a commit's maps, which would otherwise be a fifth of all garbage.
type scratch struct {
	reads  map[store.Key]store.Record
	expect map[store.Key]store.Stamp
}

var scratches = sync.Pool{New: func() any { return &scratch{map[store.Key]store.Record{}, map[store.Key]store.Stamp{}} }}

// release keeps only small ones, since clearing costs as much as a map has held.
func (s *scratch) release() {
	if len(s.reads) <= 8 {
		clear(s.reads)
		scratches.Put(s)
	}
}

// commit runs a batch until what it read holds. Refusals are checked too: one
// made from a stale copy would be a lie.
func (h *Hub) commit(game string, batch []*job) error {
	var reread []store.Key
	start := time.Now()
	held := scratches.Get().(*scratch)
	defer held.release()
	for attempt, now := 0, start; ; attempt, now = attempt+1, time.Now() {
		clear(held.reads)
		tx := &Tx{Game: game, Now: now.UTC(), h: h, fresh: attempt > 0, reads: held.reads}
		if tx.fresh {
			tx.Prefetch(reread...)
		}
		for _, j := range batch {
			j.err = tx.attempt(j.run)
		}
		err := tx.failure
		if err == nil {
			err = tx.commit(held.expect)
		}
		if !errors.Is(err, store.ErrConflict) {
			if err != nil {
				h.outage.Store(time.Now().UnixNano())
			}
			return err
		}
		if now.Sub(start) > contention && attempt >= minAttempts {
			return fmt.Errorf("%w: too many changes at once", store.ErrUnavailable)
		}
		reread = slices.Collect(maps.Keys(tx.reads))
		if attempt > 1 {
			time.Sleep(rand.N(time.Duration(min(attempt, 20)) * time.Millisecond))
		}
	}
}

// attempt runs one function of a batch, so that its error, its panic or its
// damaged record costs the others nothing.
func (tx *Tx) attempt(run func(*Tx) error) (err error) {
	saved := tx.effects
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
			if tx.failure == nil {
				tx.h.log.Error("a transaction panicked", "cause", cause, "stack", string(debug.Stack()))
			}
		}
		if damage, ok := errors.AsType[unreadable](tx.failure); ok {
			tx.h.log.Error("cannot read a record", "game", tx.Game, "error", damage.error)
			err, tx.failure = damage, nil
		}
		if err != nil {
			tx.effects = saved
		}
		tx.caller.Conn = 0
	}()
	return run(tx)
}

func (tx *Tx) commit(expect map[store.Key]store.Stamp) error {
	h := tx.h
	c := store.Commit{Game: tx.Game, Epoch: tx.epoch, Stamp: store.NewStamp(), Writes: lastWrites(tx.writes), Durable: tx.durable}
	changes := tx.changes(c.Stamp)
	if h.store.Shared() {
		for i := range changes {
			c.Messages = append(c.Messages, changes[i].messages(h)...)
		}
		c.Messages = append(c.Messages, tx.messages...)
	}
	if len(c.Writes) > 0 || len(c.Messages) > 0 || tx.sources > 1 {
		clear(expect)
		c.Expect = expect
		for key, record := range tx.reads {
			c.Expect[key] = record.Stamp
		}
		if err := h.store.Commit(h.ctx, c); err != nil {
			if !errors.Is(err, store.ErrConflict) {
				h.doubt(changes)
			}
			return err
		}
	}
	tx.keepPlayers(c)
	for i := range changes {
		changes[i].happen(h)
	}
	for _, work := range tx.after {
		work()
	}
	return nil
}

// lastWrites keeps the last write of each key.
func lastWrites(writes []store.Write) []store.Write {
	seen := make(map[store.Key]bool, 8)
	last := make([]store.Write, 0, len(writes))
	for _, w := range slices.Backward(writes) {
		if !seen[w.Key] {
			seen[w.Key] = true
			last = append(last, w)
		}
	}
	return last
}

// keepPlayers leaves each connection here its player's record, which spares its
// next request a read. A copy that is stale costs only a conflict.
func (tx *Tx) keepPlayers(c store.Commit) {
	keep := func(key store.Key, stamp store.Stamp, value store.Value) {
		if key.Kind != kindPlayer {
			return
		}
		if client := tx.h.Client(tx.Game, key.ID); client != nil {
			client.record.Store(&copyOf{epoch: tx.epoch, stamp: stamp, value: value})
		}
	}
	if tx.fresh {
		for key, record := range tx.reads {
			keep(key, record.Stamp, record.Value)
		}
	}
	for _, w := range c.Writes {
		if w.Value != nil {
			keep(w.Key, c.Stamp, w.Value)
		} else {
			keep(w.Key, 0, nil)
		}
	}
}
