package embedded

import (
	"context"
	"slices"
	"sync"

	"github.com/muster-net/muster/coordinator/store"
)

// maxQueued bounds the messages that wait for one listener. Beyond it they are
// dropped, and the listener is told to resync.
const maxQueued = 1 << 16

// topics hands messages to each listener on a goroutine of its own, so that a
// listener may take locks which a committer holds.
type topics struct {
	mu        sync.Mutex // guards these, and each listener's queue and missed
	listeners []*listener
	closed    bool
}

type listener struct {
	topics []string
	wake   chan struct{}
	stop   context.CancelFunc
	queue  []store.Message
	missed bool
}

// Publish implements store.Store.
func (s *Store) Publish(m store.Message) { s.topics.publish(m) }

// Listen implements store.Store.
func (s *Store) Listen(ctx context.Context, to store.Listener, topics ...string) error {
	t := &s.topics
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return errClosed
	}
	ctx, stop := context.WithCancel(ctx)
	l := &listener{topics: slices.Clone(topics), wake: make(chan struct{}, 1), stop: stop}
	t.listeners = append(t.listeners, l)
	go t.deliver(ctx, l, to)
	return nil
}

func (t *topics) publish(messages ...store.Message) {
	if len(messages) == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range t.listeners {
		for _, m := range messages {
			if !slices.Contains(l.topics, m.Topic) {
				continue
			}
			if len(l.queue) < maxQueued {
				l.queue = append(l.queue, m)
			} else {
				l.missed = true
			}
			select {
			case l.wake <- struct{}{}:
			default:
			}
		}
	}
}

func (t *topics) deliver(ctx context.Context, l *listener, to store.Listener) {
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.listeners = slices.DeleteFunc(t.listeners, func(other *listener) bool { return other == l })
	}()
	var batch []store.Message
	for {
		select {
		case <-l.wake:
		case <-ctx.Done():
			return
		}
		t.mu.Lock()
		missed := l.missed
		batch, l.queue, l.missed = l.queue, batch[:0], false
		t.mu.Unlock()
		for _, m := range batch {
			if ctx.Err() != nil {
				return
			}
			to.Receive(m)
		}
		clear(batch)
		if missed {
			to.Resync()
		}
	}
}

func (t *topics) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	for _, l := range t.listeners {
		l.stop()
	}
}
