//go:build linux

package nat

import (
	"testing"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/internal/rig/natlab"
	"github.com/muster-net/muster/internal/rig/natlab/play"
)

// Players check every message, so each of these also shows that no reliable one
// was lost, repeated or reordered.

func pairBehind(t *testing.T, kind natlab.Kind) (*play.Lab, *play.Player, *play.Player) {
	lab := play.NewLab(t)
	a, b := lab.Pair(t, lab.Player(kind), lab.Player(kind), play.Plan{})
	return lab, a, b
}

func TestRoutesAreCutOneByOneInMidStream(t *testing.T) {
	t.Parallel()
	lab, a, b := pairBehind(t, natlab.PortRestricted)
	playOn(muster.Direct, a, b)
	fromB := "ip saddr " + b.Router.IP.String()
	a.Router.Drop(fromB)
	playOn(muster.Relay, a, b)
	a.Router.Drop(fromB, "th sport "+play.RelayPort)
	prove(lab, muster.WebSocket, a, b)
}

func TestAMappingChangesInMidGame(t *testing.T) {
	t.Parallel()
	for kind, route := range map[natlab.Kind]muster.Route{natlab.PortRestricted: muster.Direct, natlab.Symmetric: muster.Relay} {
		t.Run(string(route), func(t *testing.T) {
			lab := play.NewLab(t)
			moving := lab.Player(kind)
			moving.Router.Drop("tcp dport " + play.RelayPort) // only UDP is mapped afresh
			a, b := lab.Pair(t, lab.Player(kind), moving, play.Plan{})
			playOn(route, a, b)
			before := a.Status().Changes
			b.Router.Remap()
			a.Await("the route dies", func(s play.Status) bool { return s.Changes > before })
			prove(lab, route, a, b)
		})
	}
}

func TestARelayedLinkLaterGoesDirect(t *testing.T) {
	t.Parallel()
	lab := play.NewLab(t)
	first, second := lab.Player(natlab.PortRestricted), lab.Player(natlab.PortRestricted)
	first.Router.Drop("ip saddr " + second.Router.IP.String())
	a, b := lab.Pair(t, first, second, play.Plan{})
	playOn(muster.Relay, a, b)
	a.Await("the first attempt's 10 s have passed", func(s play.Status) bool { return s.Last.Sub(s.First).Seconds() > 10 })
	first.Router.Drop()
	prove(lab, muster.Direct, a, b)
}

func TestALinkReformsAfterTheServerRestarts(t *testing.T) {
	t.Parallel()
	lab, a, b := pairBehind(t, natlab.Symmetric)
	playOn(muster.Relay, a, b)
	// The embedded store writes a lobby within a second.
	a.Await("50 messages", func(s play.Status) bool { return s.Reliable > 50 })
	before := a.Status().Changes
	lab.Muster.Restart()
	a.Await("the route dies", func(s play.Status) bool { return s.Changes > before })
	prove(lab, muster.Relay, a, b)
}

func TestOnePacketInTenIsLost(t *testing.T) {
	t.Parallel()
	for kind, route := range map[natlab.Kind]muster.Route{natlab.PortRestricted: muster.Direct, natlab.Symmetric: muster.Relay} {
		t.Run(string(route), func(t *testing.T) {
			lab := play.NewLab(t)
			first := lab.Player(kind)
			first.Router.Drop("numgen random mod 100 < 10")
			a, b := lab.Pair(t, first, lab.Player(kind), play.Plan{})
			playOn(route, a, b)
			before := a.Status()
			a.Await("100 more messages", func(s play.Status) bool { return s.Reliable > before.Reliable+100 })
			playOn(route, a, b)
		})
	}
}
