package admin_test

import (
	"path/filepath"
	"testing"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig/browser"
	"github.com/muster-net/muster/internal/rig/musterrig"
	"github.com/muster-net/muster/internal/rig/wire"
)

// With -artifacts this keeps a screenshot of each page.
func TestTheConsole(t *testing.T) {
	t.Parallel()
	n := start(t, musterrig.Options{Config: withServers(t, "{name: ranked, teams: 2, team_size: 1, rules: [{attribute: skill, within: 100}]}, {name: squad, team_size: {min: 2, max: 4}}")})
	tab := browser.Chromium(t).Open(n.AdminURL)
	look := func(name string) { tab.Screenshot(filepath.Join(t.ArtifactDir(), name+".png")) }
	act := func(label string, typed ...string) {
		tab.Click("#page button[name='" + label + "']")
		for i := 0; i < len(typed); i += 2 {
			tab.Type("dialog [name="+typed[i]+"]", typed[i+1])
		}
		tab.Click("dialog button[type=submit]")
	}
	visit := func(page, shows string) {
		tab.Click("a[href='#/" + page + "']")
		tab.WaitText("#page", shows)
	}

	tab.Type("#token", "wrong")
	tab.Press("Enter")
	tab.WaitText("#refusal", "not this server's admin token")
	look("sign-in")
	tab.Type("#token", " "+musterrig.AdminToken+" ")
	tab.Press("Enter")
	tab.WaitText("#page", "No lobbies are open.")

	const markup = "<img src=x onerror=alert(1)>"
	ada, bo, cy := wire.Guest(t, n.URL, "Ada"), wire.Guest(t, n.URL, markup), wire.Guest(t, n.URL, "Cy", fields{"platform": "browser"})
	l := ada.Lobby("lobby.create", fields{"data": fields{"map": "docks", "motto": markup}})
	tab.WaitText("#page td", l.Code)
	visit("lobbies/"+l.ID, "Recent events")
	for p, report := range map[*wire.Player]fields{bo: {"route": "direct", "ping_ms": 23}, cy: {"route": "websocket", "ping_ms": 140, "failed": true}} {
		p.Lobby("lobby.join", fields{"code": l.Code})
		report["lobby_id"], report["player_id"] = l.ID, ada.ID
		p.Must("link.report", report)
	}
	for _, text := range []string{markup, "direct", "23\u00a0ms", "no direct or relayed path", "member joined"} {
		tab.WaitText("#page td", text)
	}
	tab.Wait(`!document.querySelector("#page img")`)
	look("lobby")

	ada.Must("match.join", fields{"queue": "ranked", "attributes": fields{"skill": 1000}})
	cy.Must("match.join", fields{"queue": "ranked", "attributes": fields{"skill": 1900}})
	cy.Must("friends.add", fields{"player_id": ada.ID})
	visit("queues", "close enough in skill")
	look("queues")
	visit("players/"+cy.ID, "Waiting in ranked")
	tab.WaitText("#page td", "outgoing")
	act("Change", "attributes", "skill: 1")
	tab.WaitText("dialog .problem", "That is not JSON")
	look("dialog")
	tab.Type("dialog [name=attributes]", `{"tier": "gold"}`)
	tab.Click("dialog button[type=submit]")
	tab.WaitText("#page dd", "gold")
	look("player")
	act("Ban", "reason", "aimbot")
	equal(t, "close code", cy.CloseCode(), protocol.CloseBanned)
	tab.WaitText("#page dd", "aimbot")

	visit("players", "Ada")
	look("players")
	tab.Type("#find", "cy")
	tab.WaitText("#page td", "banned")

	n.listServer("Docks EU", fields{"region": "eu"})
	visit("servers", "Docks EU")
	look("servers")
	act("Remove")
	tab.WaitText("#page", "No game server is listed.")

	visit("announcements", "none since")
	act("Announce", "text", "Restarting in five minutes")
	equal(t, "announcement", wire.Event[struct{ Text string }](ada, "announcement").Text, "Restarting in five minutes")
	tab.WaitText("#page td", "Restarting in five minutes")
	look("announcements")

	visit("lobbies", l.Code)
	act("Create lobby", "game", "test", "data", `{"map": "mine"}`)
	tab.WaitText("#page", "Nobody has joined yet.")
	visit("lobbies", "mine")
	look("lobbies")
	tab.Resize(420, 800)
	tab.Wait(`document.documentElement.scrollWidth <= innerWidth`)
	look("narrow")
	tab.Resize(1280, 720)
	visit("lobbies/"+l.ID, "Recent events")
	act("Close lobby")
	equal(t, "reason", wire.Event[protocol.LobbyClosed](ada, "lobby.closed").Reason, "admin")
	tab.Wait(`location.hash === "#/lobbies" && !document.querySelector("dialog")`)

	visit("nodes", "healthy")
	act("Drain")
	equal(t, "close code", ada.CloseCode(), protocol.CloseDraining)
	tab.WaitText("#page td", "draining")
	tab.Call("Emulation.setEmulatedMedia", fields{"features": []fields{{"name": "prefers-color-scheme", "value": "dark"}}}, nil)
	look("nodes")

	tab.Go(n.AdminURL) // the token outlasts a reload
	tab.Eval(`location.hash = "#/lobbies/`+l.ID+`"`, nil)
	tab.WaitText("#problem", "it may have closed")
	tab.Click("#sign-out")
	tab.Wait(`sessionStorage.length === 0 && document.querySelector("#console").hidden`)
}
