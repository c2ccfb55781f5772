package admin

import (
	"github.com/muster-net/muster/coordinator/internal/queues"
	"github.com/muster-net/muster/coordinator/protocol"
)

// shownWaiters is how many of a queue's requests are listed.
const shownWaiters = 20

type queue struct {
	Game             string   `json:"game"`
	Name             string   `json:"name"`
	Teams            int      `json:"teams"`
	TeamSize         [2]int   `json:"team_size"`
	NodeID           string   `json:"node_id"`
	PlayersWaiting   int      `json:"players_waiting"`
	EstimatedSeconds *float64 `json:"estimated_seconds,omitempty"`
	Longest          []waiter `json:"longest"`
}

// A waiter is a live request for a match. It says nothing of who blocked whom.
type waiter struct {
	protocol.MatchStatus
	Build string `json:"build,omitempty"`
	// LobbyID is the party, or the lobby that wants backfill.
	LobbyID string   `json:"lobby_id,omitempty"`
	Members []seeker `json:"members"`
}

type seeker struct {
	protocol.Player
	Attributes map[string]any `json:"attributes,omitempty"`
}

func waiterOf(w queues.Waiter) waiter {
	view := waiter{MatchStatus: w.MatchStatus, Build: w.Build, LobbyID: w.LobbyID}
	for _, p := range w.Players {
		view.Members = append(view.Members, seeker{protocol.Player{ID: p.ID, Name: w.Names[p.ID]}, p.Attributes})
	}
	return view
}

// waiting returns the live request of a player or a lobby, if any.
func (s *service) waiting(c *call, game, subject string) (*waiter, error) {
	w, err := s.Matchmaker.Waiting(c.Context(), game, subject)
	if w == nil {
		return nil, err
	}
	return new(waiterOf(*w)), nil
}

func (s *service) serveQueues() {
	s.get("queues", s.listQueues)
	s.get("servers", func(c *call) (any, error) {
		type server struct {
			protocol.ListedServer
			Game string `json:"game"`
		}
		games, err := s.games(c)
		servers := []server{}
		for _, game := range games {
			for _, listed := range s.Servers(game) {
				servers = append(servers, server{listed, game})
			}
		}
		return map[string][]server{"servers": servers}, err
	})
	s.act("DELETE", "servers/{id}", "remove_server", func(c *call) (any, error) {
		missing := protocol.Errorf(protocol.NotFound, "no listed server has the id %.64q", c.id())
		_, err := s.locate(c, missing, func(game string) error { return s.RemoveServer(game, c.PathValue("id")) })
		return nil, err
	})
}

func (s *service) listQueues(c *call) (any, error) {
	games, err := s.games(c)
	all := []queue{}
	for i := 0; i < len(games) && err == nil; i++ {
		var found []queues.Queue
		found, err = s.Matchmaker.Queues(c.Context(), games[i], shownWaiters)
		for _, q := range found {
			view := queue{
				Game: games[i], Name: q.Config.Name, Teams: q.Config.Teams, TeamSize: [2]int{q.Config.TeamSize.Min, q.Config.TeamSize.Max},
				NodeID: q.Node, PlayersWaiting: q.Players, EstimatedSeconds: q.EstimatedSeconds, Longest: []waiter{},
			}
			for _, w := range q.Longest {
				view.Longest = append(view.Longest, waiterOf(w))
			}
			all = append(all, view)
		}
	}
	return map[string][]queue{"queues": all}, err
}
