// Visit finds the server of the example dedicated, and gets in with a ticket.
//
//	go run ./clients/go/examples/visit http://127.0.0.1:7780
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"time"

	muster "github.com/muster-net/muster/clients/go"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: visit MUSTER_URL")
	}
	ctx := context.Background()
	client := must(muster.Connect(ctx, muster.Config{Server: os.Args[1], Game: "example", NoLinks: true}, muster.Guest("Ada")))
	defer client.Close()
	lobby := must(client.Create(ctx, muster.LobbyOptions{}))
	server := must(lobby.FindServer(ctx, false, muster.Where("map", "=", "docks")))
	socket := must(net.Dial("udp", server.Address))
	ask(socket, "ticket "+must(client.ServerTicket(ctx, server.ID)), func(answer string) bool { return answer == "welcome" })
	fmt.Printf("the server says %q\n", ask(socket, "hello", func(answer string) bool { return answer != "welcome" }))
}

// ask repeats a datagram until an answer fits.
func ask(socket net.Conn, text string, fits func(string) bool) string {
	answer := make([]byte, 2048)
	for range 20 {
		must(socket.Write([]byte(text)))
		_ = socket.SetReadDeadline(time.Now().Add(time.Second))
		if n, err := socket.Read(answer); err == nil && fits(string(answer[:n])) {
			return string(answer[:n])
		}
	}
	log.Fatal("the server does not answer")
	return ""
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
