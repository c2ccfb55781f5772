package admin

import (
	"strconv"
	"strings"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/regions"
	"github.com/muster-net/muster/internal/adminapi"
)

const kindDrain = "drain"

func (s *service) serveCluster() {
	s.get("overview", s.overview)
	s.get("nodes", func(*call) (any, error) {
		var all adminapi.Nodes
		for _, node := range s.Hub.Nodes() {
			all.Nodes = append(all.Nodes, adminapi.Node(node))
		}
		return all, nil
	})
	s.get("relays", func(*call) (any, error) { return adminapi.Relays{Relays: s.relays()}, nil })

	s.Hub.Handle(kindDrain, func(body []byte) { s.SetDraining(string(body) == "true") })
	for method, draining := range map[string]bool{"POST": true, "DELETE": false} {
		verb := "resume"
		if draining {
			verb = "drain"
		}
		s.act(method, "nodes/{id}/drain", verb+"_node", func(c *call) (any, error) {
			if !s.Hub.Alive(c.id()) {
				return nil, protocol.Errorf(protocol.NotFound, "no live node has the id %.64q; list them for theirs", c.id())
			}
			if err := s.Store.Ping(c.Context()); err != nil && c.id() != s.Hub.ID {
				return nil, err // the message would be lost
			}
			s.Hub.SendNode(c.id(), kindDrain, strconv.AppendBool(nil, draining))
			return nil, nil
		})
		s.act(method, "relays/{id}/drain", verb+"_relay", func(c *call) (any, error) {
			if s.Relays == nil {
				return nil, protocol.Errorf(protocol.NotFound, "this server has no relays")
			}
			return nil, s.Relays.SetDraining(c.Context(), strings.TrimSpace(c.PathValue("id")), draining)
		})
	}
}

func (s *service) relays() []regions.Relay {
	if s.Relays == nil {
		return []regions.Relay{}
	}
	return append([]regions.Relay{}, s.Relays.List()...)
}

func (s *service) overview(c *call) (any, error) {
	games, err := s.games(c)
	o := adminapi.Overview{Games: append([]string{}, games...), NodeID: s.Hub.ID}
	o.Lobbies, _ = s.Hub.Totals()
	for _, node := range s.Hub.Nodes() {
		o.Nodes, o.Connections = o.Nodes+1, o.Connections+node.Connections
	}
	for _, relay := range s.relays() {
		if relay.State == regions.Healthy {
			o.Relays++
		}
	}
	return o, err
}
