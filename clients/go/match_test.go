package muster_test

import (
	"context"
	"errors"
	"testing"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/coordinator"
	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/lobby/match"
)

// seek runs FindMatch in the background, and returns what waits for its result.
func (p *player) seek(ctx context.Context, options muster.MatchOptions) func() (*muster.Lobby, error) {
	var lobby *muster.Lobby
	done := make(chan error, 1)
	go func() {
		var err error
		lobby, err = p.FindMatch(ctx, options)
		done <- err
	}()
	return func() (*muster.Lobby, error) {
		err := <-done
		return lobby, err
	}
}

func TestMatchmaking(t *testing.T) {
	t.Parallel()
	duel, pair := muster.MatchOptions{Queue: "duel"}, match.Size{Min: 2, Max: 2}
	queues := append(match.Defaults(),
		match.Config{Name: "brief", TeamSize: pair, Timeout: 10 * time.Second},
		match.Config{Name: "polite", TeamSize: pair, Accept: time.Minute})
	scenes{
		"two players meet, play, and replace one who leaves": func(t *testing.T, url string) {
			ada, bo, cy := connect(t, url, "Ada"), connect(t, url, "Bo"), connect(t, url, "Cy")
			found := ada.seek(t.Context(), duel)
			await[muster.MatchStatus](ada)
			bos, err := bo.FindMatch(t.Context(), duel)
			must(t, err)
			adas, err := found()
			must(t, err)
			must(t, bos.Send(t.Context(), ada.id, 0, muster.Reliable, []byte("en garde")))
			await(ada, says("en garde"))

			must(t, bos.Leave(t.Context()))
			_, err = adas.Backfill(t.Context(), muster.BackfillOptions{})
			must(t, err)
			cys, err := cy.FindMatch(t.Context(), duel)
			must(t, err)
			if cys.ID() != adas.ID() {
				t.Error("Cy was not sent to Ada's lobby")
			}
			await(ada, func(s muster.MatchStatus) bool { return s.Backfill && s.State == protocol.MatchMatched })
		},
		"a match that is made while the cable is out is found afterwards": func(t *testing.T, url string) {
			ada, bo := connect(t, url, "Ada"), connect(t, url, "Bo")
			_, err := ada.JoinQueue(t.Context(), duel)
			must(t, err)
			ada.cable.Pull()
			bos, err := bo.FindMatch(t.Context(), duel)
			must(t, err)
			ada.cable.Cut()
			ada.cable.Mend()
			if found := await[muster.MatchFound](ada); found.Lobby.ID() != bos.ID() || len(all[muster.Joined](ada)) != 1 {
				t.Errorf("Ada found %v, and joined %d times", found, len(all[muster.Joined](ada)))
			}
		},
		"the end of the context leaves the queue": func(t *testing.T, url string) {
			ada := connect(t, url, "Ada")
			ctx, cancel := context.WithCancel(t.Context())
			found := ada.seek(ctx, duel)
			await[muster.MatchStatus](ada)
			cancel()
			if _, err := found(); !errors.Is(err, context.Canceled) {
				t.Errorf("FindMatch gave %v", err)
			}
			await(ada, func(s muster.MatchStatus) bool { return s.State == protocol.MatchCancelled })
		},
		"a time-out says why": func(t *testing.T, url string) {
			ada := connect(t, url, "Ada")
			_, err := ada.FindMatch(t.Context(), muster.MatchOptions{Queue: "brief"})
			if none, ok := errors.AsType[*muster.NoMatchError](err); !ok || none.State != protocol.MatchTimedOut || none.Reason != "players" {
				t.Errorf("FindMatch gave %v", err)
			}
		},
		"each member of a party accepts": func(t *testing.T, url string) {
			ada, bo := connect(t, url, "Ada"), connect(t, url, "Bo")
			bo.join(ada.create(muster.LobbyOptions{Party: true}))
			found := ada.seek(t.Context(), muster.MatchOptions{Queue: "polite", WithParty: true})
			must(t, ada.AcceptMatch(t.Context(), await[muster.MatchProposed](ada).RequestID))
			must(t, bo.AcceptMatch(t.Context(), await(bo, func(p muster.MatchProposed) bool { return p.Accepted == 1 }).RequestID))
			adas, err := found()
			must(t, err)
			if await[muster.MatchFound](bo).Lobby.ID() != adas.ID() {
				t.Error("the party was split")
			}
		},
	}.onFakeClock(t, func(cfg *coordinator.Config, _ *auth.Config) {
		cfg.Games = []coordinator.Game{{ID: game, Queues: queues}}
	})
}
