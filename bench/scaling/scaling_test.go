// Package scaling measures what players cost on Redis: the node that they use,
// a node that only looks on, and Redis itself. docs/scaling.md has the results.
package scaling

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/muster-net/muster/internal/rig/musterrig"
	"github.com/muster-net/muster/internal/rig/redisrig"
	"github.com/muster-net/muster/internal/rig/wire"
)

const players, perLobby, workers = 8000, 4, 16

func BenchmarkCostsOnRedis(b *testing.B) {
	redis := redisrig.Start(b, redisrig.Options{Config: []string{"appendonly yes"}})
	start := func() *musterrig.Process {
		return musterrig.Start(b, "--redis", redis.URL(), "--rate-limits", "off", "--roles", "coordinator,auth")
	}
	info := func(name string) float64 {
		value, _ := strconv.ParseFloat(regexp.MustCompile(`\n` + name + `:([\d.]+)`).FindStringSubmatch(redis.Do("INFO"))[1], 64)
		return value
	}
	const cpu = "process_cpu_seconds_total"
	used, onlooker := start(), start()
	bareStart := onlooker.Metric(cpu)
	spent := func() [3]float64 {
		return [3]float64{used.Metric(cpu), onlooker.Metric(cpu), info("used_cpu_sys") + info("used_cpu_user")}
	}
	all := make([]*wire.Player, players)
	// measure runs work on each group of players, which does count things.
	measure := func(what string, count int, work func(group []*wire.Player)) {
		before, began := spent(), time.Now()
		var busy sync.WaitGroup
		for share := range slices.Chunk(all, players/workers) {
			busy.Go(func() {
				for group := range slices.Chunk(share, perLobby) {
					work(group)
					for _, p := range group {
						p.Arrived()
					}
				}
			})
		}
		busy.Wait()
		after, each := spent(), 1e6/float64(count*players/perLobby)
		fmt.Printf("| %s | %.0f | %.0f | %.0f | (%.0f s)\n", what, (after[0]-before[0])*each, (after[1]-before[1])*each, (after[2]-before[2])*each, time.Since(began).Seconds())
	}
	fmt.Println("| µs of CPU | the node | each other node | Redis |")

	empty := info("used_memory")
	measure("a guest signs in and connects", perLobby, func(group []*wire.Player) {
		for i := range group {
			group[i] = wire.Guest(b, used.URL, "Player")
		}
	})
	var lobbies sync.Map
	const rounds = 3
	measure("a join or a leave, in a listed lobby", (2*rounds-1)*perLobby, func(group []*wire.Player) {
		for round := range rounds {
			l := group[0].Lobby("lobby.create", wire.M{"capacity": perLobby, "data": wire.M{"map": "docks", "skill": 1200}})
			for _, p := range group[1:] {
				p.Must("lobby.join", wire.M{"lobby_id": l.ID})
			}
			if lobbies.Store(group[0], l.ID); round < rounds-1 {
				for _, p := range group {
					p.Must("lobby.leave", wire.M{"lobby_id": l.ID})
				}
			}
		}
	})
	stored := info("used_memory") - empty

	before := spent()
	late := start()
	fmt.Printf("| a sweep, for each player | %.0f | the same | %.0f |\n", (late.Metric(cpu)-bareStart)*1e6/players, (spent()[2]-before[2])*1e6/players)
	late.Kill()

	measure("a line of chat", 2*perLobby, func(group []*wire.Player) {
		id, _ := lobbies.Load(group[0])
		for _, p := range slices.Repeat(group, 2) {
			p.Must("lobby.chat", wire.M{"lobby_id": id, "text": "good game, again?"})
		}
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(stored/players, "Redis-bytes/player")
}
