package coordinator

import (
	"errors"

	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
)

// serveLobbies serves what members do within a lobby.
func (s *Server) serveLobbies() {
	handle(s, "lobby.get", s.getLobby)
	handle(s, "lobby.leave", func(c *call, req protocol.InLobby) (any, error) {
		return c.apply(req.LobbyID, lobby.Leave{Player: c.Player.ID})
	})
	handle(s, "lobby.close", func(c *call, req protocol.InLobby) (any, error) {
		return c.apply(req.LobbyID, lobby.Close{By: c.Player.ID})
	})
	handle(s, "lobby.update", s.updateLobby)
	handle(s, "lobby.update_member", func(c *call, req protocol.UpdateMember) (any, error) {
		return c.update(req.LobbyID, lobby.UpdateMember{Player: c.Player.ID, Data: lobby.Data(req.Data), Ready: req.Ready, CanHost: req.CanHost})
	})
	handle(s, "lobby.kick", func(c *call, req protocol.Kick) (any, error) {
		return c.apply(req.LobbyID, lobby.Kick{By: c.Player.ID, Player: req.PlayerID, Ban: req.Ban})
	})
	handle(s, "lobby.unban", func(c *call, req protocol.AboutPlayer) (any, error) {
		return c.apply(req.LobbyID, lobby.Unban{By: c.Player.ID, Player: req.PlayerID})
	})
	handle(s, "lobby.reserve", func(c *call, req protocol.Reserve) (any, error) {
		reserve := lobby.Reserve{By: c.Player.ID, Players: req.PlayerIDs, Span: lobby.DefaultReservation}
		if req.Seconds != nil {
			reserve.Span = seconds(*req.Seconds)
		}
		return c.apply(req.LobbyID, reserve)
	})
	handle(s, "lobby.chat", func(c *call, req protocol.SendChat) (any, error) {
		return c.inLobby(req.LobbyID, func(tx *hub.Tx, me *hub.Player) (any, error) {
			hidden := s.social.deafTo(tx, me.ID, tx.Lobby(req.LobbyID))
			_, err := tx.Apply(req.LobbyID, lobby.Chat{From: me.ID, Text: req.Text, Hidden: hidden})
			return nil, err
		})
	})
	handle(s, "lobby.invite", s.invite)
}

func checkLobbyID(id string) error {
	if len(id) > hub.MaxID {
		return hub.Refusal(lobby.ErrNotFound)
	}
	return required("lobby_id", id)
}

// inLobby is do in a lobby's lane.
func (c *call) inLobby(id string, run func(*hub.Tx, *hub.Player) (any, error)) (any, error) {
	if err := checkLobbyID(id); err != nil {
		return nil, err
	}
	return c.do(id, run)
}

// apply serves a request that is one command, and has an empty reply.
func (c *call) apply(id string, command lobby.Command) (any, error) {
	return c.inLobby(id, func(tx *hub.Tx, _ *hub.Player) (any, error) {
		_, err := tx.Apply(id, command)
		return nil, err
	})
}

// update is apply that replies with the version.
func (c *call) update(id string, command lobby.Command) (any, error) {
	return c.inLobby(id, func(tx *hub.Tx, _ *hub.Player) (any, error) {
		state, err := tx.Apply(id, command)
		if err != nil {
			return nil, err
		}
		return protocol.Updated{Version: state.Version}, nil
	})
}

// seat returns a lobby that the player must be in, and their seat. It asks the
// store only to word a refusal, so games carry on while that is away.
func (c *call) seat(id string) (*lobby.State, *lobby.Member, error) {
	if state, me := c.Seat(id); me != nil {
		return state, me, nil
	}
	if err := checkLobbyID(id); err != nil {
		return nil, nil, err
	}
	state, err := c.server.hub.Lobby(c.Game, id)
	switch me := state.Member(c.Player.ID); {
	case err != nil:
		return nil, nil, err
	case state == nil:
		return nil, nil, hub.Refusal(lobby.ErrNotFound)
	case me == nil:
		return nil, nil, hub.Refusal(lobby.ErrNotMember)
	default:
		return state, me, nil
	}
}

func (s *Server) getLobby(c *call, req protocol.InLobby) (any, error) {
	c.key = "" // a read is never answered from memory
	c.Socket.Cork()
	reply, err := c.inLobby(req.LobbyID, func(tx *hub.Tx, me *hub.Player) (any, error) {
		switch state := tx.Lobby(req.LobbyID); {
		case state.Member(me.ID) != nil:
			return joined(state, nil)
		case state != nil && state.VisibleTo(me.ID, s.social.befriended(tx, me.ID, state)):
			return protocol.Joined{Lobby: hub.PublicView(state)}, nil
		}
		return nil, lobby.ErrNotFound
	})
	if state, _ := c.Seat(req.LobbyID); state != nil && errors.Is(err, store.ErrUnavailable) {
		return joined(state, nil)
	}
	return reply, err
}

func (s *Server) updateLobby(c *call, req protocol.UpdateLobby) (any, error) {
	update := lobby.Update{By: c.Player.ID, Changes: lobby.Changes{
		Data: lobby.Data(req.Data), PrivateData: lobby.Data(req.PrivateData), Joinable: req.Joinable, Heirs: req.Heirs,
	}}
	if req.Capacity != nil {
		update.Capacity = new(int(*req.Capacity))
	}
	if req.Visibility != "" {
		update.Visibility = &req.Visibility
	}
	if req.OnHostLoss != "" {
		update.OnHostLoss = &req.OnHostLoss
	}
	if req.HostWaitSeconds != nil {
		update.HostWait = new(seconds(*req.HostWaitSeconds))
	}
	if req.IfVersion != nil {
		update.IfVersion = new(uint64(max(*req.IfVersion, 0)))
	}
	if req.Password != nil {
		digest, err := s.passwordDigest(*req.Password)
		if err != nil {
			return nil, err
		}
		update.Password = &digest
	}
	return c.update(req.LobbyID, update)
}

func (s *Server) invite(c *call, req protocol.AboutPlayer) (any, error) {
	return c.inLobby(req.LobbyID, func(tx *hub.Tx, me *hub.Player) (any, error) {
		// A blocked player is not told that they are blocked.
		if tx.Lobby(req.LobbyID).Member(me.ID) != nil && len(req.PlayerID) <= hub.MaxID && s.social.blocked(tx, me.ID, req.PlayerID) {
			return nil, nil
		}
		state, err := tx.Apply(req.LobbyID, lobby.Invite{By: me.ID, Player: req.PlayerID})
		if err == nil && state.Member(req.PlayerID) == nil {
			tx.Tell(req.PlayerID, hub.Encode(protocol.Invited{
				Event: protocol.Event{Event: "lobby.invited", LobbyID: state.ID},
				From:  me.ID, Name: me.Name, Lobby: hub.PublicView(state),
			}))
		}
		return nil, err
	})
}
