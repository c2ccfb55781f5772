// Match finds a duel, and says against whom. Run it twice.
//
//	go run ./clients/go/examples/match http://127.0.0.1:7780 Ada
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	muster "github.com/muster-net/muster/clients/go"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: match SERVER NAME")
	}
	ctx := context.Background()
	client, err := muster.Connect(ctx, muster.Config{Server: os.Args[1], Game: "example"}, muster.Guest(os.Args[2]))
	check(err)
	defer client.Disconnect()

	lobby, err := client.FindMatch(ctx, muster.MatchOptions{Queue: "duel", Attributes: muster.Data{"skill": 1500}})
	check(err)
	for _, member := range lobby.State().Members {
		fmt.Println(member.Name, "is on team", member.Team)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
