package muster_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/cable"
	"github.com/muster-net/muster/internal/rig/musterrig"
	"github.com/muster-net/muster/internal/rig/nodes"
	"github.com/muster-net/muster/internal/rig/wire"
)

// together runs subtests all at once. They mostly wait, and t.Parallel would
// run only as many as there are cores.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// onFakeClock gives a scene the URL of a coordinator in memory, with no relay.
// Waiting takes no time there, and a loaded machine makes nobody late.
func onFakeClock(t *testing.T, scene func(t *testing.T, url string), setups ...nodes.Setup) {
	nodes.OnFakeClock(t, func(t *testing.T, n *nodes.Node) {
		// The clock stops with the test, and the players' timers must run out first.
		t.Cleanup(func() { time.Sleep(time.Minute) })
		scene(t, n.URL)
	}, setups...)
}

// scenes are subtests, by name.
type scenes map[string]func(t *testing.T, url string)

func (s scenes) onFakeClock(t *testing.T, setups ...nodes.Setup) {
	for name, scene := range s {
		t.Run(name, func(t *testing.T) { onFakeClock(t, scene, setups...) })
	}
}

func serve(t *testing.T, args ...string) *musterrig.Server {
	return musterrig.InProcess(t, musterrig.Options{Args: args})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// player is a client behind its own cable, with a game loop that keeps every event.
type player struct {
	*muster.Client
	t     *testing.T
	id    string
	cable *cable.Cable
	// loop is held by the game loop for each frame, and by a test to stop it. To
	// wait for a mutex would stop a fake clock too.
	loop chan struct{}

	mu     sync.Mutex
	events []muster.Event
}

func onRoute(route muster.Route) func(*muster.Config) {
	return func(c *muster.Config) { c.Links.Route = route }
}

// connect signs name in. The same name is the same player.
func connect(t *testing.T, url, name string, options ...func(*muster.Config)) *player {
	t.Helper()
	config := muster.Config{Game: game, Links: muster.LinkOptions{Route: muster.WebSocket}}
	var line *cable.Cable
	if wire.InMemory(url) {
		line, config.HTTP = cable.Between(wire.Listen(), wire.DialContext, url), wire.Client()
	} else {
		var err error
		line, err = cable.To(url)
		must(t, err)
	}
	t.Cleanup(line.Close)
	config.Server = line.URL
	for _, option := range options {
		option(&config)
	}
	client, err := muster.Connect(t.Context(), config, muster.GuestOnDevice(name, "the secret of the device of "+name))
	must(t, err)
	p := &player{Client: client, t: t, id: client.Player().ID, cable: line, loop: make(chan struct{}, 1)}
	t.Cleanup(client.Disconnect)
	go p.play(t.Context())
	return p
}

const game = "test"

func (p *player) play(ctx context.Context) {
	for frame := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-frame {
		p.onLoop(func() {
			for e := p.Poll(); e != nil; e = p.Poll() {
				p.mu.Lock()
				p.events = append(p.events, e)
				p.mu.Unlock()
			}
		})
	}
}

// onLoop runs work between two frames.
func (p *player) onLoop(work func()) {
	p.loop <- struct{}{}
	defer func() { <-p.loop }()
	work()
}

// steady is a lobby whose host stays although a loaded machine stalls it.
var steady = muster.LobbyOptions{HostWait: time.Hour}

func (p *player) create(options muster.LobbyOptions) *muster.Lobby {
	p.t.Helper()
	lobby, err := p.Create(p.t.Context(), options)
	must(p.t, err)
	return lobby
}

func (p *player) join(lobby *muster.Lobby) *muster.Lobby {
	p.t.Helper()
	joined, err := p.Join(p.t.Context(), muster.Join{Code: lobby.Code()})
	must(p.t, err)
	return joined
}

// all gives the events of one type so far.
func all[E muster.Event](p *player) (found []E) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, event := range p.events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// await waits for the first event of a type that fits.
func await[E muster.Event](p *player, fits ...func(E) bool) (found E) {
	p.t.Helper()
	rig.Eventually(p.t, fmt.Sprintf("%s gets a fitting %T", p.Player().Name, found), func() bool {
		events := all[E](p)
		i := slices.IndexFunc(events, func(e E) bool { return len(fits) == 0 || fits[0](e) })
		if i >= 0 {
			found = events[i]
		}
		return i >= 0
	})
	return found
}

func says(text string) func(muster.Message) bool {
	return func(m muster.Message) bool { return string(m.Data) == text }
}

func chats(text string) func(muster.Chat) bool {
	return func(c muster.Chat) bool { return c.Text == text }
}

func awaitStatus(t *testing.T, lobby *muster.Lobby, p *player, status string) {
	t.Helper()
	rig.Eventually(t, p.Player().Name+" is "+status, func() bool {
		member, _ := lobby.Member(p.id)
		return member.Status == status
	})
}

func awaitRoute(t *testing.T, lobby *muster.Lobby, to string, route muster.Route) {
	t.Helper()
	rig.Eventually(t, "the link is "+string(route), func() bool {
		link, _ := lobby.Link(to)
		return link.Route == route && link.RTT > 0
	})
}
