package netcode_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/clients/go/netcode"
	"github.com/muster-net/muster/clients/go/netcode/authority"
	"github.com/muster-net/muster/clients/go/netcode/lockstep"
	"github.com/muster-net/muster/clients/go/netcode/objects"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/toy"
)

// tally is the game of netcode-vectors.json.
type tally struct {
	world uint32
	loads int
	ran   map[uint32]uint32
}

func (*tally) Input() []byte  { return []byte("go") }
func (g *tally) Save() []byte { return binary.BigEndian.AppendUint32(nil, g.world) }

func (g *tally) Load(world []byte) error {
	g.loads++
	_, err := binary.Decode(world, binary.BigEndian, &g.world)
	return err
}

func (g *tally) Step(t lockstep.Turn) uint32 {
	g.world = toy.Step(g.world, t.Number, t.Joined, t.Left, t.Inputs, t.Random.Uint32())
	g.ran[t.Number] = g.world
	return g.world
}

// walk counts each player's steps.
type walk struct {
	walked map[string]int
	steps  int
	seen   string
}

func (w *walk) Apply(id string, input []byte)     { w.walked[id] += int(input[0]) }
func (*walk) Step(time.Duration)                  {}
func (w *walk) View(id string) []byte             { return fmt.Append(nil, id, " ", w.walked[id]) }
func (w *walk) Show(view []byte, _ time.Duration) { w.seen = string(view) }
func (*walk) Predict([]byte)                      {}

func (w *walk) Input() []byte {
	stride := min(w.steps, 1)
	w.steps -= stride
	return []byte{byte(stride)}
}

// player is testdata/player.html in Go. Its loop holds mu while it runs.
type player struct {
	t     *testing.T
	lobby *muster.Lobby
	crash func()

	mu       sync.Mutex
	tally    tally
	walk     walk
	lockstep *lockstep.Session
	objects  *objects.Table
	desyncs  [][2]uint32
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func enter(t *testing.T, url, code string) *player {
	links := muster.LinkOptions{Lag: 75 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.1, NoPortMapping: true}
	client, err := muster.Connect(t.Context(), muster.Config{Server: url, Game: "test", Links: links}, muster.Guest("Go"))
	must(t, err)
	p := &player{t: t, tally: tally{ran: map[uint32]uint32{}}, walk: walk{walked: map[string]int{}}}
	if code == "" {
		// A busy machine must not depose the host before the test means it to.
		p.lobby, err = client.Create(t.Context(), muster.LobbyOptions{HostWait: time.Hour})
	} else {
		p.lobby, err = client.Join(t.Context(), muster.Join{Code: code})
	}
	must(t, err)
	net := netcode.Over(p.lobby)
	p.lockstep, err = lockstep.New(net, &p.tally, lockstep.Options{
		Desync: func(turn, slot uint32) { p.desyncs = append(p.desyncs, [2]uint32{turn, slot}) },
	})
	must(t, err)
	walking, err := authority.New(net, &p.walk, 0)
	must(t, err)
	p.objects = objects.New(net, objects.Options{Requested: func(id, by string) { _ = p.objects.Give(id, by) }})

	ctx, stop := context.WithCancel(t.Context())
	var loop sync.WaitGroup
	loop.Go(func() {
		for frames := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-frames {
			p.do(func() {
				for client.Poll() != nil {
				}
				p.objects.Update()
				if err := errors.Join(p.lockstep.Update(), walking.Update()); err != nil {
					t.Error(err)
					stop()
				}
			})
		}
	})
	p.crash = func() {
		stop()
		loop.Wait()
		client.Disconnect()
	}
	t.Cleanup(p.crash)
	return p
}

func (p *player) do(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *player) await(what string, done func() bool) {
	p.t.Helper()
	rig.Eventually(p.t, what, func() (is bool) {
		p.do(func() { is = done() })
		return is
	})
}
