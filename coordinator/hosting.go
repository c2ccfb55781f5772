package coordinator

import (
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/lobby"
)

// serveHosting serves what decides who owns a lobby.
func (s *Server) serveHosting() {
	handle(s, "lobby.transfer", func(c *call, req protocol.AboutPlayer) (any, error) {
		return c.apply(req.LobbyID, lobby.Transfer{By: c.Player.ID, Player: req.PlayerID})
	})
	handle(s, "lobby.report_host", func(c *call, req protocol.ReportHost) (any, error) {
		return c.apply(req.LobbyID, lobby.ReportHost{Player: c.Player.ID, Term: int64(req.Term), Reachable: req.Reachable})
	})
	handle(s, "lobby.host_alive", func(c *call, req protocol.HostAlive) (any, error) {
		return c.apply(req.LobbyID, lobby.HostAlive{Player: c.Player.ID, Term: int64(req.Term), Busy: seconds(req.BusySeconds)})
	})
}
