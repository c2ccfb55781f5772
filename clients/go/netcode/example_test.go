package netcode_test

import (
	"log"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/clients/go/netcode"
	"github.com/muster-net/muster/clients/go/netcode/authority"
	"github.com/muster-net/muster/clients/go/netcode/lockstep"
	"github.com/muster-net/muster/clients/go/netcode/objects"
)

// The game's own: a client that is in a lobby, and its rules.
var (
	client  *muster.Client
	lobby   *muster.Lobby
	battle  lockstep.Game
	shooter authority.Game
)

func Example_lockstep() {
	session, err := lockstep.New(netcode.Over(lobby), battle, lockstep.Options{})
	for frames := time.Tick(time.Second / 60); err == nil; <-frames {
		for event := client.Poll(); event != nil; event = client.Poll() {
			log.Printf("%T", event)
		}
		err = session.Update()
	}
	log.Print(err)
}

func Example_authority() {
	session, err := authority.New(netcode.Over(lobby), shooter, time.Second/30)
	if err != nil {
		log.Fatal(err)
	}
	var enemy authority.Track
	enemy.Add(session.Time(), 10, 20)       // in Show, with its time
	log.Print(enemy.At(session.DrawTime())) // when drawing
}

func Example_objects() {
	var table *objects.Table
	table = objects.New(netcode.Over(lobby), objects.Options{
		Requested: func(id, playerID string) { _ = table.Give(id, playerID) },
	})
	if err := table.Request("ball", []byte("at the centre")); err != nil {
		log.Print(err)
	}
}
