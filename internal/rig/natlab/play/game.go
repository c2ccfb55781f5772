//go:build unix

package play

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	muster "github.com/muster-net/muster/clients/go"
)

const planVariable = "NAT_LAB_PLAN"

// MessageSize is that of the stream's messages.
const MessageSize = 400

// Game plays in a player's process until ctx is done.
type Game func(ctx context.Context, plan Plan, score *Score) error

// Main is the TestMain of a package that starts players.
func Main(m *testing.M, games map[string]Game) {
	text := os.Getenv(planVariable)
	if text == "" {
		m.Run()
		return
	}
	var plan Plan
	if err := json.Unmarshal([]byte(text), &plan); err != nil {
		log.Fatal(err)
	}
	plan.Every = cmp.Or(plan.Every, 40*time.Millisecond)
	ctx, quit := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		quit()
	}()
	score := &Score{seen: map[uint32]bool{}, status: Status{Reached: map[muster.Route]time.Time{}, Notes: map[string]string{}}}
	go func() {
		for range time.Tick(50 * time.Millisecond) {
			score.change(func(s *Status) { _ = json.NewEncoder(os.Stdout).Encode(s) })
		}
	}()
	game := games[plan.Game]
	if game == nil {
		game = overLinks
	}
	if err := game(ctx, plan, score); err != nil {
		log.Fatal(err)
	}
}

// Score is where a game records what happens. It is safe for concurrent use.
type Score struct {
	mu     sync.Mutex
	status Status
	seen   map[uint32]bool // the numbers of unreliable messages
}

func (s *Score) change(do func(*Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do(&s.status)
}

// Enter signs in, and creates or joins the plan's lobby.
func (s *Score) Enter(ctx context.Context, plan Plan, config muster.Config) (client *muster.Client, lobby *muster.Lobby, err error) {
	config.Server, config.Game = plan.Server, "lab"
	config.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	if client, err = muster.Connect(ctx, config, muster.Guest("player")); err != nil {
		return nil, nil, err
	}
	if plan.Code == "" {
		// A lossy line or a busy machine would now and then depose the host, which restarts the stream.
		plan.Lobby.HostWait = time.Hour
		lobby, err = client.Create(ctx, plan.Lobby)
	} else {
		lobby, err = client.Join(ctx, muster.Join{Code: plan.Code})
	}
	if err == nil {
		s.change(func(s *Status) {
			s.Joined, s.ID, s.LobbyID, s.Code = time.Now(), client.Player().ID, lobby.ID(), lobby.Code()
		})
	}
	return client, lobby, err
}

// Took records a route.
func (s *Score) Took(route muster.Route) {
	log.Println("route", route)
	s.change(func(s *Status) {
		s.Route, s.Changes = route, s.Changes+1
		if _, before := s.Reached[route]; !before {
			s.Reached[route] = time.Now()
		}
	})
}

func message(n uint32) []byte {
	return bytes.Repeat(binary.BigEndian.AppendUint32(nil, n), MessageSize/4)
}

// Stream gives send each numbered message in its time, the first at once.
func Stream(ctx context.Context, every time.Duration, send func([]byte) error) {
	ticks := time.Tick(every)
	for n := uint32(0); ctx.Err() == nil; n++ {
		if err := send(message(n)); err != nil {
			log.Println("the stream ends:", err)
			return
		}
		<-ticks
	}
}

// Got checks and records a message of the stream.
func (s *Score) Got(data []byte, reliable bool) {
	s.change(func(status *Status) {
		var n uint32
		_, _ = binary.Decode(data, binary.BigEndian, &n)
		fault := ""
		switch now := time.Now(); {
		case !bytes.Equal(data, message(n)):
			fault = fmt.Sprintf("an altered message came: %x", data)
		case reliable && int(n) != status.Reliable:
			fault = fmt.Sprintf("reliable message %d came in place of %d", n, status.Reliable)
		case reliable:
			status.First = cmp.Or(status.First, now)
			status.LongestPause = max(status.LongestPause, now.Sub(cmp.Or(status.Last, now)))
			status.Reliable, status.Last = status.Reliable+1, now
		case s.seen[n]:
			fault = fmt.Sprintf("unreliable message %d came twice", n)
		default:
			status.Unreliable, s.seen[n] = status.Unreliable+1, true
		}
		status.Fault = cmp.Or(status.Fault, fault)
	})
}

// overLinks streams between the owner and the first to join.
func overLinks(ctx context.Context, plan Plan, score *Score) error {
	client, lobby, err := score.Enter(ctx, plan, muster.Config{Links: muster.LinkOptions{Route: plan.Route, NoPortMapping: !plan.MapPorts}})
	if err != nil {
		return err
	}
	defer client.Close()
	var partner string
	begin := func(playerID string) {
		partner = playerID
		score.Took(muster.WebSocket)
		go Stream(ctx, plan.Every, func(data []byte) error {
			return errors.Join(lobby.Send(ctx, playerID, 0, muster.Reliable, data), lobby.Send(ctx, playerID, 0, muster.Unreliable, data))
		})
	}
	if plan.Code != "" {
		begin(lobby.State().OwnerID)
	}
	for event := range client.Events(ctx) {
		switch e := event.(type) {
		case muster.MemberJoined:
			if partner == "" {
				begin(e.Member.ID)
			}
		case muster.RouteChanged:
			if e.PlayerID == partner {
				score.Took(e.Route)
			}
		case muster.LinkRestarted:
			score.change(func(s *Status) { s.Fault = cmp.Or(s.Fault, "the link was made a second time") })
		case muster.Message:
			if e.From == partner && e.Channel == 0 {
				score.Got(e.Data, e.Mode == muster.Reliable)
			} else {
				score.change(func(s *Status) { s.Notes[string(e.Data)] = e.From })
			}
		default:
			log.Printf("%T", event)
		}
	}
	return nil
}
