package admin

import (
	"github.com/muster-net/muster/coordinator/internal/queues"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/adminapi"
)

// shownWaiters is how many of a queue's requests are listed.
const shownWaiters = 20

func waiterOf(w queues.Waiter) adminapi.Waiter {
	view := adminapi.Waiter{MatchStatus: w.MatchStatus, Build: w.Build, LobbyID: w.LobbyID}
	for _, p := range w.Players {
		view.Members = append(view.Members, adminapi.Seeker{Player: protocol.Player{ID: p.ID, Name: w.Names[p.ID]}, Attributes: p.Attributes})
	}
	return view
}

// waiting returns the live request of a player or a lobby, if any.
func (s *service) waiting(c *call, game, subject string) (*adminapi.Waiter, error) {
	w, err := s.Matchmaker.Waiting(c.Context(), game, subject)
	if w == nil {
		return nil, err
	}
	return new(waiterOf(*w)), nil
}

func (s *service) serveQueues() {
	s.get("queues", s.listQueues)
	s.get("servers", func(c *call) (any, error) {
		games, err := s.games(c)
		servers := []adminapi.Server{}
		for _, game := range games {
			for _, listed := range s.Servers(game) {
				servers = append(servers, adminapi.Server{ListedServer: listed, Game: game})
			}
		}
		return adminapi.Servers{Servers: servers}, err
	})
	s.act("DELETE", "servers/{id}", "remove_server", func(c *call) (any, error) {
		missing := protocol.Errorf(protocol.NotFound, "no listed server has the id %.64q", c.id())
		_, err := s.locate(c, missing, func(game string) error { return s.RemoveServer(game, c.PathValue("id")) })
		return nil, err
	})
}

func (s *service) listQueues(c *call) (any, error) {
	games, err := s.games(c)
	all := []adminapi.Queue{}
	for i := 0; i < len(games) && err == nil; i++ {
		var found []queues.Queue
		found, err = s.Matchmaker.Queues(c.Context(), games[i], shownWaiters)
		for _, q := range found {
			view := adminapi.Queue{
				Game: games[i], Name: q.Config.Name, Teams: q.Config.Teams, TeamSize: [2]int{q.Config.TeamSize.Min, q.Config.TeamSize.Max},
				NodeID: q.Node, PlayersWaiting: q.Players, EstimatedSeconds: q.EstimatedSeconds, Longest: []adminapi.Waiter{},
			}
			for _, w := range q.Longest {
				view.Longest = append(view.Longest, waiterOf(w))
			}
			all = append(all, view)
		}
	}
	return adminapi.Queues{Queues: all}, err
}
