// Package queues takes a request for a match from match.join to a seat in a
// lobby. The store holds every request, and each step is one transaction, which
// is all that keeps a player out of two matches. Every node mirrors the live
// requests (board.go), and one node runs the rules over each queue (pass.go), so
// another can take its place at once. It imports hub, lobby, match, protocol,
// store and metrics.
package queues

import (
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
	"github.com/muster-net/muster/lobby/match"
	"github.com/muster-net/muster/metrics"
)

// Config is what matchmaking needs of its node.
type Config struct {
	Hub     *hub.Hub
	Store   store.Store
	Log     *slog.Logger
	Metrics prometheus.Registerer
	// Queues holds each game's queues. A game that has none gets match.Defaults.
	Queues map[string][]match.Config
	// Grace is how long a dropped player keeps a request, and a seat in its match.
	Grace time.Duration
	// Room reports whether the budget allows another lobby.
	Room func() bool
	// Blocks lists those whom a player has blocked.
	Blocks func(tx *hub.Tx, player string) []string
	// Server sends a new lobby to a listed server, and fails if none has room.
	Server func(tx *hub.Tx, s *lobby.State) error
}

// Matchmaker is one node's share of matchmaking.
type Matchmaker struct {
	cfg     Config
	metrics *metrics.Match
	// rules holds a pool for each queue, which stays empty and only checks
	// requests. The defaults are under the empty game id.
	rules map[string][]*match.Pool
	board *board
}

// New sets the hub's hooks, so it comes before the hub starts.
func New(cfg Config) *Matchmaker {
	m := &Matchmaker{cfg: cfg, rules: map[string][]*match.Pool{}}
	var names []string
	add := func(game string, queues []match.Config) {
		for _, queue := range queues {
			m.rules[game], names = append(m.rules[game], match.NewPool(queue)), append(names, queue.Name)
		}
	}
	add("", match.Defaults())
	for game, queues := range cfg.Queues {
		add(game, queues)
	}
	m.metrics, m.board = metrics.NewMatch(cfg.Metrics, names), newBoard(m)
	cfg.Hub.Handle(kindNews, m.board.receive)
	cfg.Hub.OnResync(m.board.reloadSoon)
	cfg.Hub.OnPresence(func(game, player string, _ bool) { m.board.doubt(game, player) })
	cfg.Hub.OnChange(m.observe)
	return m
}

// Start takes up the store's requests. It comes after the hub starts.
func (m *Matchmaker) Start() error {
	if err := m.board.reload(0); err != nil {
		return err
	}
	m.cfg.Hub.Go(m.board.run)
	return nil
}

// observe has requests follow the lobbies that they were made from.
func (m *Matchmaker) observe(c hub.Change) {
	if c.Before == nil {
		return
	}
	if slices.ContainsFunc(c.Events, func(e lobby.Event) bool { return e.Kind != lobby.Chatted && e.Kind != lobby.MemberUpdated }) {
		m.board.doubt(c.Game, c.After.ID)
	}
	if !c.After.Open() && slices.ContainsFunc(c.Before.Members, func(m *lobby.Member) bool { return m.Team > 0 }) {
		m.board.forgetLineup(c.Game, c.After.ID)
	}
}

func (m *Matchmaker) queuesOf(game string) []*match.Pool {
	if queues := m.rules[game]; queues != nil {
		return queues
	}
	return m.rules[""]
}

// queue finds a queue by its name as someone typed it.
func (m *Matchmaker) queue(game, name string) (*match.Pool, error) {
	queues := m.queuesOf(game)
	if i := slices.IndexFunc(queues, func(q *match.Pool) bool { return q.Name == name }); i >= 0 {
		return queues[i], nil
	}
	var names []string
	for _, q := range queues {
		names = append(names, q.Name)
	}
	return nil, protocol.Errorf(protocol.BadRequest, "queue is %.64q; this game has %s", name, strings.Join(names, ", "))
}
