package hub

import (
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/lobby"
	"github.com/muster-net/muster/lobby/search"
)

// maxUnlisted bounds how many lobbies are remembered after leaving the list, so
// that a late listing does not bring one back.
const maxUnlisted = 4096

// Listing is a lobby as search knows it. It never changes once it is put.
type Listing struct {
	Game    string         `json:"game"`
	Listed  bool           `json:"listed"`
	Created int64          `json:"created"`
	Pings   map[string]int `json:"pings,omitempty"`
	Lobby   protocol.Lobby `json:"lobby"`

	encoded atomic.Pointer[[]byte]
	// seen is the Directory's count when it last heard of the lobby; guarded by its lock.
	seen uint64
}

func listingOf(game string, s *lobby.State) *Listing {
	if !s.Listed() {
		return &Listing{Game: game, Lobby: protocol.Lobby{ID: s.ID, Version: s.Version}}
	}
	return &Listing{Game: game, Listed: true, Created: s.Created.UnixNano(), Pings: hostPings(s), Lobby: PublicView(s)}
}

func hostPings(s *lobby.State) map[string]int {
	if owner := s.Member(s.Owner); owner != nil {
		return owner.Pings
	}
	return nil
}

// JSON is the encoded Lobby. It is made once, however many searches find it.
func (l *Listing) JSON() []byte {
	if l.encoded.Load() == nil {
		l.encoded.Store(new(Encode(l.Lobby)))
	}
	return *l.encoded.Load()
}

// Directory is the listed lobbies, with an index for each game and build.
type Directory struct {
	mu       sync.RWMutex
	indexes  map[ref]*search.Index[*Listing]
	listed   map[ref]*Listing
	unlisted *simplelru.LRU[ref, uint64]
	count    uint64
}

func (d *Directory) init() {
	d.indexes, d.listed = map[ref]*search.Index[*Listing]{}, map[ref]*Listing{}
	d.unlisted, _ = simplelru.NewLRU[ref, uint64](maxUnlisted, nil)
}

// Search returns a page of a build's lobbies that fit q and keep, which may be nil.
func (d *Directory) Search(game, build string, q search.Query, keep func(*Listing) bool) ([]search.Hit[*Listing], string, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	index := d.indexes[ref{game, build}]
	if index == nil {
		index = search.New[*Listing]()
	}
	return index.Search(q, keep)
}

func (h *Hub) receiveListing(body []byte) {
	if l := new(Listing); json.Unmarshal(body, l) == nil {
		h.Directory.put(l)
	}
}

// put takes a listing unless a later one came first.
func (d *Directory) put(l *Listing) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if old := d.listed[l.ref()]; old == nil || old.Lobby.Version <= l.Lobby.Version {
		d.replace(old, l)
	}
}

func (l *Listing) ref() ref { return ref{l.Game, l.Lobby.ID} }

func (d *Directory) replace(old, l *Listing) {
	if !l.Listed {
		d.unlisted.Add(l.ref(), l.Lobby.Version)
		d.remove(old)
		return
	}
	if version, _ := d.unlisted.Peek(l.ref()); version > l.Lobby.Version {
		return
	}
	d.count++
	l.seen, d.listed[l.ref()] = d.count, l
	name := ref{l.Game, l.Lobby.Build}
	if d.indexes[name] == nil {
		d.indexes[name] = search.New[*Listing]()
	}
	openSeats := l.Lobby.OpenSeats
	if !l.Lobby.Joinable {
		openSeats = 0
	}
	d.indexes[name].Put(search.Listing[*Listing]{
		ID: l.Lobby.ID, Created: l.Created, Members: l.Lobby.MemberCount, OpenSeats: openSeats,
		Pings: l.Pings, Data: l.Lobby.Data, Item: l,
	})
}

func (d *Directory) remove(l *Listing) {
	if l == nil {
		return
	}
	delete(d.listed, l.ref())
	name := ref{l.Game, l.Lobby.Build}
	if d.indexes[name].Delete(l.Lobby.ID); d.indexes[name].Len() == 0 {
		delete(d.indexes, name)
	}
}

// mark begins a sweep. What the directory hears after it is newer than the scan.
func (d *Directory) mark() uint64 {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.count
}

// confirm takes what a sweep found, even if its version has gone backwards.
func (d *Directory) confirm(l *Listing, mark uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch old := d.listed[l.ref()]; {
	case old == nil && !l.Listed, old != nil && old.seen > mark:
	case old != nil && old.Lobby.Version == l.Lobby.Version:
		d.count++
		old.seen = d.count
	default:
		d.replace(old, l)
	}
}

// forgetUnseen ends a sweep, dropping what it did not find.
func (d *Directory) forgetUnseen(mark uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range d.listed {
		if l.seen <= mark {
			d.remove(l)
		}
	}
}
