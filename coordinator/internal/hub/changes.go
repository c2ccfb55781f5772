package hub

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
)

// update is one commit's effect on one lobby, as one node is to hear of it. Its
// stamps chain it to the commit before, which is how a node sees a gap.
type update struct {
	Game    string       `json:"game"`
	Prev    store.Stamp  `json:"prev"`
	Stamp   store.Stamp  `json:"stamp"`
	State   *lobby.State `json:"state"`
	Notices []notice     `json:"notices,omitempty"`
	// First says that the node had no member in the lobby before.
	First bool `json:"first,omitempty"`

	// taken is closed when an update that had to wait has been dealt with.
	taken chan struct{}
}

// notice is an event's frame, and the node's connections that get it.
type notice struct {
	Frame json.RawMessage `json:"frame"`
	Conns []uint64        `json:"conns"`
}

// change is a Change with the update for each node that has or had a member in it.
type change struct {
	Change
	prev, stamp store.Stamp
	nodes       []nodeUpdate
}

type nodeUpdate struct {
	node string
	*update
}

// changes gathers the transaction's steps by lobby.
func (tx *Tx) changes(stamp store.Stamp) []change {
	var changes []change
	for _, st := range tx.steps {
		i := slices.IndexFunc(changes, func(c change) bool { return c.After.ID == st.after.ID })
		if i < 0 {
			i = len(changes)
			changes = append(changes, change{
				Change: Change{Game: tx.Game, Before: st.before},
				prev:   tx.reads[lobbyKey(st.after.ID)].Stamp, stamp: stamp,
			})
			if st.before != nil {
				changes[i].involve(st.before.Members, false)
			}
		}
		c := &changes[i]
		c.After, c.Events = st.after, append(c.Events, st.events...)
		c.involve(st.after.Members, true)
		for _, e := range st.events {
			if e.Kind != lobby.Recovered && len(e.To) > 0 {
				c.notify(e.To, eventFrame(st.after.ID, e))
			}
		}
		if len(st.placed) > 0 {
			c.notify(st.placed, SnapshotFrame(st.after))
		}
	}
	for _, c := range changes {
		for _, n := range c.nodes {
			n.State = c.After
		}
	}
	return changes
}

func (c *change) updateFor(node string) *update {
	for _, n := range c.nodes {
		if n.node == node {
			return n.update
		}
	}
	return nil
}

func (c *change) involve(members []*lobby.Member, first bool) {
	for _, m := range members {
		if c.updateFor(m.Session.Node) == nil {
			c.nodes = append(c.nodes, nodeUpdate{m.Session.Node, &update{Game: c.Game, Prev: c.prev, Stamp: c.stamp, First: first}})
		}
	}
}

func (c *change) notify(to []*lobby.Member, frame []byte) {
	for _, n := range c.nodes {
		if conns := connsOn(n.node, to); len(conns) > 0 {
			n.Notices = append(n.Notices, notice{Frame: frame, Conns: conns})
		}
	}
}

func connsOn(node string, members []*lobby.Member) []uint64 {
	conns := make([]uint64, 0, len(members))
	for _, m := range members {
		if m.Here() && m.Session.Node == node {
			conns = append(conns, m.Session.Conn)
		}
	}
	return conns
}

// relisted reports whether the directory has anything to learn.
func (c *change) relisted() bool {
	if !c.Before.Listed() || !c.After.Listed() {
		return c.Before.Listed() || c.After.Listed()
	}
	return c.Before.Version != c.After.Version || !maps.Equal(hostPings(c.Before), hostPings(c.After))
}

// messages is what the commit tells other nodes.
func (c *change) messages(h *Hub) (messages []store.Message) {
	for _, n := range c.nodes {
		if n.node != h.ID {
			messages = append(messages, toNode(n.node, kindUpdate, Encode(n.update)))
		}
	}
	if c.relisted() {
		messages = append(messages, h.toAll(kindListing, Encode(listingOf(c.Game, c.After))))
	}
	if vacant(c.Before) != vacant(c.After) {
		messages = append(messages, h.toAll(kindVacancy, Encode(vacancyOf(c.Game, c.After))))
	}
	return messages
}

// happen tells this node of a change that it has committed. When it returns, the
// members here have been sent the events.
func (c *change) happen(h *Hub) {
	if c.relisted() {
		h.Directory.put(listingOf(c.Game, c.After))
	}
	if vacant(c.Before) != vacant(c.After) {
		h.vacancies.put(vacancyOf(c.Game, c.After))
	}
	if u := c.updateFor(h.ID); u != nil {
		if waiting := h.offer(u); waiting != nil {
			select {
			case <-waiting:
			case <-h.ctx.Done():
			}
		}
	}
	for _, e := range c.Events {
		if e.Kind == lobby.OwnerChanged && c.After.Kind == lobby.Game {
			h.metrics.HostMigrations.WithLabelValues(e.Reason).Inc()
		}
	}
	for _, observe := range h.onChange {
		observe(c.Change)
	}
}

// doubt has the lobbies of a commit whose outcome is unknown read again. If it
// did happen, no message will tell this node.
func (h *Hub) doubt(changes []change) {
	for _, c := range changes {
		if c.updateFor(h.ID) != nil {
			r := h.lockRoom(ref{c.Game, c.After.ID})
			r.suspect()
			r.mu.Unlock()
		}
	}
}

func (h *Hub) receiveUpdate(body []byte) {
	u := new(update)
	if err := json.Unmarshal(body, u); err != nil || u.State == nil {
		h.log.Warn("cannot read another node's update", "error", err)
		return
	}
	h.offer(u)
}
