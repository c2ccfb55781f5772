//go:build linux

package crossplay_test

import (
	"context"
	"log"
	"os"
	"testing"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/internal/rig/browser"
)

// asPlayer, as the first argument, turns this program into the Go player.
const asPlayer = "player"

func TestMain(m *testing.M) {
	if len(os.Args) != 6 || os.Args[1] != asPlayer {
		browser.OnLAN(m)
		return
	}
	ctx := context.Background()
	p, err := newPlayer(ctx, os.Args[2], os.Args[4], muster.Route(os.Args[5]))
	if err == nil {
		p.lobby, err = p.client.Join(ctx, muster.Join{Code: os.Args[3]})
	}
	if err != nil {
		log.Fatal(err)
	}
	p.play(ctx, func(muster.Event) {})
}

type player struct {
	client      *muster.Client
	lobby       *muster.Lobby
	name, world string
	hosting     bool
}

func newPlayer(ctx context.Context, server, name string, route muster.Route) (p *player, err error) {
	p = &player{name: name}
	p.client, err = muster.Connect(ctx, muster.Config{
		Server: server, Game: "crossplay", Links: muster.LinkOptions{Route: route},
		Migration: muster.Migration{
			Save:   func() []byte { return []byte(p.world) },
			Load:   func(saved []byte) { p.world = string(saved) },
			Report: func() []byte { return []byte(name) },
			Pause:  func() { p.hosting = false },
			Resume: func(reports map[string][]byte) {
				if p.hosting = reports != nil; p.hosting {
					p.world += name + ";"
				}
			},
		},
	}, muster.Guest(name))
	return p, err
}

// play ignores errors: the test notices whatever does not arrive.
func (p *player) play(ctx context.Context, watch func(muster.Event)) {
	for frame := 0; ctx.Err() == nil; frame++ {
		for event := p.client.Poll(); event != nil; event = p.client.Poll() {
			watch(event)
			if m, ok := event.(muster.Message); ok {
				link, _ := p.lobby.Link(m.From)
				go func() { _ = p.lobby.Chat(ctx, string(m.Data)+" via "+string(link.Route)) }()
				if !p.lobby.IsOwner() {
					_ = p.lobby.Send(ctx, muster.Host, 0, muster.Reliable, []byte(p.name))
				}
			}
		}
		if p.hosting && frame%10 == 0 {
			_ = p.lobby.Send(ctx, muster.Everyone, 0, muster.Reliable, []byte(p.world))
		}
		time.Sleep(25 * time.Millisecond)
	}
}
