// Package hub keeps players and lobbies in the store and in step across nodes.
// Every change is a transaction (tx.go) that is committed with others waiting in
// its lane (commit.go). Its events reach each node's copy of the lobby in order
// (room.go), and what a failure loses is put right from the store (repair.go).
// It imports lobby, store, protocol, socket and metrics, and handles no op.
package hub

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
	"github.com/muster-net/muster/metrics"
)

// Hub is one node's share of the server.
type Hub struct {
	// ID names this node for as long as the process lives.
	ID string
	// Directory holds every listed lobby of every node.
	Directory Directory

	store   store.Store
	log     *slog.Logger
	metrics *metrics.Coordinator
	ctx     context.Context
	stop    context.CancelFunc
	loops   sync.WaitGroup

	// These are filled before Start, and only read after it.
	handlers   map[string]func([]byte)
	onChange   []func(Change)
	onPresence []func(game, player string, online bool)
	onResync   []func()

	mu      sync.RWMutex // guards the three maps; taken after a room's lock
	clients map[uint64]*Client
	players map[ref]*Client
	rooms   map[ref]*room

	lanesMu sync.Mutex
	lanes   map[ref]*lane

	vacancies vacancies

	lastConn atomic.Uint64
	// outage is when the store was last found or known to be away, in Unix nanoseconds.
	outage atomic.Int64
	cluster
}

// ref names a player, lobby or lane within its game.
type ref struct{ game, id string }

// New returns a hub that does nothing until Start.
func New(st store.Store, log *slog.Logger, m *metrics.Coordinator) *Hub {
	h := &Hub{
		ID: NewID(), store: st, log: log, metrics: m,
		handlers: map[string]func([]byte){},
		clients:  map[uint64]*Client{}, players: map[ref]*Client{}, rooms: map[ref]*room{}, lanes: map[ref]*lane{},
	}
	h.ctx, h.stop = context.WithCancel(context.Background())
	h.started, h.resync, h.sweepNow = time.Now(), make(chan struct{}, 1), make(chan struct{}, 1)
	h.Directory.init()
	h.vacancies.until = map[ref]time.Time{}
	h.Handle(kindUpdate, h.receiveUpdate)
	h.Handle(kindListing, h.receiveListing)
	h.Handle(kindVacancy, h.vacancies.receive)
	h.Handle(kindFrame, h.receiveFrame)
	return h
}

// Start joins the other nodes and takes up the lobbies that no live node keeps.
func (h *Hub) Start() error {
	if h.store.Shared() {
		if err := h.store.Listen(h.ctx, listener{h}, topicAll, topicOf(h.ID)); err != nil {
			return err
		}
		if err := h.beat(); err != nil {
			return err
		}
		h.Every(beatInterval, func() { _ = h.beat() })
	} else {
		h.metrics.Nodes.Set(1)
	}
	if err := h.sweep(); err != nil {
		return err
	}
	h.loops.Go(h.repair)
	return nil
}

// Stop abandons what the hub is doing, without waiting.
func (h *Hub) Stop() { h.stop() }

// Close stops the hub's work and tells the other nodes to take it over.
func (h *Hub) Close() {
	h.stop()
	h.loops.Wait()
	h.resign()
}

// Context ends when the hub closes.
func (h *Hub) Context() context.Context { return h.ctx }

// Go runs work, which must end with Context, and has Close wait for it.
func (h *Hub) Go(work func()) { h.loops.Go(work) }

// Every runs work at an interval until Close.
func (h *Hub) Every(interval time.Duration, work func()) {
	h.Go(func() {
		for h.Sleep(interval) {
			work()
		}
	})
}

// Sleep waits, and reports whether the hub is still open.
func (h *Hub) Sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-h.ctx.Done():
		return false
	}
}

// Change is one commit's effect on one lobby. Before is nil for a new lobby, and
// After is no longer Open for one that has closed.
type Change struct {
	Game          string
	Before, After *lobby.State
	Events        []lobby.Event
}

// OnChange calls observe after each change that this node commits, so once
// across all nodes. Like every hook, it is set before Start and must not block.
func (h *Hub) OnChange(observe func(Change)) { h.onChange = append(h.onChange, observe) }

// OnPresence calls observe on the node that finds a player to have come online
// or gone offline.
func (h *Hub) OnPresence(observe func(game, player string, online bool)) {
	h.onPresence = append(h.onPresence, observe)
}

// OnResync calls observe when messages or writes may have been lost, once
// lobbies and players are back in the store. Unlike other hooks it may use the store.
func (h *Hub) OnResync(observe func()) { h.onResync = append(h.onResync, observe) }

// MaxID is longer than any id that the server makes, and keeps what a caller sends
// in place of one out of the store's keys.
const MaxID = 128

// NewID returns 100 random bits as text.
func NewID() string { return strings.ToLower(rand.Text()[:20]) }
