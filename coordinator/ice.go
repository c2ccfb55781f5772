package coordinator

import (
	"github.com/muster-net/muster/coordinator/protocol"
)

// RelayConfig is the relays that players are sent to.
type RelayConfig struct{}

type relays struct{}

func (s *Server) serveRelays() {
	s.relays = &relays{}
	handle(s, "ice.servers", func(c *call, req protocol.InLobby) (any, error) {
		_, _, err := c.seat(req.LobbyID)
		return protocol.ICEServers{Servers: []protocol.ICEServer{}}, err
	}).allowance = signals
	handle(s, "regions.list", func(*call, struct{}) (any, error) {
		return protocol.Regions{Regions: []protocol.Region{}}, nil
	})
}
