package relay

import (
	"hash/maphash"
	"maps"
	"time"
)

// Revoke ends the allocations of one user of a scope, or with an empty user
// those of the whole scope, and refuses their credentials until the given time:
// when the last one issued expires.
func (s *Server) Revoke(scope, user string, until time.Time) {
	s.control.Lock()
	defer s.control.Unlock()
	s.revoked.add(holder{scope, user}, until)
	if held := s.scopes[scope]; held != nil {
		for _, a := range held.names {
			if user == "" || a.player.user == user {
				s.remove(a)
			}
		}
	}
}

// revocationsKept is how many of the latest revocations are sure to be
// remembered. Up to twice as many are, in about 10 MB.
const revocationsKept = 200_000

// revocations maps a hash of each revoked holder to a Unix time. When recent
// fills it replaces older.
type revocations struct {
	seed          maphash.Seed
	recent, older map[uint64]int64
}

func newRevocations() revocations {
	return revocations{seed: maphash.MakeSeed(), recent: map[uint64]int64{}}
}

func (r *revocations) add(who holder, until time.Time) {
	if len(r.recent) >= revocationsKept {
		r.older, r.recent = r.recent, map[uint64]int64{}
	}
	key := maphash.Comparable(r.seed, who)
	r.recent[key] = max(r.recent[key], until.Unix())
}

func (r *revocations) covers(who holder, now time.Time) bool {
	user, scope := maphash.Comparable(r.seed, who), maphash.Comparable(r.seed, holder{scope: who.scope})
	return max(r.recent[user], r.older[user], r.recent[scope], r.older[scope]) >= now.Unix()
}

func (r *revocations) forget(now time.Time) {
	over := func(_ uint64, until int64) bool { return until < now.Unix() }
	maps.DeleteFunc(r.recent, over)
	maps.DeleteFunc(r.older, over)
}
