package coordinator

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/protocol"
)

// revoke ends the connection of a player whose access has been taken away.
func (s *Server) revoke(_ context.Context, r auth.Revocation) {
	var err error
	switch r.Reason {
	case auth.Banned:
		_, err = s.hub.Expel(r.Game, r.PlayerID, protocol.CloseBanned, "you are banned from this game")
	case auth.Deleted:
		_, err = s.hub.Expel(r.Game, r.PlayerID, protocol.CloseUnauthorized, "this account has been deleted")
		err = errors.Join(err, s.matchmaker.Forget(r.Game, r.PlayerID))
	default:
		s.hub.Broadcast("signed_out", hub.Encode(r))
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		s.log.Warn("cannot close a revoked player's connection", "game", r.Game, "player", r.PlayerID, "error", err)
	}
}

func (s *Server) signOut(body []byte) {
	var r auth.Revocation
	if json.Unmarshal(body, &r) != nil {
		return
	}
	if c := s.hub.Client(r.Game, r.PlayerID); c != nil && (len(r.SessionIDs) == 0 || slices.Contains(r.SessionIDs, c.Login)) {
		c.Socket.Close(protocol.CloseUnauthorized, "this session has been signed out")
	}
}
