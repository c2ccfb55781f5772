package admin

import (
	"slices"
	"strings"

	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/adminapi"
	"github.com/muster-net/muster/lobby"
)

func (s *service) serveLobbies() {
	s.get("lobbies", s.listLobbies)
	s.get("lobbies/{id}", s.inspectLobby)
	s.act("POST", "lobbies", "create_lobby", s.createLobby)
	s.act("DELETE", "lobbies/{id}", "close_lobby", func(c *call) (any, error) {
		return nil, s.apply(c, lobby.Close{By: lobby.Operator})
	})
	s.act("POST", "lobbies/{id}/kick", "kick_member", func(c *call) (any, error) {
		var kick adminapi.KickMember
		if err := c.read(&kick); err != nil {
			return nil, err
		}
		c.note("player", kick.PlayerID, "ban", kick.Ban)
		return nil, s.apply(c, lobby.Kick{By: lobby.Operator, Player: kick.PlayerID, Ban: kick.Ban})
	})
}

func summary(game string, state *lobby.State) adminapi.Lobby {
	l := adminapi.Lobby{Lobby: hub.PublicView(state), Game: game, CreatedAt: state.Created}
	l.Code = state.Code
	if owner := state.Member(state.Owner); owner != nil {
		l.OwnerName = owner.Name
	}
	return l
}

func whole(game string, state *lobby.State) adminapi.Lobby {
	l := summary(game, state)
	l.Lobby, l.Banned = hub.View(state), state.Banned
	for i, m := range state.Members {
		l.Members = append(l.Members, adminapi.Member{
			Member: l.Lobby.Members[i], Platform: m.Platform, NodeID: m.Session.Node, AwayUntil: m.AwayUntil, Link: m.Link, HearsHost: m.HearsHost,
		})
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
	found, text, code := page[adminapi.Lobby]{limit: limit, cursor: c.query("cursor")}, strings.ToLower(c.query("q")), hub.CleanCode(c.query("q"))
	named := func(m *lobby.Member) bool { return m.ID == text || strings.Contains(strings.ToLower(m.Name), text) }
	for i := 0; i < len(games) && err == nil; i++ {
		err = s.Hub.ScanLobbies(games[i], func(l *lobby.State) {
			if (kind == "" || l.Kind == kind) && (text == "" || l.ID == text || l.Code == code || slices.ContainsFunc(l.Members, named)) {
				found.add(newest(l.Created, l.ID), summary(games[i], l))
			}
		})
	}
	lobbies, cursor := found.close()
	return adminapi.Lobbies{Lobbies: lobbies, Total: found.total, Cursor: cursor}, err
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
	return adminapi.InspectedLobby{Lobby: whole(game, state), Events: s.history.gather(c.Context(), state.ID), Request: backfill}, err
}

func (s *service) createLobby(c *call) (any, error) {
	var req adminapi.CreateLobby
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
	return adminapi.CreatedLobby{Lobby: whole(req.Game, state)}, nil
}
