package coordinator

import (
	"maps"
	"slices"
	"time"

	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/internal/queues"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
)

const (
	forgetInterval = 6 * time.Hour
	// forgetAfter is how long a player without an account keeps their friends and
	// attributes. An auth role on the wrong store must not cost anyone theirs.
	forgetAfter = 30 * 24 * time.Hour
	forgetChunk = 500
)

// forget removes a player's trusted attributes, their list, and them from the lists
// of those on it.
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
		queues.Forget(tx, player)
		tx.Durable()
		return nil
	})
}

// forgetExpired forgets the players of a game whose accounts have long been gone.
// A circle says since when, so one who has only trusted attributes is given one.
func (s *social) forgetExpired(game string, now time.Time) error {
	err := s.scanPlayers(game, queues.TrustedKind, func(record store.Record, exists bool) error {
		if exists {
			return nil
		}
		return s.markMissing(game, record.Key.ID, true)
	})
	if err != nil {
		return err
	}
	return s.scanPlayers(game, circleKey("").Kind, func(record store.Record, exists bool) error {
		switch c, err := store.Decode[circle](record); {
		case err != nil:
			return err
		case exists != c.Missing.IsZero():
			return s.markMissing(game, record.Key.ID, !exists)
		case !exists && now.Sub(c.Missing) > forgetAfter:
			return s.forget(game, record.Key.ID)
		}
		return nil
	})
}

// scanPlayers visits the records of a kind that is kept by player id, and says of
// each whether its player has an account.
func (s *social) scanPlayers(game, kind string, visit func(record store.Record, exists bool) error) error {
	chunk := map[string]store.Record{}
	check := func() error {
		defer clear(chunk)
		found, err := s.cfg.Auth.Players(s.hub.Context(), game, slices.Collect(maps.Keys(chunk)))
		for id, record := range chunk {
			if err == nil {
				err = visit(record, slices.ContainsFunc(found, func(p protocol.Player) bool { return p.ID == id }))
			}
		}
		return err
	}
	err := s.cfg.Store.Scan(s.hub.Context(), game, kind, func(record store.Record) error {
		if chunk[record.Key.ID] = record; len(chunk) == forgetChunk {
			return check()
		}
		return nil
	})
	if err != nil || len(chunk) == 0 {
		return err
	}
	return check()
}

func (s *social) markMissing(game, player string, missing bool) error {
	return s.hub.Do(game, player, func(tx *hub.Tx) error {
		switch p := s.side(tx, protocol.Player{ID: player}); {
		case !missing:
			p.Missing = time.Time{}
			p.save(tx)
		case p.Missing.IsZero():
			p.Missing = tx.Now
			tx.Put(circleKey(player), store.JSON(p.circle), 0)
		}
		return nil
	})
}
