package hub

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/muster-net/muster/coordinator/store"
)

const (
	beatInterval = 2 * time.Second
	// nodeLife is how long a node counts as alive after its last heartbeat.
	nodeLife = 8 * time.Second
)

// Node is a coordinator, as its last heartbeat described it.
type Node struct {
	ID          string    `json:"id"`
	Host        string    `json:"host"`
	Started     time.Time `json:"started"`
	Draining    bool      `json:"draining"`
	Connections int       `json:"connections"`
	// Lobbies and EscrowBytes are of the lobbies whose owner is on the node.
	Lobbies     int64 `json:"lobbies"`
	EscrowBytes int64 `json:"escrow_bytes"`
}

// cluster is what a hub knows of itself and the other nodes.
type cluster struct {
	started time.Time
	// Draining is set by the caller, and shown to the other nodes.
	Draining        atomic.Bool
	lobbies, escrow atomic.Int64
	others          atomic.Pointer[[]Node]
	lastBeat        time.Time // owned by beat
	// resync and sweepNow wake repair.
	resync, sweepNow chan struct{}
}

var hostname, _ = os.Hostname()

func (h *Hub) self() Node {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return Node{
		ID: h.ID, Host: hostname, Started: h.started.UTC(), Draining: h.Draining.Load(),
		Connections: len(h.clients), Lobbies: h.lobbies.Load(), EscrowBytes: h.escrow.Load(),
	}
}

func (h *Hub) otherNodes() []Node {
	if others := h.others.Load(); others != nil {
		return *others
	}
	return nil
}

// Nodes lists the live nodes, this one among them, by id.
func (h *Hub) Nodes() []Node {
	nodes := append(slices.Clone(h.otherNodes()), h.self())
	slices.SortFunc(nodes, func(a, b Node) int { return strings.Compare(a.ID, b.ID) })
	return nodes
}

// Totals counts the lobbies and escrow of all nodes; the others' as of their
// last heartbeat.
func (h *Hub) Totals() (lobbies, escrowBytes int64) {
	lobbies, escrowBytes = h.lobbies.Load()+h.vacancies.count.Load(), h.escrow.Load()
	for _, node := range h.otherNodes() {
		lobbies, escrowBytes = lobbies+node.Lobbies, escrowBytes+node.EscrowBytes
	}
	return lobbies, escrowBytes
}

func (h *Hub) writeSelf(ctx context.Context, value store.Value) error {
	write := store.Write{Key: store.Key{Kind: kindNode, ID: h.ID}, Value: value, TTL: nodeLife}
	return h.store.Commit(ctx, store.Commit{Game: store.Server, Stamp: store.NewStamp(), Writes: []store.Write{write}})
}

// beat says that this node lives, and notices any other that has stopped saying so.
func (h *Hub) beat() error {
	began := time.Now()
	err := h.writeSelf(h.ctx, store.JSON(h.self()))
	if err != nil {
		h.outage.Store(time.Now().UnixNano())
		return err
	}
	if !h.lastBeat.IsZero() && time.Since(h.lastBeat) > nodeLife {
		// The others may have taken this node for dead, and its players for away.
		listener{h}.Resync()
	}
	h.lastBeat = began
	before := h.otherNodes()
	if err := h.readNodes(); err != nil {
		return err
	}
	if slices.ContainsFunc(before, func(node Node) bool { return !h.Alive(node.ID) }) {
		signal(h.sweepNow)
	}
	return nil
}

func (h *Hub) readNodes() error {
	var others []Node
	err := h.store.Scan(h.ctx, store.Server, kindNode, func(r store.Record) error {
		node, err := store.Decode[Node](r)
		if err == nil && node.ID != h.ID && !slices.ContainsFunc(others, func(seen Node) bool { return seen.ID == node.ID }) {
			others = append(others, *node)
		}
		return err
	})
	if err == nil {
		h.others.Store(&others)
		h.metrics.Nodes.Set(float64(len(others) + 1))
	}
	return err
}

// Alive reports whether a node had a heartbeat when this one last looked.
func (h *Hub) Alive(id string) bool {
	return id == h.ID || slices.ContainsFunc(h.otherNodes(), func(node Node) bool { return node.ID == id })
}

// resign spares the other nodes the wait for this one's heartbeat to lapse.
func (h *Hub) resign() {
	if h.store.Shared() {
		_ = h.writeSelf(context.Background(), nil)
	}
}
