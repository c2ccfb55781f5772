package admin

import (
	"slices"
	"strings"
	"time"

	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/lobby"
)

// Lobbies answers GET /admin/v1/lobbies.
type Lobbies struct {
	Lobbies []Lobby `json:"lobbies"`
	Total   int     `json:"total"`
	Cursor  string  `json:"cursor,omitempty"`
}

// Lobby is a lobby as an operator sees it. In a list it has only the public
// fields and the code.
type Lobby struct {
	protocol.Lobby
	Game      string    `json:"game"`
	CreatedAt time.Time `json:"created_at"`
	OwnerName string    `json:"owner_name,omitempty"`
	// Members hides the players' own view of them.
	Members []member `json:"members,omitempty"`
	Banned  []string `json:"banned,omitempty"`
}

type member struct {
	protocol.Member
	Platform  string    `json:"platform,omitempty"`
	NodeID    string    `json:"node_id,omitempty"`
	AwayUntil time.Time `json:"away_until,omitzero"`
	// Link is their link to the owner, as they last reported it.
	lobby.Link
	HearsHost *bool `json:"hears_host,omitempty"`
}

func (s *service) serveLobbies() {
	s.get("lobbies", s.listLobbies)
	s.get("lobbies/{id}", s.inspectLobby)
	s.act("POST", "lobbies", "create_lobby", s.createLobby)
	s.act("DELETE", "lobbies/{id}", "close_lobby", func(c *call) (any, error) {
		return nil, s.apply(c, lobby.Close{By: lobby.Operator})
	})
	s.act("POST", "lobbies/{id}/kick", "kick_member", func(c *call) (any, error) {
		var kick struct {
			PlayerID string `json:"player_id"`
			Ban      bool   `json:"ban"`
		}
		if err := c.read(&kick); err != nil {
			return nil, err
		}
		c.note("player", kick.PlayerID, "ban", kick.Ban)
		return nil, s.apply(c, lobby.Kick{By: lobby.Operator, Player: kick.PlayerID, Ban: kick.Ban})
	})
}

func summary(game string, state *lobby.State) Lobby {
	l := Lobby{Lobby: hub.PublicView(state), Game: game, CreatedAt: state.Created}
	l.Code = state.Code
	if owner := state.Member(state.Owner); owner != nil {
		l.OwnerName = owner.Name
	}
	return l
}

func whole(game string, state *lobby.State) Lobby {
	l := summary(game, state)
	l.Lobby, l.Banned = hub.View(state), state.Banned
	for i, m := range state.Members {
		l.Members = append(l.Members, member{l.Lobby.Members[i], m.Platform, m.Session.Node, m.AwayUntil, m.Link, m.HearsHost})
	}
	return l
}

func (s *service) listLobbies(c *call) (any, error) {
	limit, err := c.limit()
	if err != nil {
		return nil, err
	}
	kind := strings.ToLower(c.query("kind"))
	if kind != "" && kind != lobby.Game && kind != lobby.Party {
		return nil, protocol.Errorf(protocol.BadRequest, "kind is %.40q; use game or party", kind)
	}
	games, err := s.games(c)
	found, text, code := page[Lobby]{limit: limit, cursor: c.query("cursor")}, strings.ToLower(c.query("q")), hub.CleanCode(c.query("q"))
	named := func(m *lobby.Member) bool { return m.ID == text || strings.Contains(strings.ToLower(m.Name), text) }
	for i := 0; i < len(games) && err == nil; i++ {
		err = s.Hub.ScanLobbies(games[i], func(l *lobby.State) {
			if (kind == "" || l.Kind == kind) && (text == "" || l.ID == text || l.Code == code || slices.ContainsFunc(l.Members, named)) {
				found.add(newest(l.Created, l.ID), summary(games[i], l))
			}
		})
	}
	lobbies, cursor := found.close()
	return Lobbies{lobbies, found.total, cursor}, err
}

func (s *service) findLobby(c *call) (game string, state *lobby.State, err error) {
	missing := protocol.Errorf(protocol.LobbyNotFound, "no open lobby has the id %.64q; it may have closed", c.id())
	game, err = s.locate(c, missing, func(game string) (err error) {
		if state, err = s.Hub.Lobby(game, c.id()); err == nil && state == nil {
			return missing
		}
		return err
	})
	return game, state, err
}

func (s *service) apply(c *call, command lobby.Command) error {
	game, _, err := s.findLobby(c)
	if err == nil {
		_, err = s.Hub.Apply(game, c.id(), command)
	}
	return err
}

func (s *service) inspectLobby(c *call) (any, error) {
	game, state, err := s.findLobby(c)
	if err != nil {
		return nil, err
	}
	backfill, err := s.waiting(c, game, state.ID)
	return struct {
		Lobby   Lobby    `json:"lobby"`
		Events  []moment `json:"events"`
		Request *waiter  `json:"request,omitempty"`
	}{whole(game, state), s.history.gather(c.Context(), state.ID), backfill}, err
}

func (s *service) createLobby(c *call) (any, error) {
	var req struct {
		protocol.CreateLobby
		Game  string `json:"game"`
		Build string `json:"build"`
	}
	if err := c.read(&req); err != nil {
		return nil, err
	}
	if err := s.checkGame(req.Game); err != nil {
		return nil, err
	}
	if req.MemberData != nil {
		return nil, protocol.Errorf(protocol.BadRequest, "member_data has no member to belong to; leave it out")
	}
	var state *lobby.State
	err := s.Hub.Do(req.Game, lobby.Operator, func(tx *hub.Tx) (err error) {
		state, err = s.CreateLobby(tx, req.CreateLobby, req.Build)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.note("game", req.Game, "id", state.ID)
	return map[string]Lobby{"lobby": whole(req.Game, state)}, nil
}
