//go:build linux

// Package nat plays the Go SDK and the real binary through the kernel's NATs.
package nat

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/natlab"
	"github.com/muster-net/muster/internal/rig/natlab/play"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them fit than there are cores. -parallel still overrides it.
	_ = flag.Set("test.parallel", "5")
	play.Main(m, nil)
}

// playOn waits until every player has had a run of messages, of both modes,
// without leaving the route.
func playOn(route muster.Route, players ...*play.Player) {
	for _, p := range players {
		since := p.Status()
		p.Await("data flows by "+string(route), func(s play.Status) bool {
			if s.Route != route || s.Changes != since.Changes {
				since = s
			}
			return s.Reliable >= since.Reliable+10 && s.Unreliable >= since.Unreliable+10
		})
	}
}

// prove does not take the SDK's word for the route: it also shuts the others.
func prove(lab *play.Lab, route muster.Route, players ...*play.Player) {
	playOn(route, players...)
	v4, v6 := lab.Host.IP.String(), lab.Host.IPv6.String()
	for _, p := range players {
		switch route {
		case muster.Direct:
			p.Drop("ip saddr "+v4, "ip6 saddr "+v6)
		case muster.Relay:
			p.Drop("ip saddr != "+v4, "meta l4proto udp ip6 saddr != "+v6, "tcp sport "+play.CoordinatorPort)
		case muster.WebSocket:
			p.Drop("meta l4proto udp", "tcp sport != "+play.CoordinatorPort)
		}
	}
	playOn(route, players...)
}

// published reads the manual's table, so that the page cannot differ from the product.
func published(t *testing.T) map[[2]natlab.Kind]muster.Route {
	page, err := os.ReadFile(filepath.Join(rig.Root(), "docs", "nat.md"))
	if err != nil {
		t.Fatal(err)
	}
	routes := map[[2]natlab.Kind]muster.Route{}
	for line := range strings.Lines(string(page)) {
		for i, kind := range natlab.Kinds {
			if rest, found := strings.CutPrefix(line, fmt.Sprintf("| **%s** |", kind)); found {
				for j, cell := range strings.Split(rest, "|")[:i+1] {
					routes[[2]natlab.Kind{kind, natlab.Kinds[j]}] = muster.Route(strings.TrimSpace(cell))
				}
			}
		}
	}
	return routes
}

func TestEveryPairingTakesItsRoute(t *testing.T) {
	t.Parallel()
	routes, direct := published(t), 0
	lab := play.NewLab(t)
	var pairings sync.WaitGroup
	atOnce := make(chan struct{}, 4)
	for kinds, route := range routes {
		if route == muster.Direct {
			direct++
		}
		hosts := [2]*natlab.Host{lab.Player(kinds[0]), lab.Player(kinds[1])}
		atOnce <- struct{}{}
		pairings.Go(func() {
			defer func() { <-atOnce }()
			t.Run(fmt.Sprintf("%s with %s", kinds[0], kinds[1]), func(t *testing.T) {
				a, b := lab.Pair(t, hosts[0], hosts[1], play.Plan{})
				prove(lab, route, a, b)
			})
		})
	}
	pairings.Wait()
	if len(routes) != 21 || direct < 12 {
		t.Errorf("%d of %d pairings go direct", direct, len(routes))
	}
}

func TestWithUDPAndTheRelayBlockedTheWebSocketCarriesTheGame(t *testing.T) {
	t.Parallel()
	lab := play.NewLab(t)
	first, second := lab.Player(natlab.NoUDP), lab.Player(natlab.NoUDP)
	first.Router.Drop("tcp dport " + play.RelayPort)
	second.Router.Drop("tcp dport " + play.RelayPort)
	a, b := lab.Pair(t, first, second, play.Plan{})
	prove(lab, muster.WebSocket, a, b)
	// Its connections to the relay are still being dialled.
	a.Quit()
}

func TestPlayersBehindARouterThatCannotHairpin(t *testing.T) {
	t.Parallel()
	lab := play.NewLab(t)
	router := lab.Router(natlab.PortRestricted)
	t.Run("on one network", func(t *testing.T) {
		a, b := lab.Pair(t, router.Player(), router.Player(), play.Plan{})
		prove(lab, muster.Direct, a, b)
	})
	t.Run("each behind a home router", func(t *testing.T) {
		a, b := lab.Pair(t, router.Nested(natlab.PortRestricted).Player(), router.Nested(natlab.PortRestricted).Player(), play.Plan{})
		prove(lab, muster.Relay, a, b)
	})
}

func TestIPv6(t *testing.T) {
	t.Parallel()
	lab := play.NewLab(t)
	t.Run("with IPv4 only", func(t *testing.T) {
		a, b := lab.Pair(t, lab.IPv6Only(), lab.Player(natlab.PortRestricted), play.Plan{})
		prove(lab, muster.Relay, a, b)
	})
	t.Run("with IPv6 only", func(t *testing.T) {
		a, b := lab.Pair(t, lab.IPv6Only(), lab.IPv6Only(), play.Plan{})
		prove(lab, muster.Direct, a, b)
	})
}

func TestARelayOnlyLobbyStaysOnTheRelay(t *testing.T) {
	t.Parallel()
	lab := play.NewLab(t)
	a, b := lab.Pair(t, lab.Server(), lab.Server(), play.Plan{Lobby: muster.LobbyOptions{RelayOnly: true}})
	playOn(muster.Relay, a, b)
}

func TestAMappedPortTurnsARelayedPairingDirect(t *testing.T) {
	t.Parallel()
	for _, protocol := range []natlab.Mapping{natlab.UPnP, natlab.NATPMP} {
		t.Run(string(protocol), func(t *testing.T) {
			lab := play.NewLab(t)
			home := lab.Router(natlab.PortRestricted)
			home.MapPorts(protocol)

			a, b := lab.Pair(t, home.Player(), lab.Player(natlab.Symmetric), play.Plan{})
			playOn(muster.Relay, a, b)
			// At 40 ms each, these outlast a search for the router.
			a.Await("100 messages", func(s play.Status) bool { return s.Reliable > 100 })
			if prove(lab, muster.Relay, a, b); home.Mapped() != 0 {
				t.Fatal("a port was mapped although that is turned off")
			}
			a.Kill()
			b.Kill()

			a, b = lab.Pair(t, home.Player(), lab.Player(natlab.Symmetric), play.Plan{MapPorts: true})
			if prove(lab, muster.Direct, a, b); home.Mapped() != 1 {
				t.Fatalf("%d ports are mapped", home.Mapped())
			}
			a.Drop()
			if a.Quit(); home.Mapped() != 0 {
				t.Fatal("the port was not given back")
			}
		})
	}
}
