// Package latejoin measures what a newcomer's download of a 50 MiB world costs
// the others in a lockstep game, over real links on loopback:
//
//	go test ./bench/latejoin -bench . -benchtime 1x
//
// A turn's time is from the turn before it, at each of three players. The quiet
// figure comes from just before and just after the join, so that drift cancels.
package latejoin

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/clients/go/netcode"
	"github.com/muster-net/muster/clients/go/netcode/lockstep"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/musterrig"
)

const (
	worldSize = 50 << 20
	page      = 4096
	// quietFor outlasts the host's log of turns, so that the newcomer needs the world.
	quietFor = 32 * time.Second
)

// times are by whether a join was under way.
type times struct {
	sync.Mutex
	joining bool
	turns   map[bool][]time.Duration
}

// game changes a random page of its world in each turn, and checks that page.
type game struct {
	world   []byte
	times   *times
	last    time.Time
	playing atomic.Bool
}

func (*game) Input() []byte             { return []byte("move") }
func (g *game) Save() []byte            { return bytes.Clone(g.world) }
func (g *game) Load(world []byte) error { g.world = world; return nil }

func (g *game) Step(t lockstep.Turn) uint32 {
	if g.times != nil && g.playing.Load() {
		g.times.Lock()
		g.times.turns[g.times.joining] = append(g.times.turns[g.times.joining], time.Since(g.last))
		g.times.Unlock()
	}
	g.last = time.Now()
	changed := g.world[t.Random.Below(worldSize/page)*page:][:page]
	binary.BigEndian.PutUint32(changed, t.Number)
	return crc32.ChecksumIEEE(changed)
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// play starts a player with the default options, and gives their lobby's code.
func play(b *testing.B, config muster.Config, code string, g *game) string {
	client, err := muster.Connect(b.Context(), config, muster.Guest("player"))
	check(b, err)
	var lobby *muster.Lobby
	if code == "" {
		lobby, err = client.Create(b.Context(), muster.LobbyOptions{HostWait: time.Hour})
	} else {
		lobby, err = client.Join(b.Context(), muster.Join{Code: code})
	}
	check(b, err)
	session, err := lockstep.New(netcode.Over(lobby), g, lockstep.Options{
		Desync: func(turn, slot uint32) { b.Errorf("slot %d is out of step at turn %d", slot, turn) },
	})
	check(b, err)
	ctx, stop := context.WithCancel(b.Context())
	var loop sync.WaitGroup
	loop.Go(func() {
		for frames := time.Tick(2 * time.Millisecond); ctx.Err() == nil; <-frames {
			for client.Poll() != nil {
			}
			if err := session.Update(); err != nil {
				b.Error(err)
				return
			}
			g.playing.Store(session.Progress().Playing)
		}
	})
	b.Cleanup(func() {
		stop()
		loop.Wait()
		client.Disconnect()
	})
	return lobby.Code()
}

func BenchmarkLateJoin(b *testing.B) {
	for _, route := range []muster.Route{muster.Direct, muster.Relay, muster.WebSocket} {
		b.Run(string(route), func(b *testing.B) {
			config := muster.Config{Server: musterrig.Start(b).URL, Game: "bench", Links: muster.LinkOptions{Route: route}}
			world, measured := make([]byte, worldSize), &times{turns: map[bool][]time.Duration{}}
			rand.Read(world)
			code := ""
			for range 3 {
				g := &game{world: bytes.Clone(world), times: measured}
				code = play(b, config, code, g)
				rig.Eventually(b, "the player is in the game", g.playing.Load)
			}
			phase := func(joining bool) {
				measured.Lock()
				defer measured.Unlock()
				measured.joining = joining
			}
			time.Sleep(quietFor)
			phase(true)
			newcomer, began := &game{}, time.Now()
			for play(b, config, code, newcomer); !newcomer.playing.Load(); time.Sleep(10 * time.Millisecond) {
				if b.Failed() || time.Since(began) > 5*time.Minute {
					b.Fatal("the newcomer did not enter")
				}
			}
			b.ReportMetric(time.Since(began).Seconds(), "join-s")
			phase(false)
			time.Sleep(quietFor)

			measured.Lock()
			defer measured.Unlock()
			ms := func(joining bool, percentile int) float64 {
				sorted := slices.Sorted(slices.Values(measured.turns[joining]))
				return sorted[(len(sorted)-1)*percentile/100].Seconds() * 1000
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ms(false, 99), "quiet-p99-ms")
			b.ReportMetric(ms(true, 99), "joining-p99-ms")
			b.ReportMetric(100*(ms(true, 99)/ms(false, 99)-1), "p99-rise-%")
			b.ReportMetric(ms(true, 100), "joining-max-ms")
		})
	}
}
