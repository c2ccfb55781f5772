//go:build linux

// Package crossplay_test puts a real player of every SDK in one lobby.
//
// Each plays the same game, given a server, a code, its name and the only route
// that it may use. The world is a text, to which each new host adds its name and
// a semicolon. The host sends the world to everyone four times a second, and they
// answer with their names. Whoever gets a message says in the chat what it was and
// how it came, as in "Go;C; via relay", and so the test learns of it.
package crossplay_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/browser"
	"github.com/muster-net/muster/internal/rig/godotrig"
	"github.com/muster-net/muster/internal/rig/musterrig"
	"github.com/muster-net/muster/internal/rig/native"
)

// starter starts a player with SERVER CODE NAME ROUTE, and returns the way to kill it.
type starter func(t *testing.T, args ...string) (kill func())

func process(command func(args ...string) *exec.Cmd) starter {
	return func(t *testing.T, args ...string) func() {
		player := command(args...)
		player.Stdout, player.Stderr = t.Output(), t.Output()
		must(t, player.Start())
		kill := sync.OnceFunc(func() {
			_ = player.Process.Kill()
			_ = player.Wait()
		})
		t.Cleanup(kill)
		return kill
	}
}

func tab(t *testing.T) starter {
	site := httptest.NewServer(http.FileServer(http.Dir("testdata")))
	t.Cleanup(site.Close)
	chromium := browser.Chromium(t)
	return func(t *testing.T, args ...string) func() {
		query := url.Values{"server": args[0:1], "code": args[1:2], "name": args[2:3], "route": args[3:4]}
		kill := sync.OnceFunc(chromium.Open(site.URL + "/player.html?" + query.Encode()).Close)
		t.Cleanup(kill)
		return kill
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCrossplay(t *testing.T) {
	browser.NeedLAN(t)
	players := map[string]starter{
		"Go": process(func(args ...string) *exec.Cmd {
			return exec.Command(os.Args[0], append([]string{asPlayer}, args...)...)
		}),
		"C":        process(native.C(t, "testdata/player.c").Command),
		"C#":       process(native.Mono(t, "testdata/Player.cs").Command),
		"Chromium": tab(t),
		"Godot":    process(godotrig.Script(t, "testdata/player.gd").Command),
	}
	for _, route := range []muster.Route{muster.WebSocket, muster.Relay, muster.Direct} {
		t.Run(string(route), func(t *testing.T) { playOn(t, route, players) })
	}
}

// playOn kills one host after another, so that every SDK has hosted the rest.
func playOn(t *testing.T, route muster.Route, players map[string]starter) {
	seen := &record{said: map[string]bool{}}
	server := seen.serve(t)
	referee, err := newPlayer(t.Context(), server, "Referee", route)
	must(t, err)
	t.Cleanup(referee.client.Disconnect)
	lobby, err := referee.client.Create(t.Context(), muster.LobbyOptions{})
	must(t, err)
	referee.lobby = lobby
	must(t, lobby.SetCanHost(t.Context(), false))
	handOver := make(chan string, 1)
	go referee.play(t.Context(), func(event muster.Event) {
		seen.note(event)
		select {
		case heir := <-handOver:
			// A failure shows as play that does not go on.
			_ = lobby.Transfer(t.Context(), heir)
		default:
		}
	})

	kills := map[string]func(){"Referee": referee.client.Disconnect}
	for name, start := range players {
		kills[name] = start(t, server, lobby.Code(), name, string(route))
	}
	for world := ""; len(kills) > 1; {
		var host string
		host, world = seen.awaitPlay(t, lobby, route, world, slices.Collect(maps.Keys(kills)))
		t.Logf("%s hosts %q", host, world)
		if host == "Referee" {
			handOver <- lobby.State().Members[1].ID
			continue
		}
		kills[host]()
		delete(kills, host)
	}
}

// record is what the players have said, and the world that the server last took.
type record struct {
	mu    sync.Mutex
	said  map[string]bool
	saved string
}

func (r *record) note(event muster.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := event.(type) {
	case muster.Chat:
		r.said[e.From.Name+": "+e.Text] = true
	case muster.OwnerChanged:
		clear(r.said)
	}
}

// serve starts a server on the LAN, behind a proxy that notes each saved world.
func (r *record) serve(t *testing.T) string {
	port := rig.FreePort(t)
	server, err := url.Parse(musterrig.Start(t, "--relay-listen", net.JoinHostPort(browser.LANAddress, port)).URL)
	must(t, err)
	listener, err := net.Listen("tcp", browser.LANAddress+":0")
	must(t, err)
	front := &http.Server{Handler: &httputil.ReverseProxy{
		Rewrite:      func(request *httputil.ProxyRequest) { request.SetURL(server) },
		Transport:    r,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}}
	go func() { _ = front.Serve(listener) }()
	t.Cleanup(func() { front.Close() })
	return "http://" + listener.Addr().String()
}

func (r *record) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPut || request.Body == nil || !strings.HasSuffix(request.URL.Path, "/escrow/host") {
		return http.DefaultTransport.RoundTrip(request)
	}
	world, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	request.Body = io.NopCloser(bytes.NewReader(world))
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusNoContent {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.saved = string(world)
	}
	return response, err
}

// awaitPlay waits until a living host has saved a world that carries on from the
// one before, and has exchanged data with every other living player on the route.
func (r *record) awaitPlay(t *testing.T, lobby *muster.Lobby, route muster.Route, before string, living []string) (host, world string) {
	var missing []string
	defer func() {
		if len(missing) > 0 {
			t.Logf("missing under %s: %q", host, missing)
		}
	}()
	rig.Eventually(t, fmt.Sprintf("play goes on from %q", before), func() bool {
		owner, _ := lobby.Member(lobby.State().OwnerID)
		r.mu.Lock()
		defer r.mu.Unlock()
		host, world, missing = owner.Name, r.saved, nil
		if added, carried := strings.CutPrefix(world, before); !carried || !strings.HasSuffix(added, host+";") {
			missing = append(missing, "a newer world than "+world)
		}
		for _, name := range living {
			for _, line := range []string{name + ": " + world, host + ": " + name} {
				if line += " via " + string(route); name != host && !r.said[line] {
					missing = append(missing, line)
				}
			}
		}
		return len(missing) == 0
	})
	return host, world
}
