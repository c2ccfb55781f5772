package faults

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/wire"
)

// contest is one lobby, its players and all that they were told.
type contest struct {
	id      string
	players []*player
	// clock orders calls and returns across goroutines.
	clock atomic.Int64

	mu      sync.Mutex // guards the rest
	history []porcupine.Operation
	owners  map[uint32]string
	// versions is the highest that each player has been sent.
	versions [perLobby]uint64
	faults   []string
}

func newContest(t *testing.T, urls []string, random *rand.Rand) *contest {
	c := &contest{owners: map[uint32]string{}}
	for i := range perLobby {
		c.players = append(c.players, newPlayer(t, urls, random, func(name string, raw []byte) { c.hear(i, name, raw) }))
	}
	// No grace ends in the test, so only requests change the lobby.
	reply, _ := c.players[0].do("lobby.create", wire.M{"capacity": capacity, "grace_seconds": 3600})
	c.id = wire.As[protocol.Joined](t, reply).Lobby.ID
	return c
}

func newPlayer(t *testing.T, urls []string, random *rand.Rand, heard func(string, []byte)) *player {
	return &player{t: t, session: wire.SignIn(t, urls[0], "test", "Player"), urls: urls, random: rand.New(rand.NewPCG(random.Uint64(), 0)), heard: heard}
}

func (c *contest) hear(by int, name string, raw []byte) {
	var frame struct {
		protocol.OwnerChanged
		Lobby   *protocol.Lobby  `json:"lobby"`
		Lobbies []protocol.Lobby `json:"lobbies"`
	}
	_ = json.Unmarshal(raw, &frame)
	if frame.Lobby != nil {
		frame.Lobbies = append(frame.Lobbies, *frame.Lobby)
	}
	if name == "lobby.owner_changed" {
		frame.Lobbies = append(frame.Lobbies, protocol.Lobby{Term: frame.Term, OwnerID: frame.OwnerID})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.versions[by] = max(c.versions[by], frame.Version)
	for _, l := range frame.Lobbies {
		c.versions[by] = max(c.versions[by], l.Version)
		if first, seen := c.owners[l.Term]; seen && first != l.OwnerID {
			c.faults = append(c.faults, fmt.Sprintf("term %d has two owners", l.Term))
		}
		c.owners[l.Term] = l.OwnerID
		if len(l.Members) > capacity {
			c.faults = append(c.faults, fmt.Sprintf("%d members have %d seats", len(l.Members), capacity))
		}
	}
}

// move has a player join and look, and then act on what they saw, which may be
// out of date by then.
func (c *contest) move(by int) {
	random := c.players[by].random
	seen := c.record(request{op: "lobby.join", by: by})
	ops := []string{"lobby.update", "lobby.transfer", "lobby.transfer", "lobby.kick", "lobby.leave"}
	r := request{op: ops[random.IntN(len(ops))], by: by, subject: random.IntN(perLobby), note: 1 + random.IntN(1e9)}
	if len(seen.Members) > 0 {
		r.subject = c.number(seen.Members[random.IntN(len(seen.Members))].ID)
	}
	if r.op == "lobby.leave" && by == 0 || r.op == "lobby.kick" && (r.subject == 0 || r.subject == by) {
		r.op = "lobby.update"
	}
	c.record(r)
}

func (c *contest) record(r request) (l protocol.Lobby) {
	p, fields := c.players[r.by], wire.M{"lobby_id": c.id}
	switch r.op {
	case "lobby.update":
		fields["data"] = wire.M{fmt.Sprint(r.by): r.note}
	case "lobby.kick", "lobby.transfer":
		fields["player_id"] = c.players[r.subject].id()
	}
	call := c.clock.Add(1)
	reply, refusal := p.do(r.op, fields)
	operation := porcupine.Operation{ClientId: r.by, Input: r, Call: call, Return: c.clock.Add(1), Output: outcome{refusal: refusal}}
	if r.op == "lobby.join" && refusal == "" {
		c.hear(r.by, "", reply)
		l = wire.As[protocol.Joined](p.t, reply).Lobby
		operation.Output = outcome{seen: c.tableOf(l)}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history = append(c.history, operation)
	return l
}

func (c *contest) number(id string) int {
	return slices.IndexFunc(c.players, func(p *player) bool { return p.id() == id })
}

func (c *contest) tableOf(l protocol.Lobby) table {
	s := table{owner: c.number(l.OwnerID)}
	for _, m := range l.Members {
		s.members += string(digit(c.number(m.ID)))
	}
	for i := range s.notes {
		_, _ = fmt.Sscan(fmt.Sprint(l.Data[fmt.Sprint(i)]), &s.notes[i])
	}
	return s
}

// converge waits until every member has been sent the lobby's last version.
func (c *contest) converge(t *testing.T) {
	rig.Eventually(t, "every member holds the last version", func() bool {
		l := c.record(request{op: "lobby.join"})
		return !slices.ContainsFunc(l.Members, func(m protocol.Member) bool {
			by := c.number(m.ID)
			_, _ = c.players[by].do("ping", wire.M{})
			return c.versions[by] < l.Version
		})
	})
}

// judge lists what is wrong with the history. Its last read shows that nothing
// acknowledged was lost.
func (c *contest) judge() []string {
	c.record(request{op: "lobby.join"})
	if result := porcupine.CheckOperationsTimeout(model, c.history, 2*time.Minute); result != porcupine.Ok {
		return append(c.faults, fmt.Sprintf("porcupine finds %d requests %s", len(c.history), result))
	}
	return c.faults
}
