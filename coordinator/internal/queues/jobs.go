package queues

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/store"
)

const (
	// workers bounds the transactions that a board has under way.
	workers = 32
	// retryWait is how long a queue rests after a match could not be placed.
	retryWait = time.Second
)

// jobs is the board's work on the store. An entry is in one job at a time, so
// the requests bound their number.
type jobs struct {
	// pending holds work for another goroutine, which returns the rest of it for run.
	pending []func() (then func())
	running int
	group   sync.WaitGroup
}

func (b *board) dispatch() {
	for ; len(b.pending) > 0 && b.running < workers; b.running++ {
		job := b.pending[0]
		b.pending[0], b.pending = nil, b.pending[1:]
		b.group.Go(func() {
			then := job()
			b.post(func() {
				b.running--
				then()
			})
		})
	}
}

// edit runs work on the requests of entries, which are out of their pool
// meanwhile. If it fails or reports false, their queue rests.
func (b *board) edit(entries []*entry, work func(*edit) bool) {
	l, lane := entries[0].line, entries[0].ID
	for _, e := range entries {
		e.busy, e.doubted = true, false
		b.unlist(e)
	}
	b.pending = append(b.pending, func() func() {
		asOf, done := b.clock.Load(), false
		err := b.m.cfg.Hub.Do(l.game, lane, func(tx *hub.Tx) error {
			_, err := b.m.change(tx, asOf, func(e *edit) (any, error) {
				done = work(e)
				return nil, nil
			})
			return err
		})
		b.suspect(err)
		if err != nil && !errors.Is(err, store.ErrUnavailable) && !errors.Is(err, context.Canceled) {
			b.m.cfg.Log.Error("cannot change a request for a match", "game", l.game, "queue", l.id, "error", err)
		}
		return func() {
			if err != nil || !done {
				l.resting = time.Now().Add(retryWait)
			}
			for _, e := range entries {
				if e.busy, e.doubted = false, e.doubted || err != nil; l.entries[e.ID] == e {
					b.list(e)
				}
			}
		}
	})
}

func (b *board) reviewSoon(e *entry) {
	if e.doubted = true; e.busy {
		return
	}
	id := e.ID
	b.edit([]*entry{e}, func(e *edit) bool {
		e.review(e.request(id))
		return true
	})
}

func (b *board) forgetLineup(game, lobbyID string) {
	b.post(func() {
		b.pending = append(b.pending, func() func() {
			// Should this fail, the record expires by itself.
			_ = b.m.cfg.Hub.Do(game, "lineups", func(tx *hub.Tx) error {
				tx.Delete(lineupKey(lobbyID))
				return nil
			})
			return func() {}
		})
	})
}
