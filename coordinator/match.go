package coordinator

import (
	"context"

	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/internal/queues"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/lobby"
	"github.com/muster-net/muster/lobby/match"
)

func (s *Server) serveMatches() {
	cfg := queues.Config{
		Hub: s.hub, Store: s.cfg.Store, Log: s.log, Metrics: s.cfg.Metrics, Grace: s.cfg.Grace,
		Queues: map[string][]match.Config{},
		Room: func() bool {
			lobbies, _ := s.hub.Totals()
			return lobbies < s.cfg.Budgets.Lobbies
		},
		Blocks: s.social.blockedBy,
		Server: func(tx *hub.Tx, l *lobby.State) error {
			var filters []protocol.Filter
			if l.Region != "" {
				filters = []protocol.Filter{{Key: "region", Op: "=", Value: l.Region}}
			}
			_, err := s.servers.place(tx, l.ID, filters, true)
			return err
		},
	}
	for _, game := range s.cfg.Games {
		cfg.Queues[game.ID] = game.Queues
	}
	m := queues.New(cfg)
	s.matchmaker = m

	handle(s, "match.join", func(c *call, req protocol.JoinMatch) (any, error) { return m.Join(c.Client, c.key, req) })
	handle(s, "match.get", func(c *call, req protocol.MatchRequest) (any, error) { return m.Get(c.Client, req.RequestID) })
	handle(s, "match.cancel", func(c *call, req protocol.MatchRequest) (any, error) { return m.Cancel(c.Client, c.key, req.RequestID) })
	handle(s, "match.accept", func(c *call, req protocol.MatchRequest) (any, error) { return m.Accept(c.Client, c.key, req.RequestID) })
	handle(s, "match.backfill", func(c *call, req protocol.Backfill) (any, error) {
		if err := checkLobbyID(req.LobbyID); err != nil {
			return nil, err
		}
		return m.Backfill(c.Client, c.key, req)
	})
	s.cfg.Auth.OnAttributes(func(_ context.Context, signed auth.Attributes) {
		if _, err := m.Trust(signed.Game, signed.PlayerID, signed.Values); err != nil {
			s.log.Warn("cannot keep the attributes of a sign-in", "game", signed.Game, "player", signed.PlayerID, "error", err)
		}
	})
}
