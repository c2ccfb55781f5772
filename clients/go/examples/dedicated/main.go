// Dedicated is a game server over plain UDP. It lists itself, and answers only
// those who have shown a ticket.
//
//	go run ./clients/go/examples/dedicated http://127.0.0.1:7780 :7777
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"strings"
	"time"

	muster "github.com/muster-net/muster/clients/go"
)

// silence is how long a player can send nothing and keep their seat.
const silence = 10 * time.Second

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: dedicated MUSTER_URL [IP]:PORT")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	socket := must(net.ListenUDP("udp", must(net.ResolveUDPAddr("udp", os.Args[2]))))
	send := func(to netip.AddrPort, text string) { _, _ = socket.WriteToUDPAddrPort([]byte(text), to) }

	signIn := muster.Guest("Example server")
	if key := os.Getenv("SERVER_KEY"); key != "" {
		signIn = muster.ServerKey("Example server", key)
	}
	client := must(muster.Connect(ctx, muster.Config{Server: os.Args[1], Game: "example"}, signIn))
	defer client.Disconnect()
	server := must(client.ListServer(ctx, socket, muster.ServerOptions{Capacity: 16, Data: muster.Data{"map": "docks"}}))
	fmt.Println("listed at", server.Listing().Address)

	heard := map[netip.AddrPort]time.Time{}
	gate := must(muster.NewGate(ctx, server, muster.GateOptions[netip.AddrPort]{
		Admit: func(peer netip.AddrPort, player muster.Player) {
			fmt.Printf("%q is in\n", player.Name)
			heard[peer] = time.Now()
			send(peer, "welcome")
		},
		// A source address can be forged, so a refusal gets no reply.
		Refuse: func(peer netip.AddrPort, why error) {
			fmt.Println(peer, "is refused:", why)
			delete(heard, peer)
		},
	}))

	for datagram := make([]byte, 2048); ctx.Err() == nil && client.Err() == nil; {
		_ = socket.SetReadDeadline(time.Now().Add(20 * time.Millisecond))
		if n, peer, err := socket.ReadFromUDPAddrPort(datagram); err == nil {
			ticket, isTicket := strings.CutPrefix(string(datagram[:n]), "ticket ")
			switch player, in := gate.Player(peer); {
			case isTicket && in:
				send(peer, "welcome") // The first was lost.
			case isTicket:
				gate.Present(peer, ticket)
			case in:
				heard[peer] = time.Now()
				send(peer, fmt.Sprintf("%s said %s", player.Name, datagram[:n]))
			}
		}
		for peer, last := range heard {
			if time.Since(last) > silence {
				gate.Leave(peer)
				delete(heard, peer)
			}
		}
		// Admit and Refuse are called from Poll.
		for event := client.Poll(); event != nil; event = client.Poll() {
			if coming, ok := event.(muster.SeatsReserved); ok {
				fmt.Println("a lobby of", len(coming.Members), "is on its way")
			}
		}
	}
	farewell, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if err := errors.Join(client.Err(), server.Close(farewell)); err != nil {
		log.Print(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
