// Join enters a lobby by its code, greets the host, and prints the answer.
//
//	go run ./clients/go/examples/join http://127.0.0.1:7780 K7QM2X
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
		log.Fatal("usage: join SERVER CODE")
	}
	ctx := context.Background()
	client, err := muster.Connect(ctx, muster.Config{Server: os.Args[1], Game: "example"}, muster.Guest("Grace"))
	check(err)
	defer client.Close()
	lobby, err := client.Join(ctx, muster.Join{Code: os.Args[2]})
	check(err)
	check(lobby.Send(ctx, muster.Host, 0, muster.Reliable, []byte("hello")))

	for event := range client.Events(ctx) {
		if message, ok := event.(muster.Message); ok {
			fmt.Printf("the host says %q\n", message.Data)
			return
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
