package link

import (
	"slices"
	"sync"

	"github.com/muster-net/muster/clients/go/link/internal/end"
	"github.com/muster-net/muster/clients/go/link/internal/frame"
)

// maxReady bounds the dropped links that are kept for a game that takes no events.
const maxReady = 512

// link joins an end's rules to sockets and the clock. Set.mu guards all but sending.
type link struct {
	set  *Set
	slot uint32
	end  *end.End
	// sending is held around each signal, so that the offer of an abandoned
	// attempt cannot overtake its successor's and displace it.
	sending sync.Mutex

	connections [end.Routes]*connection
	signalling  signalling
	delays      delays

	dropped   bool
	ready     bool // it is in Set.ready
	held      bool // its next message waits for news of the owner
	flushers  int
	queued    int       // as of the last pump
	announced end.Route // to the game
	reported  status    // to the coordinator
}

type status struct {
	route Route
	stuck bool
}

func newLink(s *Set, slot uint32) *link {
	l := &link{set: s, slot: slot}
	l.end = end.New(s.now(), &s.local, slot, l)
	return l
}

func (l *link) status() status {
	if !l.end.Confirmed() {
		return l.reported
	}
	return status{routeNames[l.end.Route()], l.end.Stuck()}
}

func (l *link) receive(route end.Route, f *frame.Frame) {
	l.end.Receive(l.set.now(), route, f)
	l.pump()
}

// pump follows every change: it sends what is due and wakes whoever waits.
func (l *link) pump() {
	s := l.set
	if !l.dropped {
		l.end.Transmit(s.now())
		if l.status() != l.reported && !s.reporting {
			s.reporting = true
			go s.report()
		}
	}
	if l.end.Queued() < l.queued {
		s.drained.ring()
	}
	l.queued = l.end.Queued()
	if !l.ready && (l.end.Waiting() && !l.held || l.announced != l.end.Route()) {
		l.ready = true
		s.ready = append(s.ready, l)
		s.arrived.ring()
	}
}

func (l *link) take() (Event, bool) {
	if route := l.end.Route(); route != l.announced {
		l.announced = route
		return Event{Kind: RouteChanged, Slot: l.slot, Route: routeNames[route]}, true
	}
	m, ok := l.end.Take()
	l.held = !ok && l.end.Waiting()
	switch {
	case !ok:
		return Event{}, false
	case m.Restarted:
		return Event{Kind: Restarted, Slot: l.slot}, true
	}
	mode := Mode(slices.Index(frameTypes[:], m.Type))
	return Event{Kind: Message, Slot: l.slot, Channel: m.Channel, Mode: mode, Term: m.Term, Data: m.Data}, true
}

func (l *link) drop() {
	s := l.set
	l.dropped, l.announced = true, l.end.Route()
	delete(s.links, l.slot)
	l.Disconnect(end.Relay)
	l.Disconnect(end.Direct)
	if len(s.ready) > maxReady {
		s.ready = slices.DeleteFunc(s.ready, func(other *link) bool { return other == l })
	}
	s.drained.ring()
}

// Room is part of end.Carrier.
func (l *link) Room(route end.Route, kind frame.Type) bool {
	if l.delays.full() {
		return false
	}
	if route == end.WebSocket {
		return !kind.Reliable() || l.set.pace.allows(l.set.now())
	}
	c := l.connections[route]
	return c != nil && c.room(kind)
}

// Carry is part of end.Carrier.
func (l *link) Carry(route end.Route, f *frame.Frame) {
	p := packet{to: l.connections[route], kind: f.Type, bytes: f.Encode()}
	if route == end.WebSocket {
		l.set.pace.spend(l.set.now(), len(p.bytes))
	} else if p.to == nil {
		return
	}
	l.impair(p)
}

// packet is an encoded frame on its way out.
type packet struct {
	to    *connection // nil for the WebSocket
	kind  frame.Type
	bytes []byte
}

func (l *link) write(p packet) {
	if p.to == nil {
		l.set.coordinator.SendFrame(l.slot, p.bytes)
	} else {
		p.to.write(p.kind, p.bytes)
	}
}
