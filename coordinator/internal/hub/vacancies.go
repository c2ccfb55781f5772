package hub

import (
	"encoding/json"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster-net/muster/lobby"
)

// vacancies is the lobbies that await their first member. No node has a room for
// one, so every node counts them all. The lobby budget bounds their number.
type vacancies struct {
	count atomic.Int64 // len(until), to be read without mu

	mu    sync.Mutex
	until map[ref]time.Time
}

// vacancy is news of one lobby. Until is zero once it has a member or has closed.
type vacancy struct {
	Game  string    `json:"game"`
	ID    string    `json:"id"`
	Until time.Time `json:"until,omitzero"`
}

func vacant(s *lobby.State) bool { return s.Open() && s.Owner == "" }

func vacancyOf(game string, s *lobby.State) vacancy { return vacancy{game, s.ID, s.VacantUntil} }

func (v *vacancies) put(news vacancy) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if name := (ref{news.Game, news.ID}); news.Until.IsZero() {
		delete(v.until, name)
	} else {
		v.until[name] = news.Until
	}
	v.count.Store(int64(len(v.until)))
}

func (v *vacancies) receive(body []byte) {
	var news vacancy
	if json.Unmarshal(body, &news) == nil {
		v.put(news)
	}
}

// forgetOverdue drops those whose closing this node did not hear of.
func (v *vacancies) forgetOverdue(now time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	maps.DeleteFunc(v.until, func(_ ref, until time.Time) bool { return until.Before(now) })
	v.count.Store(int64(len(v.until)))
}
