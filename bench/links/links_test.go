//go:build linux

// Package links measures how fast links form and recover, and which NAT pairings
// go direct, beside stock pion/webrtc. It runs in the NAT lab, so it needs root:
//
//	go test ./bench/links -bench . -benchtime 1x
package links

import (
	"fmt"
	"slices"
	"testing"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/internal/rig/natlab"
	"github.com/muster-net/muster/internal/rig/natlab/play"
)

const (
	ours, theirs = "muster", "stock"
	trials       = 7
)

func TestMain(m *testing.M) { play.Main(m, map[string]play.Game{theirs: stock}) }

type bench struct {
	*testing.B
	lab *play.Lab
	// samples are by row, then by game.
	samples map[string]map[string][]time.Duration
	rows    []string
}

func BenchmarkLinks(t *testing.B) {
	b := &bench{B: t, lab: play.NewLab(t, "--rate-limits", "off"), samples: map[string]map[string][]time.Duration{}}
	// Stock takes half a minute to give up, and is idle meanwhile.
	stranded, other, cut := b.cutDirect(theirs)
	for range trials {
		for _, game := range []string{ours, theirs} {
			b.form(game, natlab.PortRestricted, muster.Direct)
			b.form(game, natlab.Symmetric, muster.Relay)
		}
	}
	const pause = "pause when the direct route dies (stock: until it fails)"
	for range trials {
		first, second, _ := b.cutDirect(ours)
		var longest time.Duration
		for _, p := range []*play.Player{first, second} {
			// Await also fails if a reliable message went missing.
			on := p.Await("the relay", func(s play.Status) bool { return s.Route == muster.Relay })
			longest = max(longest, p.Await("more data", func(s play.Status) bool { return s.Reliable > on.Reliable+5 }).LongestPause)
		}
		b.record(pause, ours, longest)
		first.Kill()
		second.Kill()
	}
	b.record(pause, theirs, stranded.Await("failure", func(s play.Status) bool { return s.Route == failed }).Reached[failed].Sub(cut))
	stranded.Kill()
	other.Kill()

	fmt.Printf("\n| median (least to most) of %d trials | Muster | stock pion/webrtc |\n| --- | --- | --- |\n", trials)
	for _, row := range b.rows {
		fmt.Printf("| %s | %s | %s |\n", row, summary(b.samples[row][ours]), summary(b.samples[row][theirs]))
	}
	fmt.Printf("| NAT pairings that connect; that go direct | %s | %s |\n\n", b.pairings(ours), b.pairings(theirs))
	t.ReportMetric(0, "ns/op")
}

func (b *bench) record(row, game string, sample time.Duration) {
	if b.samples[row] == nil {
		b.samples[row], b.rows = map[string][]time.Duration{}, append(b.rows, row)
	}
	b.samples[row][game] = append(b.samples[row][game], sample)
}

func summary(samples []time.Duration) string {
	slices.Sort(samples)
	ms := func(i int) float64 { return samples[i].Seconds() * 1000 }
	if len(samples) == 1 {
		return fmt.Sprintf("%.0f ms, one trial", ms(0))
	}
	return fmt.Sprintf("%.1f ms (%.1f to %.1f)", ms(len(samples)/2), ms(0), ms(len(samples)-1))
}

func playing(p *play.Player, route muster.Route) play.Status {
	return p.Await("data by "+string(route), func(s play.Status) bool { return s.Route == route && s.Reliable > 0 })
}

// form times a link from the reply to the second player's join.
func (b *bench) form(game string, kind natlab.Kind, route muster.Route) {
	first, second := b.lab.Pair(b, b.lab.Player(kind), b.lab.Player(kind), play.Plan{Game: game})
	host, joiner := playing(first, route), playing(second, route)
	b.record(fmt.Sprintf("join reply to first message delivered, %s NATs", kind), game, host.First.Sub(joiner.Joined))
	b.record(fmt.Sprintf("until the route is %s at both ends", route), game,
		max(host.Reached[route].Sub(joiner.Joined), joiner.Reached[route].Sub(joiner.Joined)))
	first.Kill()
	second.Kill()
}

func (b *bench) cutDirect(game string) (first, second *play.Player, cut time.Time) {
	const kind = natlab.PortRestricted
	first, second = b.lab.Pair(b, b.lab.Player(kind), b.lab.Player(kind), play.Plan{Game: game, Every: 20 * time.Millisecond})
	playing(first, muster.Direct)
	playing(second, muster.Direct)
	first.Router.Drop("ip saddr "+second.Router.IP.String(), "ip daddr "+second.Router.IP.String())
	return first, second, time.Now()
}

// pairings gives each of them at least five seconds to find its route. They go a
// row of the table at a time, since 42 players at once swamp two cores.
func (b *bench) pairings(game string) string {
	tried, connected, direct := 0, 0, 0
	for i, kind := range natlab.Kinds {
		var pairs [][2]*play.Player
		for _, other := range natlab.Kinds[:i+1] {
			first, second := b.lab.Pair(b, b.lab.Player(kind), b.lab.Player(other), play.Plan{Game: game, Every: 200 * time.Millisecond})
			pairs = append(pairs, [2]*play.Player{first, second})
		}
		time.Sleep(5 * time.Second)
		for _, pair := range pairs {
			tried++
			if first, second := pair[0].Status(), pair[1].Status(); first.Reliable > 0 && second.Reliable > 0 {
				connected++
				if first.Route == muster.Direct && second.Route == muster.Direct {
					direct++
				}
			}
			pair[0].Kill()
			pair[1].Kill()
		}
	}
	return fmt.Sprintf("%d; %d of %d", connected, direct, tried)
}
