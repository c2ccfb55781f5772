package muster_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/coordinator"
	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/wire"
)

func wantClosed(t *testing.T, p *player, code int) {
	t.Helper()
	var closed *muster.CloseError
	if err := await[muster.Disconnected](p).Err; !errors.As(err, &closed) || closed.Code != code || closed.Reason == "" {
		t.Fatalf("got %v, want close code %d and a reason", err, code)
	}
	if _, err := p.Create(t.Context(), muster.LobbyOptions{}); !errors.As(err, &closed) || len(all[muster.Reconnecting](p)) > 0 {
		t.Fatalf("the client tried to carry on: %v", err)
	}
}

// wantNumbered waits for messages that are numbered from 0 to count-1.
func wantNumbered(t *testing.T, p *player, count int) {
	t.Helper()
	rig.Eventually(t, "every message arrives", func() bool { return len(all[muster.Message](p)) >= count })
	for i, m := range all[muster.Message](p) {
		if got := binary.BigEndian.Uint32(m.Data); got != uint32(i) {
			t.Fatalf("message %d came in place of %d", got, i)
		}
	}
}

func sendNumbered(t *testing.T, lobby *muster.Lobby, from, to int) {
	t.Helper()
	for i := from; i < to; i++ {
		must(t, lobby.Send(t.Context(), muster.Everyone, 0, muster.Reliable, binary.BigEndian.AppendUint32(nil, uint32(i))))
	}
}

func TestComingAndGoing(t *testing.T) {
	t.Parallel()
	const tokenLife = 40 * time.Second
	scenes{
		"a crashed game finds its seat while its old connection looks open": func(t *testing.T, url string) {
			ada, bob := connect(t, url, "Ada"), connect(t, url, "Bob")
			lobby := ada.create(muster.LobbyOptions{})
			must(t, bob.join(lobby).Send(t.Context(), muster.Host, 0, muster.Reliable, []byte("before")))
			await(ada, says("before"))
			before, _ := lobby.Member(bob.id)
			bob.cable.Pull()
			bob.Disconnect()
			seat := connect(t, url, "Bob").Lobby()
			if after, _ := seat.Member(bob.id); after.Slot != before.Slot {
				t.Fatalf("the seat was %+v and is %+v", before, after)
			}
			must(t, seat.Send(t.Context(), muster.Host, 0, muster.Reliable, []byte("after")))
			await(ada, says("after"))
			await(ada, func(e muster.LinkRestarted) bool { return e.PlayerID == bob.id })
		},
		"joining again gives the same seat": func(t *testing.T, url string) {
			ada, bob := connect(t, url, "Ada"), connect(t, url, "Bob")
			lobby := ada.create(muster.LobbyOptions{})
			if first, second := bob.join(lobby), bob.join(lobby); first != second || second.State().MemberCount != 2 {
				t.Fatalf("got %+v", second.State())
			}
		},
		"a replaced player is told why and stays away": func(t *testing.T, url string) {
			first := connect(t, url, "Ada")
			first.create(muster.LobbyOptions{})
			connect(t, url, "Ada")
			wantClosed(t, first, protocol.CloseReplaced)
			await(first, func(e muster.Left) bool { return e.Reason == muster.ReasonDisconnected })
		},
		"what was missed comes as ordinary events, and chat once": func(t *testing.T, url string) {
			ctx := t.Context()
			ada, bob, eve, joe := connect(t, url, "Ada"), connect(t, url, "Bob"), connect(t, url, "Eve"), connect(t, url, "Joe")
			lobby := ada.create(muster.LobbyOptions{})
			must(t, lobby.Chat(ctx, "before Bob"))
			seat := bob.join(lobby)
			eve.join(lobby)
			must(t, lobby.Chat(ctx, "one"))
			await(bob, chats("one"))
			// The server writes "two" to a socket that it takes for open.
			bob.cable.Pull()
			must(t, lobby.Chat(ctx, "two"))
			bob.cable.Cut()
			awaitStatus(t, lobby, bob, protocol.Away)
			must(t, lobby.Chat(ctx, "three"))
			must(t, eve.Close())
			joe.join(lobby)
			must(t, lobby.SetData(ctx, muster.Data{"map": "moon"}))
			must(t, lobby.Transfer(ctx, joe.id))
			bob.cable.Mend()

			await[muster.Reconnected](bob)
			await(bob, func(e muster.MemberLeft) bool { return e.Member.ID == eve.id })
			await(bob, func(e muster.MemberJoined) bool { return e.Member.ID == joe.id })
			await(bob, func(e muster.LobbyUpdated) bool { return e.State.Data.String("map") == "moon" })
			await(bob, func(e muster.OwnerChanged) bool { return e.OwnerID == joe.id })
			must(t, lobby.Chat(ctx, "four"))
			await(bob, chats("four"))
			var heard []string
			for _, chat := range all[muster.Chat](bob) {
				heard = append(heard, chat.Text)
			}
			if !slices.Equal(heard, []string{"one", "two", "three", "four"}) {
				t.Fatalf("heard %q", heard)
			}
			wantCurrent(t, bob, seat)
		},
		"a seat that lapsed is reported lost": func(t *testing.T, url string) {
			ada, bob := connect(t, url, "Ada"), connect(t, url, "Bob")
			bob.join(ada.create(muster.LobbyOptions{Grace: time.Second}))
			bob.cable.Cut()
			await(ada, func(e muster.MemberLeft) bool { return e.Reason == protocol.ReasonTimeout })
			bob.cable.Mend()
			await(bob, func(e muster.Left) bool { return e.Reason == muster.ReasonLost })
		},
		"a create whose reply is lost makes one lobby": func(t *testing.T, url string) {
			ada, bob := connect(t, url, "Ada"), connect(t, url, "Bob")
			ada.cable.Deafen()
			created := make(chan *muster.Lobby, 1)
			go func() {
				lobby, _ := ada.Create(t.Context(), muster.LobbyOptions{})
				created <- lobby
			}()
			var found muster.Found
			rig.Eventually(t, "the lobby exists", func() bool {
				found, _ = bob.Search(t.Context(), muster.Search{})
				return len(found.Lobbies) > 0
			})
			ada.cable.Cut()
			ada.cable.Mend()
			if lobby := <-created; lobby == nil || lobby.ID() != found.Lobbies[0].ID || lobby != ada.Lobby() {
				t.Fatalf("got %v, want lobby %s", lobby, found.Lobbies[0].ID)
			}
		},
		"a pulled cable is noticed, and no message is lost": func(t *testing.T, url string) {
			ada, bob := connect(t, url, "Ada"), connect(t, url, "Bob")
			seat := bob.join(ada.create(steady))
			sendNumbered(t, seat, 0, 100)
			bob.cable.Pull()
			sendNumbered(t, seat, 100, 200)
			await[muster.Reconnecting](bob)
			bob.cable.Mend()
			wantNumbered(t, ada, 200)
		},
		"a game that does not poll for a minute keeps its seat and loses nothing": func(t *testing.T, url string) {
			const count = 6000
			ada, bob := connect(t, url, "Ada"), connect(t, url, "Bob")
			lobby := ada.create(muster.LobbyOptions{})
			bob.join(lobby)
			await[muster.MemberJoined](ada)
			bob.onLoop(func() {
				sendNumbered(t, lobby, 0, count)
				must(t, lobby.Chat(t.Context(), "loading?"))
				rig.Eventually(t, "the backlog is full", func() bool {
					backlog, limit := bob.Backlog()
					return backlog >= limit
				})
				time.Sleep(time.Minute) // The level loads.
				if backlog, limit := bob.Backlog(); backlog > limit+4096 {
					t.Errorf("%d bytes are waiting", backlog)
				}
			})
			wantNumbered(t, bob, count)
			await(bob, chats("loading?"))
			if events := all[muster.Reconnecting](bob); len(events) > 0 {
				t.Fatalf("got %v", events)
			}
		},
		"an expired token is refreshed, even if the refresh token is lost": func(t *testing.T, url string) {
			ada := connect(t, url, "Ada")
			lobby := ada.create(muster.LobbyOptions{})
			for i, mishap := range []func(){func() {}, ada.LoseRefreshToken} {
				mishap()
				time.Sleep(tokenLife + time.Second)
				ada.cable.Cut()
				ada.cable.Mend()
				must(t, lobby.SetReady(t.Context(), true))
				rig.Eventually(t, "the session is renewed", func() bool { return len(all[muster.SessionRenewed](ada)) == i+1 })
			}
			again, err := muster.Connect(t.Context(), muster.Config{Server: url, Game: game, NoLinks: true, HTTP: wire.Client()}, muster.Remembered(ada.RefreshToken()))
			must(t, err)
			defer again.Disconnect()
			if again.Player().ID != ada.id || again.Lobby().ID() != lobby.ID() {
				t.Fatalf("got %+v", again.Player())
			}
		},
	}.onFakeClock(t, func(cfg *coordinator.Config, authCfg *auth.Config) {
		cfg.Grace, authCfg.TokenTTL = 5*time.Minute, tokenLife
	})
}
