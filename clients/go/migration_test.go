package muster_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/musterrig"
	"github.com/muster-net/muster/internal/rig/redisrig"
)

// gamer plays cards. Only its game loop, or onLoop, touches the fields after seat,
// so the race detector catches a callback that runs anywhere else.
type gamer struct {
	*player
	server string
	seat   *muster.Lobby

	world, hand      string
	hands            map[string]string
	playing, hosting bool
	pauses           int
	// onLoad runs in the middle of taking over.
	onLoad func()
}

func newGamer(t *testing.T, url, name string, options ...func(*muster.Config)) *gamer {
	t.Helper()
	g := &gamer{server: url, hand: "the hand of " + name, onLoad: func() {}}
	g.player = connect(t, url, name, append(options, func(c *muster.Config) {
		c.Migration = muster.Migration{
			SaveEvery: 100 * time.Millisecond,
			Save:      func() []byte { return []byte(g.world) },
			Load:      func(world []byte) { g.world = string(world); g.onLoad() },
			Report:    func() []byte { return []byte(g.hand) },
			Restore:   func(hand []byte) { g.hand = string(hand) },
			Pause:     func() { g.playing, g.hosting, g.pauses = false, false, g.pauses+1 },
			Admit:     func(id string, hand []byte) { g.hands[id] = string(hand) },
			Resume: func(reports map[string][]byte) {
				g.playing, g.hosting, g.hands = true, reports != nil, map[string]string{}
				for id, hand := range reports {
					g.hands[id] = string(hand)
				}
			},
		}
	})...)
	return g
}

func (g *gamer) until(what string, holds func() bool) {
	g.t.Helper()
	rig.Eventually(g.t, g.Player().Name+" "+what, func() (done bool) {
		g.onLoop(func() { done = holds() })
		return done
	})
}

// escrow reads a blob as this player would.
func (g *gamer) escrow(scope string) string {
	_, blob := g.escrowRequest(http.MethodGet, scope, "")
	return blob
}

// escrowRequest goes round the SDK, and round the player's cable.
func (g *gamer) escrowRequest(method, scope, body string) (int, string) {
	token, err := g.Token(g.t.Context())
	must(g.t, err)
	request, err := http.NewRequest(method, g.server+"/v1/lobbies/"+g.seat.ID()+"/escrow/"+scope, strings.NewReader(body))
	must(g.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(g.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(g.t, err)
	return response.StatusCode, string(answer)
}

// startGame seats Ada, who hosts, then Bob, Eve and Joe, and has the world saved.
func startGame(t *testing.T, url string, lobby muster.LobbyOptions, options ...func(*muster.Config)) (ada, bob, eve, joe *gamer) {
	t.Helper()
	var table []*gamer
	for i, name := range []string{"Ada", "Bob", "Eve", "Joe"} {
		g := newGamer(t, url, name, options...)
		if table = append(table, g); i == 0 {
			g.seat = g.create(lobby)
		} else {
			g.seat = g.join(table[0].seat)
		}
	}
	ada = table[0]
	ada.onLoop(func() { ada.world = "round 3" })
	wantPlaying(t, "round 3", table...)
	rig.Eventually(t, "the world and the host's hand are saved", func() bool { return ada.escrow("host") == "round 3" && ada.escrow("me") == "the hand of Ada" })
	return ada, table[1], table[2], table[3]
}

// wantPlaying waits until the first gamer hosts world and knows every hand, and
// the others play.
func wantPlaying(t *testing.T, world string, table ...*gamer) {
	t.Helper()
	host, hands := table[0], map[string]string{}
	host.until("hosts "+world, func() bool { return host.hosting && host.world == world })
	for _, g := range table[1:] {
		g.until("plays", func() bool {
			hands[g.id] = g.hand
			return g.playing && !g.hosting && g.seat.State().OwnerID == host.id
		})
		greeting := fmt.Sprint("hello in term ", g.seat.State().Term, " from ", g.id, time.Now())
		must(t, g.seat.Send(t.Context(), muster.Host, 0, muster.Reliable, []byte(greeting)))
		await(host.player, says(greeting))
	}
	host.until("has every hand", func() bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(hands)), func(id string) bool { return host.hands[id] != hands[id] })
	})
}

// heirFirst waits for a new owner among the gamers. Which one depends on their
// round trips, and so on the machine's load.
func heirFirst(t *testing.T, table ...*gamer) []*gamer {
	t.Helper()
	rig.Eventually(t, "there is an heir", func() bool {
		i := slices.IndexFunc(table, func(g *gamer) bool { return g.seat.IsOwner() })
		if i >= 0 {
			table[0], table[i] = table[i], table[0]
		}
		return i >= 0
	})
	return table
}

func wantNoMigration(t *testing.T, table ...*gamer) {
	t.Helper()
	for _, g := range table {
		if changes := all[muster.OwnerChanged](g.player); len(changes) > 0 {
			t.Fatalf("the owner changed: %+v", changes)
		}
	}
}

// outlastDetection is longer than it takes to depose a host by any rule.
const outlastDetection = 5 * time.Second

func TestTheHost(t *testing.T) {
	t.Parallel()
	// One store at a time, or a loaded machine would freeze hosts by itself.
	t.Run("embedded", func(t *testing.T) { theHost(t, serve(t).URL) })
	t.Run("redis", func(t *testing.T) {
		theHost(t, musterrig.InProcess(t, musterrig.Options{Args: []string{"--redis", redisrig.Start(t, redisrig.Options{}).URL()}}).URL)
	})
}

func theHost(t *testing.T, url string) {
	together(t, map[string]func(*testing.T){
		"leaves, loses nothing, and returns to their own hand": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{})
			must(t, ada.seat.Update(t.Context(), muster.Update{Joinable: new(false)}))
			ada.onLoop(func() {
				ada.world, ada.hand = "the last moment", "four aces"
				must(t, ada.seat.Leave(t.Context()))
			})
			table := heirFirst(t, bob, eve, joe)
			wantPlaying(t, "the last moment", table...)
			for _, g := range table {
				await(g.player, func(e muster.MemberLeft) bool { return e.Member.ID == ada.id })
				g.onLoop(func() {
					if g.pauses != 1 || g.hands[ada.id] != "" || g != table[0] && (g.world != "" || len(g.hands) > 0) {
						t.Errorf("%s paused %d times, and knows %q and %q", g.Player().Name, g.pauses, g.world, g.hands)
					}
				})
			}
			ada.Disconnect()
			back := newGamer(t, url, "Ada")
			back.seat = back.join(bob.seat)
			back.until("has their hand back", func() bool { return back.hand == "four aces" })
			wantPlaying(t, "the last moment", append(table, back)...)
		},
		"hands over and plays on": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{})
			ada.onLoop(func() {
				ada.world = "half time"
				must(t, ada.seat.Transfer(t.Context(), eve.id))
			})
			wantPlaying(t, "half time", eve, ada, bob, joe)
			eve.onLoop(func() {
				eve.world = "full time"
				must(t, eve.seat.Transfer(t.Context(), ada.id))
			})
			wantPlaying(t, "full time", ada, eve, bob, joe)
		},
		"is killed": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{Grace: time.Hour}, onRoute(""))
			ada.Disconnect()
			table := heirFirst(t, bob, eve, joe)
			wantPlaying(t, "round 3", table...)
			if e := await[muster.OwnerChanged](bob.player); e.Reason != protocol.ReasonUnreachable {
				t.Fatalf("got %+v", e)
			}
		},
		"loses its cable": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{Grace: time.Hour})
			ada.cable.Pull()
			table := heirFirst(t, bob, eve, joe)
			wantPlaying(t, "round 3", table...)
			ada.cable.Mend()
			wantPlaying(t, "round 3", append(table, ada)...)
		},
		"loses the coordinator while its players still hear it": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{Grace: 3 * time.Second}, onRoute(muster.Direct))
			ada.cable.Cut()
			awaitStatus(t, bob.seat, ada.player, protocol.Away)
			time.Sleep(outlastDetection)
			wantPlaying(t, "round 3", ada, bob, eve, joe)
			ada.cable.Mend()
			awaitStatus(t, bob.seat, ada.player, protocol.Here)
			wantNoMigration(t, ada, bob, eve, joe)
		},
		"freezes while its socket answers, then wakes and carries on": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{Mesh: true})
			var table []*gamer
			ada.onLoop(func() {
				table = heirFirst(t, bob, eve, joe)
				wantPlaying(t, "round 3", table...)
				ada.world = "a world of its own"
			})
			if e := await[muster.OwnerChanged](bob.player); e.Reason != protocol.ReasonFrozen {
				t.Fatalf("got %+v", e)
			}
			wantPlaying(t, "round 3", append(table, ada)...)
			if world := table[0].escrow("host"); world != "round 3" {
				t.Fatalf("the escrow holds %q", world)
			}
		},
		"is refused by term before it knows that it is deposed": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{Mesh: true, Grace: time.Hour}, onRoute(muster.Direct))
			ada.cable.Cut()
			var table []*gamer
			ada.onLoop(func() {
				table = heirFirst(t, bob, eve, joe)
				wantPlaying(t, "round 3", table...)
			})
			must(t, ada.seat.Send(t.Context(), muster.Everyone, 0, muster.Reliable, []byte("obey")))
			rig.Eventually(t, "the order has been acknowledged", func() bool {
				link, _ := ada.seat.Link(bob.id)
				return link.Queued == 0
			})
			if status, answer := ada.escrowRequest(http.MethodPut, "host?term=1", "mine"); status < 400 {
				t.Fatalf("the old host's write gave %d %s", status, answer)
			}
			ada.cable.Mend()
			wantPlaying(t, "round 3", append(table, ada)...)
			must(t, ada.seat.Send(t.Context(), bob.id, 0, muster.Reliable, []byte("sorry")))
			await(bob.player, says("sorry"))
			if slices.ContainsFunc(all[muster.Message](bob.player), says("obey")) {
				t.Fatal("the old host was obeyed")
			}
		},
		"is followed by one who is away and one who cannot host": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{Grace: time.Hour})
			bob.cable.Cut()
			must(t, eve.seat.SetCanHost(t.Context(), false))
			awaitStatus(t, ada.seat, bob.player, protocol.Away)
			ada.onLoop(func() { must(t, ada.Close()) })
			wantPlaying(t, "round 3", joe, eve)
			bob.cable.Mend()
			wantPlaying(t, "round 3", joe, eve, bob)
		},
		"is followed by one who dies while taking over": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{Grace: time.Hour})
			bob.onLoop(func() { bob.onLoad = bob.Disconnect })
			ada.onLoop(func() { must(t, ada.seat.Transfer(t.Context(), bob.id)) })
			await[muster.Disconnected](bob.player)
			rig.Eventually(t, "the term after Bob's", func() bool {
				return ada.seat.State().Term > 2 && eve.seat.State().Term > 2 && joe.seat.State().Term > 2
			})
			wantPlaying(t, "round 3", heirFirst(t, ada, eve, joe)...)
		},
		"announces a long load": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{})
			ada.onLoop(func() {
				must(t, ada.seat.Busy(t.Context(), time.Minute))
				time.Sleep(outlastDetection)
			})
			wantPlaying(t, "round 3", ada, bob, eve, joe)
			wantNoMigration(t, ada, bob, eve, joe)
			ada.onLoop(func() {
				must(t, ada.seat.Busy(t.Context(), 0))
				heirFirst(t, bob, eve, joe)
			})
		},
		"is waited for, and restarts": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{HostWait: time.Hour, Grace: time.Hour})
			ada.onLoop(func() { ada.hand = "a full house" })
			rig.Eventually(t, "the hand is saved", func() bool { return ada.escrow("me") == "a full house" })
			ada.Disconnect()
			time.Sleep(outlastDetection)
			back := newGamer(t, url, "Ada")
			back.seat = back.Lobby()
			wantPlaying(t, "round 3", back, bob, eve, joe)
			back.until("has their hand back", func() bool { return back.hands[back.id] == "a full house" })
			wantNoMigration(t, back, bob, eve, joe)
		},
		"takes the lobby with it": func(t *testing.T) {
			ada, bob, _, _ := startGame(t, url, muster.LobbyOptions{CloseWithHost: true})
			ada.Disconnect()
			await(bob.player, func(e muster.Left) bool { return e.Reason == protocol.ReasonHostLost })
		},
		"has an heir who does not wait for a member that is loading": func(t *testing.T) {
			ada, bob, eve, joe := startGame(t, url, muster.LobbyOptions{})
			joe.onLoop(func() {
				ada.onLoop(func() { must(t, ada.seat.Transfer(t.Context(), bob.id)) })
				wantPlaying(t, "round 3", bob, ada, eve)
			})
			wantPlaying(t, "round 3", bob, ada, eve, joe)
		},
		"saves more than escrow holds": func(t *testing.T) {
			ada, _, _, _ := startGame(t, url, muster.LobbyOptions{})
			ada.onLoop(func() { ada.hand = strings.Repeat("x", protocol.MaxOwnEscrow+1) })
			if err := await[muster.SaveFailed](ada.player).Err; !errors.Is(err, protocol.TooLarge) || ada.escrow("me") != "the hand of Ada" {
				t.Fatalf("got %v", err)
			}
		},
	})
}
