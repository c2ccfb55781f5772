package search

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
)

const cursorFormat = 1

// A savedPlace is what a cursor holds. It names a point in the order rather
// than a listing, so it stays good on any node, whatever has come or gone.
type savedPlace struct {
	Format  int         `json:"f"`
	Query   uint64      `json:"q"`
	Ranks   []savedRank `json:"r,omitempty"`
	Created int64       `json:"c"`
	ID      []byte      `json:"i"`
}

type savedRank struct {
	Kind kind   `json:"k"`
	Rest int32  `json:"r,omitempty"`
	Bits uint64 `json:"n,omitempty"`
	Text []byte `json:"t,omitempty"` // may end inside a character
}

// fingerprint covers what decides a query's results and their order. The limit
// may change between pages, and so may pings unless the order depends on them.
func fingerprint(q Query) uint64 {
	h := fnv.New64a()
	for _, f := range q.Filters {
		fmt.Fprintf(h, "%q%s%#v", f.Key, f.Op, f.Value)
	}
	fmt.Fprint(h, q.Near, q.Sort, q.OpenSeats, q.MaxPing)
	if slices.ContainsFunc(q.Sort, func(s Sort) bool { return s.Key == byPing }) {
		fmt.Fprint(h, q.Pings)
	}
	return h.Sum64()
}

func writeCursor(q Query, p *place) string {
	saved := savedPlace{Format: cursorFormat, Query: fingerprint(q), Created: p.created, ID: []byte(p.id)}
	for _, v := range p.ranks {
		saved.Ranks = append(saved.Ranks, savedRank{v.kind, v.rest, math.Float64bits(v.num), []byte(v.str)})
	}
	encoded, _ := json.Marshal(saved) // integers and bytes always encode
	return base64.RawURLEncoding.EncodeToString(encoded)
}

func readCursor(q Query) (*place, error) {
	if q.Cursor == "" {
		return nil, nil
	}
	var saved savedPlace
	encoded, err := base64.RawURLEncoding.DecodeString(q.Cursor)
	if err != nil || json.Unmarshal(encoded, &saved) != nil || saved.Format != cursorFormat {
		return nil, errors.New("cursor is not one that a search returned; pass it unchanged, or leave it out to start again")
	}
	if saved.Query != fingerprint(q) || len(saved.Ranks) != len(q.Near)+len(q.Sort) {
		return nil, errors.New("cursor belongs to another search; repeat the same filters, near, sort and pings, or leave it out to start again")
	}
	p := &place{created: saved.Created, id: string(saved.ID)}
	for _, r := range saved.Ranks {
		p.ranks = append(p.ranks, value{r.Kind, r.Rest, math.Float64frombits(r.Bits), string(r.Text)})
	}
	return p, nil
}
