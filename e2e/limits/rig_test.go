//go:build linux

// Package limits_test tries the stated limits on the real binary, which the kernel
// kills if it takes more memory or processor time than a small server should.
package limits_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/musterrig"
	"github.com/muster-net/muster/internal/rig/wire"
)

const (
	memoryCap = 256 << 20
	cpuCap    = 30
	// shortRefusal is the most that a refusal may say, whatever it refuses.
	shortRefusal = 400
)

// capped starts a server, which must still serve a bystander when the test ends.
func capped(t *testing.T) *musterrig.Process {
	t.Helper()
	server := musterrig.StartWith(t, musterrig.Options{
		Prefix: []string{rig.Need(t, "prlimit"), fmt.Sprint("--data=", memoryCap), fmt.Sprint("--cpu=", cpuCap)},
		Env:    []string{"GOMAXPROCS=2"},
		Args:   []string{"--rate-limits", "off"},
		Config: "games: [{id: test, queues: [{name: duel, teams: 2, team_size: 100}]}]",
	})
	bystander := wire.Guest(t, server.URL, "Bystander")
	lobby := bystander.Lobby("lobby.create", nil)
	t.Cleanup(func() { bystander.Must("lobby.chat", wire.M{"lobby_id": lobby.ID, "text": "still here"}) })
	return server
}

// pair seats two new players in a lobby that Ada owns.
func pair(t *testing.T, url string) (ada, bo *wire.Player, lobby protocol.Lobby) {
	t.Helper()
	ada, bo = wire.Guest(t, url, "Ada"), wire.Guest(t, url, "Bo")
	lobby = bo.Lobby("lobby.join", wire.M{"code": ada.Lobby("lobby.create", nil).Code})
	bo.Unread()
	return ada, bo, lobby
}

func with(fields, more wire.M) wire.M {
	all := wire.M{}
	maps.Copy(all, fields)
	maps.Copy(all, more)
	return all
}

func text(size int) any { return strings.Repeat("x", size) }

func number(n int) any { return n }

// sized is data that counts as so many bytes.
func sized(size int) any { return wire.M{"k": text(size - len("k"))} }

func keys(count int) any {
	data := wire.M{}
	for i := range count {
		data[fmt.Sprint(i)] = 1
	}
	return data
}

// wantClear checks that a request was refused as the client's mistake, in few words.
func wantClear(t *testing.T, what string, refusal *protocol.Error, words string) {
	t.Helper()
	switch {
	case refusal == nil:
		t.Errorf("%s was not refused", what)
	case refusal.Code == protocol.Unavailable:
		t.Errorf("%s gave %.500v", what, refusal)
	case len(refusal.Message) > shortRefusal || !strings.Contains(refusal.Message, words):
		t.Errorf("the refusal of %s should be short and mention %q: %.200q", what, words, refusal.Message)
	}
}

func call(t *testing.T, p *wire.Player, op string, fields wire.M) *protocol.Error {
	t.Helper()
	_, err := p.Call(op, fields)
	refusal, _ := errors.AsType[*protocol.Error](err)
	if err != nil && refusal == nil {
		t.Fatalf("%s: %v", op, err)
	}
	return refusal
}

// fetch takes a route such as "GET /healthz", and uses the admin token where it is needed.
func fetch(t *testing.T, server *musterrig.Process, route, token string, body any) *protocol.Error {
	t.Helper()
	method, url, token := address(server, route, token)
	status, reply := wire.HTTP(t, method, url, token, body)
	if status < http.StatusBadRequest {
		return nil
	}
	return wire.As[wire.Frame](t, reply).Error
}

func address(server *musterrig.Process, route, playerToken string) (method, url, token string) {
	method, path, _ := strings.Cut(route, " ")
	if strings.HasPrefix(path, "/admin/") {
		return method, server.AdminURL + path, musterrig.AdminToken
	}
	return method, server.URL + path, playerToken
}
