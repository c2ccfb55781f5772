// Host opens a lobby, prints its code, and answers each message until Ctrl-C.
//
//	go run ./clients/go/examples/host http://127.0.0.1:7780
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	muster "github.com/muster-net/muster/clients/go"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: host SERVER")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	client, err := muster.Connect(ctx, muster.Config{Server: os.Args[1], Game: "example"}, muster.Guest("Ada"))
	check(err)
	defer client.Close()
	lobby, err := client.Create(ctx, muster.LobbyOptions{Capacity: 4})
	check(err)
	fmt.Println("join with the code", lobby.Code())

	for event := range client.Events(ctx) {
		switch e := event.(type) {
		case muster.MemberJoined:
			fmt.Printf("%q joined\n", e.Member.Name)
		case muster.Message:
			if err := lobby.Send(ctx, e.From, 0, muster.Reliable, append([]byte("you said "), e.Data...)); err != nil {
				log.Print(err)
			}
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
