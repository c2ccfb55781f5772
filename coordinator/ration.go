package coordinator

import (
	"time"

	"github.com/muster-net/muster/coordinator/internal/api"
)

// ration allows something most times a minute, on all nodes together. counter
// says what it is counted by, and what names it in the refusal.
func (s *Server) ration(what, counter string, most int64) error {
	if s.cfg.RateLimitsOff {
		return nil
	}
	used, left, err := s.cfg.Store.Count(s.hub.Context(), counter, 1, time.Minute)
	if err == nil && used > most {
		return api.RateLimited(what, left)
	}
	return err
}

// counter names the player's count of something, for ration.
func (c *call) counter(kind string) string { return kind + "/" + c.Game + "/" + c.Player.ID }
