package coordinator

import (
	"maps"
	"slices"
	"time"

	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
)

const (
	forgetInterval = 6 * time.Hour
	// forgetAfter is how long a player without an account keeps their friends. An
	// auth role on the wrong store must not cost anyone theirs.
	forgetAfter = 30 * 24 * time.Hour
	forgetChunk = 500
)

// forget removes a player's list, and them from the lists of those on it.
func (s *social) forget(game, player string) error {
	return s.hub.Do(game, player, func(tx *hub.Tx) error {
		gone := s.side(tx, protocol.Player{ID: player})
		others := gone.everyone()
		tx.Prefetch(append(keysOf(circleKey, others), keysOf(blocksKey, others)...)...)
		for _, id := range others {
			other := s.side(tx, protocol.Player{ID: id})
			was := other.relation(player)
			other.drop(player)
			other.blocked = except(other.blocked, player)
			s.settle(tx, other, gone, was)
		}
		for _, key := range []store.Key{circleKey(player), blocksKey(player), invitationsKey(player)} {
			tx.Delete(key)
		}
		tx.Durable()
		return nil
	})
}

// forgetExpired forgets the players of a game whose accounts have long been gone.
func (s *social) forgetExpired(game string, now time.Time) error {
	missing := map[string]time.Time{}
	check := func() error {
		defer clear(missing)
		found, err := s.cfg.Auth.Players(s.hub.Context(), game, slices.Collect(maps.Keys(missing)))
		for id, since := range missing {
			exists := slices.ContainsFunc(found, func(p protocol.Player) bool { return p.ID == id })
			switch {
			case err != nil:
				return err
			case exists != since.IsZero():
				err = s.markMissing(game, id, !exists)
			case !exists && now.Sub(since) > forgetAfter:
				err = s.forget(game, id)
			}
		}
		return err
	}
	err := s.cfg.Store.Scan(s.hub.Context(), game, circleKey("").Kind, func(record store.Record) error {
		c, err := store.Decode[circle](record)
		if err != nil {
			return err
		}
		if missing[record.Key.ID] = c.Missing; len(missing) == forgetChunk {
			return check()
		}
		return nil
	})
	if err != nil || len(missing) == 0 {
		return err
	}
	return check()
}

func (s *social) markMissing(game, player string, missing bool) error {
	return s.hub.Do(game, player, func(tx *hub.Tx) error {
		if c := hub.Load[circle](tx, circleKey(player)); c != nil {
			if c.Missing = (time.Time{}); missing {
				c.Missing = tx.Now
			}
			tx.Put(circleKey(player), store.JSON(c), 0)
		}
		return nil
	})
}
