package lobby

import "maps"

// escrowBlock is the unit in which blobs are counted, so that a world whose size
// wavers does not change the lobby at every save.
const escrowBlock = 4 << 10

// hostEscrow is the name of the blob that belongs to whoever owns the lobby.
const hostEscrow = "host"

// EscrowName returns the name of the host's blob or of the player's own, if the
// player may use it.
func (s *State) EscrowName(player string, host bool) (string, error) {
	switch {
	case !s.Open():
		return "", ErrNotFound
	case s.Member(player) == nil:
		return "", ErrNotMember
	case !host:
		return "me/" + player, nil
	case player != s.Owner:
		return "", refuse("not_owner", "only the lobby's owner may use the host's escrow")
	}
	return hostEscrow, nil
}

// EscrowBytes is the room that the lobby's blobs take.
func (s *State) EscrowBytes() (total int) {
	for _, size := range s.Escrow {
		total += size
	}
	return total
}

// Deposit accounts for a blob of Size bytes, which the caller stores in the same
// commit. The host's blob needs the current Term.
type Deposit struct {
	Player string
	Host   bool
	Term   int64
	Size   int
}

func (cmd Deposit) apply(c *change) error {
	if cmd.Host && c.Member(cmd.Player) != nil {
		if err := c.checkTerm(cmd.Term); err != nil {
			return err
		}
	}
	name, err := c.EscrowName(cmd.Player, cmd.Host)
	if err != nil {
		return err
	}
	size := (cmd.Size/escrowBlock + 1) * escrowBlock
	if c.idle = c.Escrow[name] == size; c.idle {
		return nil
	}
	escrow := map[string]int{}
	maps.Copy(escrow, c.Escrow)
	if escrow[name] = size; !cmd.Host && len(escrow) > maxEscrows {
		return refuse("too_large", "this lobby holds escrow for %d players already; start a new lobby", maxEscrows)
	}
	c.Escrow = escrow
	return nil
}
