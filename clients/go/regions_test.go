package muster_test

import (
	"maps"
	"slices"
	"testing"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/redisrig"
)

func TestPlayersMeasureEachRegion(t *testing.T) {
	t.Parallel()
	redis := redisrig.Start(t, redisrig.Options{}).URL()
	url := serve(t, "--redis", redis, "--region", "north").URL
	ada := connect(t, url, "Ada")
	if pings := ada.Pings(); len(pings) != 0 {
		t.Fatalf("with nothing to choose, got %v", pings)
	}

	serve(t, "--redis", redis, "--region", "south")
	rig.Eventually(t, "a new connection measures both regions", func() bool {
		ada.Disconnect()
		ada = connect(t, url, "Ada")
		return slices.Equal(slices.Sorted(maps.Keys(ada.Pings())), []string{"north", "south"})
	})
	ada.create(muster.LobbyOptions{})
	bob := connect(t, url, "Bob")
	rig.Eventually(t, "a search estimates the ping from both players' reports", func() bool {
		found, err := bob.Search(t.Context(), muster.Search{})
		must(t, err)
		return len(found.Lobbies) == 1 && found.Lobbies[0].PingMS != nil
	})
}
