package coordinator

import (
	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/lobby"
)

// social is what lobbies need to know of friends, blocks and invitations.
type social struct{}

func (s *Server) serveSocial() { s.social = &social{} }

// befriended reports whether state, which may be nil, is a friends lobby that holds a friend of the player.
func (*social) befriended(*hub.Tx, string, *lobby.State) bool { return false }

// deafTo lists the members of state, which may be nil, who must not get the player's chat.
func (*social) deafTo(*hub.Tx, string, *lobby.State) []string { return nil }

// blocked reports whether either player has blocked the other.
func (*social) blocked(*hub.Tx, string, string) bool { return false }

// redeemInvitation returns the lobby that an invitation token opens.
func (*social) redeemInvitation(*call, string) (string, error) {
	return "", protocol.Errorf(protocol.LobbyNotFound, "no open lobby has that invitation")
}
