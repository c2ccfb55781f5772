package lockstep

import (
	"encoding/binary"
	"errors"
	"testing"
	"time"

	"github.com/muster-net/muster/clients/go/netcode/internal/sim"
	"github.com/muster-net/muster/internal/rig/toy"
)

// tally is the game of the vectors: its world is one number, which every part of
// a turn changes. Its save is padded to size.
type tally struct {
	world uint32
	size  int
	// asked counts the inputs given. Each is that count, so a lost or repeated one shows.
	asked        uint16
	saves, loads int
	ran          map[uint32]uint32
	turns        []Turn
	ranAt        []time.Duration
	clock        *time.Duration
	work         func()
}

func (g *tally) Input() []byte {
	g.asked++
	return binary.BigEndian.AppendUint16(nil, g.asked)
}

func (g *tally) Step(t Turn) uint32 {
	if g.work != nil {
		g.work()
	}
	g.world = toy.Step(g.world, t.Number, t.Joined, t.Left, t.Inputs, t.Random.Uint32())
	if g.clock != nil {
		g.ran[t.Number], g.turns, g.ranAt = g.world, append(g.turns, t), append(g.ranAt, *g.clock)
	}
	return g.world
}

func (g *tally) Save() []byte {
	g.saves++
	world := binary.BigEndian.AppendUint32(nil, g.world)
	for len(world) < g.size {
		world = append(world, byte(len(world)%251))
	}
	return world
}

func (g *tally) Load(world []byte) error {
	for i := 4; i < len(world); i++ {
		if world[i] != byte(i%251) {
			return errors.New("the padding is wrong")
		}
	}
	g.loads++
	_, err := binary.Decode(world, binary.BigEndian, &g.world)
	return err
}

type player struct {
	*sim.Player
	*tally
	session *Session
	desyncs [][2]uint32
	replay  []byte
	err     error
}

type table struct {
	*sim.Lobby
	t    *testing.T
	size int
}

// newTable starts a game at a round trip of 150 ms and more, with a tenth of the messages lost.
func newTable(t *testing.T, seed uint64, count int) (*table, []*player) {
	tb := &table{Lobby: sim.New(t, seed), t: t, size: 40_000}
	tb.Lag, tb.Jitter, tb.Loss = 75*time.Millisecond, 30*time.Millisecond, 0.1
	var players []*player
	for range count {
		players = append(players, tb.join())
	}
	return tb, players
}

func (tb *table) join() *player { return tb.start(tb.Join()) }

// start starts a member's game, or starts it again.
func (tb *table) start(member *sim.Player) *player {
	p := &player{Player: member, tally: &tally{size: tb.size, ran: map[uint32]uint32{}, clock: &tb.Now}}
	var err error
	p.session, err = New(member, p.tally, Options{
		Desync: func(turn, slot uint32) { p.desyncs = append(p.desyncs, [2]uint32{turn, slot}) },
		Record: func(piece []byte) { p.replay = append(p.replay, piece...) },
	})
	if err != nil {
		tb.t.Fatal(err)
	}
	p.Loop = func() { p.err = p.session.Update() }
	return p
}

// agree plays on until all are in the game, and checks that they then have one world.
func (tb *table) agree(players ...*player) {
	tb.t.Helper()
	tb.Run(time.Second)
	tb.Until("everyone plays", time.Minute, func() bool {
		for _, p := range players {
			if p.err != nil {
				tb.t.Fatalf("%s: %v", p.ID, p.err)
			}
			if !p.session.Progress().Playing {
				return false
			}
		}
		return true
	})
	turn := players[0].session.turn + 20
	tb.Run(5 * time.Second)
	for _, p := range players {
		if sum, ran := p.ran[turn]; !ran || sum != players[0].ran[turn] {
			tb.t.Fatalf("at turn %d, %s has %08x and %s has %08x", turn, p.ID, sum, players[0].ID, players[0].ran[turn])
		}
	}
}

// unbroken checks that a player ran every turn once, with no snapshot, and that
// each of their inputs ran once and in order.
func (tb *table) unbroken(p *player) {
	tb.t.Helper()
	inputs := uint16(0)
	for i, turn := range p.turns {
		if turn.Number != uint32(i) {
			tb.t.Fatalf("%s ran turn %d in place of %d", p.ID, turn.Number, i)
		}
		for _, input := range turn.Inputs {
			if input.Slot != p.Slot {
				continue
			}
			if inputs++; len(input.Data) != 2 || binary.BigEndian.Uint16(input.Data) != inputs {
				tb.t.Fatalf("in turn %d, %s has input %x in place of %04x", i, p.ID, input.Data, inputs)
			}
		}
	}
	if p.loads != 0 || int(inputs) != len(p.turns) {
		tb.t.Fatalf("%s loaded %d worlds, and played %d of %d turns", p.ID, p.loads, inputs, len(p.turns))
	}
}

// longestPause is between the turns that a player has run since the given count.
func (p *player) longestPause(since int) (longest time.Duration) {
	for i := since + 1; i < len(p.ranAt); i++ {
		longest = max(longest, p.ranAt[i]-p.ranAt[i-1])
	}
	return longest
}

// leftAt lists the turns at which a player saw a slot leave.
func (p *player) leftAt(slot uint32) (turns []uint32) {
	for _, turn := range p.turns {
		for _, left := range turn.Left {
			if left == slot {
				turns = append(turns, turn.Number)
			}
		}
	}
	return turns
}
