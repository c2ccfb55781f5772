// Package browser_test runs the browser SDK and the sample game in real browsers,
// against a real server, in a network namespace that is like a laptop.
package browser_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/muster-net/muster/internal/rig/browser"
	"github.com/muster-net/muster/internal/rig/musterrig"
)

func TestMain(m *testing.M) { browser.OnLAN(m) }

func TestNoAddressOfTheLANComesLate(t *testing.T) {
	browser.NeedLAN(t)
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		t.Fatal(err)
	}
	for _, address := range addresses {
		if ip := address.(*net.IPNet).IP; !ip.IsLoopback() && ip.String() != browser.LANAddress {
			t.Errorf("%s would make Chromium give up a page once it is ready", ip)
		}
	}
}

// room is a server, and a page for players on another origin.
type room struct {
	*musterrig.Server
	page string
}

func newRoom(t *testing.T, options musterrig.Options) room {
	t.Helper()
	site := httptest.NewServer(http.FileServer(http.Dir("testdata")))
	t.Cleanup(site.Close)
	return room{musterrig.InProcess(t, options), site.URL + "/player.html"}
}

// player is a page of testdata/player.html that has signed in.
type player struct {
	browser.Page
	// ID is written as JavaScript.
	ID string
}

// signIn reaches the server by url, which may be a cable's.
func (r room) signIn(page browser.Page, name, url string) player {
	var who struct{ ID string }
	page.Eval(fmt.Sprintf("start(%q, {url: %q}, %q)", r.URL, url, name), &who)
	return player{page, browser.Quote(who.ID)}
}

func (p player) do(format string, args ...any) { p.Eval(fmt.Sprintf(format, args...), nil) }

func (p player) wait(format string, args ...any) { p.Wait(fmt.Sprintf(format, args...)) }

// json is an expression's value, as JSON.stringify writes it.
func (p player) json(format string, args ...any) (text string) {
	p.Eval("JSON.stringify(await ("+fmt.Sprintf(format, args...)+"))", &text)
	return text
}

// patient is a lobby option that keeps a host whom a busy machine has starved.
// Deposing it would be right, and would refuse the messages that it has under way.
const patient = "host_wait_seconds: 600"

// gather puts players in a new lobby of the host's, and waits until all play.
func gather(options string, host player, others ...player) {
	host.do("client.create(%s)", options)
	for _, other := range others {
		other.do("client.join({code: %s})", host.json("lobby.code"))
		other.wait("lobby.playing")
	}
}

func expect(t *testing.T, p player, expression, want string) {
	t.Helper()
	if got := p.json("%s", expression); got != want {
		t.Errorf("%s\n is %s\nnot %s", expression, got, want)
	}
}
