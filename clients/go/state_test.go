package muster

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster-net/muster/clients/go/link"
	"github.com/muster-net/muster/coordinator/protocol"
)

// seatedOffline is a client in lobby L with no server, to be fed frames.
func seatedOffline(t *testing.T) *Client {
	c, err := newClient(Config{Server: "http://127.0.0.1:1", NoLinks: true}, Guest("Ada"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Disconnect)
	c.session.Player.ID = "ada"
	c.receive([]byte(`{"event":"lobby.snapshot","lobby":{"id":"L","kind":"game","version":5,"term":1,"owner_term":1,"owner_id":"bob","chat_seq":7,
		"members":[{"id":"bob","slot":1},{"id":"ada","slot":2}]}}`))
	if _, joined := c.Poll().(Joined); !joined {
		t.Fatal("a snapshot did not seat the player")
	}
	return c
}

func drain(c *Client) (kinds []string) {
	for e := c.Poll(); e != nil; e = c.Poll() {
		kinds = append(kinds, strings.TrimPrefix(fmt.Sprintf("%T", e), "muster."))
	}
	return kinds
}

func TestFramesBecomeEvents(t *testing.T) {
	const snapshot = `{"event":"lobby.snapshot","lobby":{"id":"L","kind":"game","owner_id":"bob",`
	for name, test := range map[string]struct{ frames, want []string }{
		"a jump of term and version is no event": {
			[]string{snapshot + `"version":900,"term":50,"owner_term":1,"members":[{"id":"bob","slot":1},{"id":"ada","slot":2}]}}`}, nil},
		"an owner who left and came back between snapshots": {
			[]string{snapshot + `"version":9,"term":3,"owner_term":3,"members":[{"id":"ada","slot":2},{"id":"bob","slot":3}]}}`},
			[]string{"MemberLeft", "MemberJoined", "OwnerChanged"}},
		"a store that went back is followed, and so is its chat": {
			[]string{snapshot + `"version":2,"term":1,"owner_term":1,"chat_seq":1,"capacity":3,"members":[{"id":"bob","slot":1},{"id":"ada","slot":2}]}}`,
				`{"event":"lobby.chat","lobby_id":"L","seq":2}`},
			[]string{"LobbyUpdated", "Chat"}},
		"a snapshot without the player": {
			[]string{snapshot + `"version":2,"members":[{"id":"bob","slot":1}]}}`}, []string{"Left"}},
		"what is old, unknown or broken is passed over": {
			[]string{`{"event":"lobby.member_left","lobby_id":"L","version":5,"player_id":"ada"}`, `{"event":"lobby.chat","lobby_id":"L","seq":7}`,
				`{"event":"from.the.future"}`, `{"event":"lobby.updated","lobby_id":7}`, `{"id":99,"ok":{}}`, `[`}, nil},
		"an event after a gap waits for the whole lobby": {
			[]string{`{"event":"lobby.updated","lobby_id":"L","version":7,"capacity":9}`}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := seatedOffline(t)
			for _, frame := range test.frames {
				c.receive([]byte(frame))
			}
			if got := drain(c); !slices.Equal(got, test.want) {
				t.Fatalf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestAFullQueueMergesChangesAndCountsTheRest(t *testing.T) {
	c := seatedOffline(t)
	for i := range maxEvents + 500 {
		c.receive(fmt.Appendf(nil, `{"event":"lobby.updated","lobby_id":"L","version":%d,"data":{"n":%d}}`, 6+i, i))
	}
	c.receive([]byte(`{"event":"lobby.chat","lobby_id":"L","seq":8}`))
	if len(c.queue.events) != maxEvents {
		t.Fatalf("%d events wait", len(c.queue.events))
	}
	var last, dropped int
	for e := c.Poll(); e != nil; e = c.Poll() {
		switch e := e.(type) {
		case LobbyUpdated:
			last = int(e.State.Data.Number("n"))
		case Overflowed:
			dropped += e.Dropped
		}
	}
	if last != maxEvents+499 || dropped != 1 {
		t.Fatalf("the game ends at %d, with %d dropped", last, dropped)
	}
}

func TestPlayersDoNotReturnAsOne(t *testing.T) {
	for attempt, span := range map[int]time.Duration{0: firstBackoff, 2: 4 * firstBackoff, 1000: lastBackoff} {
		var tenths [10]int
		for range 1000 {
			tenths[backoff(attempt, nil)*10/span]++
		}
		if slices.Min(tenths[:]) == 0 {
			t.Errorf("attempt %d spreads as %v", attempt, tenths)
		}
	}
	if wait := backoff(0, &Error{Code: protocol.RateLimited, RetryAfterMS: 9000}); wait < 9*time.Second {
		t.Errorf("waited only %s", wait)
	}
}

func TestWhatAMemberSaysOfItsHost(t *testing.T) {
	const ms = time.Millisecond
	start := time.Now()
	heard := func(silence time.Duration) link.Stats { return link.Stats{Heard: true, Silence: silence} }
	var w hostWatch
	for i, step := range []struct {
		at   time.Duration
		seen sighting
		want string
	}{
		{0, sighting{term: 1, link: link.Stats{Silence: 2900 * ms}}, ""},
		{100 * ms, sighting{term: 1, link: link.Stats{Silence: 3000 * ms}}, "unreachable"},
		{200 * ms, sighting{term: 1, link: heard(0)}, "reachable"},
		{2000 * ms, sighting{term: 1, link: heard(1500 * ms)}, ""},
		{3000 * ms, sighting{term: 1, away: true, link: heard(100 * ms)}, ""},
		{3200 * ms, sighting{term: 1, away: true, link: heard(50 * ms)}, "reachable"},
		{3300 * ms, sighting{term: 1, away: true, link: heard(150 * ms)}, ""},
		{3750 * ms, sighting{term: 1, away: true, link: heard(600 * ms)}, "unreachable"},
		{3800 * ms, sighting{term: 1, away: true, link: heard(650 * ms)}, ""},
		{4000 * ms, sighting{term: 2, link: link.Stats{Heard: true, Idle: 2000 * ms}}, "unreachable"},
		{9000 * ms, sighting{term: 2, reconnectedAt: start.Add(5000 * ms), away: true, link: heard(time.Hour)}, ""},
		{11000 * ms, sighting{term: 2, reconnectedAt: start.Add(5000 * ms), away: true, link: heard(time.Hour)}, "unreachable"},
	} {
		got := ""
		if reachable, due := w.judge(step.seen, start.Add(step.at)); due {
			got = map[bool]string{true: "reachable", false: "unreachable"}[reachable]
		}
		if got != step.want {
			t.Errorf("step %d says %q, want %q", i, got, step.want)
		}
	}
}
