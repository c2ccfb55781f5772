//go:build linux

package limits_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig/wire"
)

func TestEachOpAtItsEdgeAndFarOver(t *testing.T) {
	t.Parallel()
	server := capped(t)
	filters := func(n int) any { return slices.Repeat([]wire.M{{"key": "a", "op": "=", "value": 1}}, n) }
	for _, c := range []struct {
		op, field string
		most, far int
		value     func(int) any
		code      protocol.Code
	}{
		{"lobby.update", "capacity", 250, 1 << 50, number, protocol.BadRequest},
		{"lobby.update", "data", 32 << 10, 1000 << 10, sized, protocol.TooLarge},
		{"lobby.update", "private_data", 32 << 10, 120 << 10, sized, protocol.TooLarge},
		{"lobby.update", "data", 128, 10_000, keys, protocol.TooLarge},
		{"lobby.update", "data", 255, 100_000, func(n int) any { return wire.M{strings.Repeat("k", n): 1} }, protocol.TooLarge},
		{"lobby.update", "password", 255, 100_000, text, protocol.TooLarge},
		{"lobby.update", "host_wait_seconds", 3600, 1 << 50, number, protocol.BadRequest},
		{"lobby.update", "idempotency_key", 128, 100_000, text, protocol.TooLarge},
		{"lobby.update_member", "data", 4 << 10, 100_000, sized, protocol.TooLarge},
		{"lobby.update_member", "data", 128, 10_000, keys, protocol.TooLarge},
		{"lobby.chat", "text", 4 << 10, 100_000, text, protocol.TooLarge},
		{"lobby.host_alive", "busy_seconds", 60, 1 << 50, number, protocol.BadRequest},
		{"lobby.reserve", "seconds", 3600, 1 << 50, number, protocol.BadRequest},
		{"lobby.create", "grace_seconds", 3600, 1 << 50, number, protocol.BadRequest},
		{"lobby.search", "limit", 200, 1 << 50, number, protocol.BadRequest},
		{"lobby.search", "filters", 32, 3000, filters, protocol.BadRequest},
		{"server.search", "limit", 200, 1 << 50, number, protocol.BadRequest},
		{"regions.report", "pings", 64, 10_000, keys, protocol.TooLarge},
	} {
		t.Run(fmt.Sprint(c.op, " ", c.field, " ", c.most), func(t *testing.T) {
			ada, bo, lobby := pair(t, server.URL)
			base := map[string]wire.M{
				"lobby.update": {"lobby_id": lobby.ID}, "lobby.update_member": {"lobby_id": lobby.ID}, "lobby.chat": {"lobby_id": lobby.ID},
				"lobby.host_alive": {"lobby_id": lobby.ID, "term": 1}, "lobby.reserve": {"lobby_id": lobby.ID, "player_ids": []string{"someone"}},
			}[c.op]
			request := func(size int) wire.M { return with(base, wire.M{c.field: c.value(size)}) }
			wantClear(t, "one more", ada.Refused(c.code, c.op, request(c.most+1)), strings.TrimPrefix(c.field, "private_"))
			wantClear(t, "far more", ada.Refused(c.code, c.op, request(c.far)), "")
			if noticed := bo.Unread(); len(noticed) > 0 {
				t.Errorf("Bo noticed %.200s", noticed[0].Raw)
			}
			ada.Must(c.op, request(c.most))
		})
	}
}

func TestEachRouteAtItsEdgeAndFarOver(t *testing.T) {
	t.Parallel()
	server := capped(t)
	field := func(name string, base wire.M) func(int) any {
		return func(n int) any { return with(base, wire.M{name: text(n)}) }
	}
	blob := func(n int) any { return make([]byte, n) }
	for _, c := range []struct {
		route, words string
		most, far    int
		body         func(int) any
	}{
		{"POST /v1/auth/guest", "name", 64, 100_000, field("name", wire.M{"game": "test"})},
		{"POST /v1/auth/rename", "name", 64, 100_000, field("name", nil)},
		{"POST /v1/auth/register", "password", 1024, 100_000, field("password", wire.M{"game": "test", "username": "ada"})},
		{"PUT /v1/lobbies/LOBBY/escrow/me", "262144", 256 << 10, 400 << 10, blob},
		{"PUT /v1/lobbies/LOBBY/escrow/host?term=1", "4194304", 4 << 20, 4200 << 10, blob},
		{"POST /admin/v1/players/PLAYER/kick", "reason", 120, 100_000, field("reason", nil)},
		{"POST /admin/v1/announcements", "text", 4 << 10, 100_000, field("text", nil)},
		{"PATCH /admin/v1/players/PLAYER/attributes", "attributes", 4<<10 - len(`{"k":""}`), 100_000, field("k", nil)},
	} {
		t.Run(c.route, func(t *testing.T) {
			ada, _, lobby := pair(t, server.URL)
			route := strings.NewReplacer("LOBBY", lobby.ID, "PLAYER", ada.ID).Replace(c.route)
			wantClear(t, "one more", fetch(t, server, route, ada.Session.Token, c.body(c.most+1)), c.words)
			wantClear(t, "far more", fetch(t, server, route, ada.Session.Token, c.body(c.far)), "")
			if refusal := fetch(t, server, route, ada.Session.Token, c.body(c.most)); refusal != nil {
				t.Error(refusal)
			}
		})
	}
}
