// Package demo is `muster demo`: three players meet and exchange data through
// the Go SDK, as a game's would. It imports the SDK and, to start a server of
// its own, the settings and the server.
package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/server"
	"github.com/muster-net/muster/internal/settings"
)

// Command holds the flags.
type Command struct {
	Server  string        `placeholder:"URL" help:"The server to try. Without one, the demo starts its own."`
	Route   string        `enum:",direct,relay,websocket" default:"" placeholder:"ROUTE" help:"Fail unless this route carries the data: direct, relay or websocket."`
	Game    string        `default:"demo" help:"A game id that the server accepts."`
	Build   string        `help:"A build that the game approves."`
	Timeout time.Duration `default:"20s" help:"How long to try."`
}

// upgradeWait is how long a link has to become direct when no route is asked for.
const upgradeWait = 3 * time.Second

// Run plays the demo.
func (c *Command) Run(ctx context.Context) error {
	url := c.Server
	if url == "" {
		data, err := os.MkdirTemp("", "muster-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(data)
		own, err := startServer(ctx, data)
		if err != nil {
			return err
		}
		defer own.Close()
		url = own.URL
		fmt.Println("Started a server at", url)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("gave up after %s", c.Timeout))
	defer cancel()
	config := muster.Config{Server: url, Game: c.Game, Build: c.Build, Links: muster.LinkOptions{Route: muster.Route(c.Route), NoPortMapping: true}}

	host, err := muster.Connect(ctx, config, muster.Guest("Ada"))
	if err != nil {
		return err
	}
	defer host.Close()
	lobby, err := host.Create(ctx, muster.LobbyOptions{Capacity: 3, Visibility: protocol.Private})
	if err != nil {
		return err
	}
	fmt.Printf("Ada hosts a lobby with the code %q\n", lobby.Code())
	go echo(ctx, host)

	for _, name := range []string{"Grace", "Linus"} {
		guest, err := muster.Connect(ctx, config, muster.Guest(name))
		if err != nil {
			return err
		}
		defer guest.Close()
		link, err := visit(ctx, guest, lobby.Code(), config.Links.Route)
		if err != nil {
			return fmt.Errorf("%s: %w; `muster doctor --server %s` looks for the cause", name, err, url)
		}
		fmt.Printf("%s joined and exchanged data with Ada: route %s, round trip %s\n", name, link.Route, link.RTT.Round(10*time.Microsecond))
	}
	return nil
}

func startServer(ctx context.Context, data string) (*server.Server, error) {
	const free = "127.0.0.1:0"
	set, err := settings.Parse([]string{"--data", data, "--listen", free, "--admin-listen", free, "--relay-listen", free}, func(string) string { return "" })
	if err != nil {
		return nil, err
	}
	return server.Start(ctx, set, slog.New(slog.DiscardHandler))
}

func echo(ctx context.Context, host *muster.Client) {
	for event := range host.Events(ctx) {
		if m, ok := event.(muster.Message); ok {
			// The guest reports an answer that does not come.
			_ = m.Lobby.Send(ctx, m.From, m.Channel, m.Mode, m.Data)
		}
	}
}

// visit joins, and exchanges messages until one has gone both ways on the route.
// A forced route lets no other carry them.
func visit(ctx context.Context, guest *muster.Client, code string, route muster.Route) (muster.Link, error) {
	lobby, err := guest.Join(ctx, muster.Join{Code: code})
	if err != nil {
		return muster.Link{}, err
	}
	for joined := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		sent := time.Now()
		before, _ := lobby.Link(muster.Host)
		if err := roundTrip(ctx, guest, lobby, sent.String()); err != nil {
			if route != "" {
				err = fmt.Errorf("the %s route carried no data: %w", route, err)
			}
			return muster.Link{}, err
		}
		link, _ := lobby.Link(muster.Host)
		best := link.Route == muster.Direct || time.Since(joined) > upgradeWait
		if link.Route == before.Route && (link.Route == route || route == "" && best) {
			link.RTT = time.Since(sent)
			return link, nil
		}
	}
}

func roundTrip(ctx context.Context, guest *muster.Client, lobby *muster.Lobby, text string) error {
	if err := lobby.Send(ctx, muster.Host, 0, muster.Reliable, []byte(text)); err != nil {
		return err
	}
	for {
		event, err := guest.Next(ctx)
		if err != nil {
			return err
		}
		if m, ok := event.(muster.Message); ok {
			if string(m.Data) != text {
				return errors.New("the message came back changed")
			}
			return nil
		}
	}
}
