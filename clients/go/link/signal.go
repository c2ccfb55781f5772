package link

import (
	"encoding/json"
	"slices"

	"github.com/pion/webrtc/v4"

	"github.com/muster-net/muster/clients/go/link/internal/end"
)

const (
	// maxCandidates bounds those held for a description, and those taken or sent by a connection.
	maxCandidates    = 64
	maxCandidateSize = 1024
)

// signalling is what a link remembers between connections.
type signalling struct {
	offered  uint32             // the highest attempt so far
	answered [end.Routes]uint32 // the attempt last answered
	early    []Signal           // candidates whose description has not come
}

func kindOf(attempt uint32) end.Route {
	if attempt%2 == 1 {
		return end.Direct
	}
	return end.Relay
}

// Connect is part of end.Carrier.
func (l *link) Connect(route end.Route) {
	g := &l.signalling
	if g.offered++; kindOf(g.offered) != route {
		g.offered++
	}
	l.Disconnect(route)
	l.connections[route] = startConnection(l, g.offered)
}

// Disconnect is part of end.Carrier.
func (l *link) Disconnect(route end.Route) {
	if c := l.connections[route]; c != nil {
		c.cancel(nil)
	}
	l.connections[route] = nil
	if !l.end.Confirmed() {
		// A new incarnation numbers its attempts afresh.
		l.signalling.answered[route] = 0
	}
}

func (l *link) handleSignal(s Signal) {
	if s.Attempt == 0 {
		return
	}
	var description webrtc.SessionDescription
	if json.Unmarshal(s.Description, &description) == nil {
		l.handleDescription(s.Attempt, description)
	} else if len(s.Candidate) <= maxCandidateSize {
		g := &l.signalling
		g.early = append(g.early[max(0, len(g.early)+1-maxCandidates):], Signal{Attempt: s.Attempt, Candidate: s.Candidate})
	}
	c := l.connections[kindOf(s.Attempt)]
	if c == nil || !c.described {
		return
	}
	l.signalling.early = slices.DeleteFunc(l.signalling.early, func(held Signal) bool {
		if held.Attempt == c.attempt {
			c.takeCandidate(held.Candidate)
		}
		return held.Attempt == c.attempt
	})
}

func (l *link) handleDescription(attempt uint32, description webrtc.SessionDescription) {
	route, offers := kindOf(attempt), l.end.Offers()
	switch {
	case description.Type == webrtc.SDPTypeAnswer && offers:
	case description.Type == webrtc.SDPTypeOffer && attempt != l.signalling.answered[route] && l.end.Answer(l.set.now(), route):
		l.Disconnect(route)
		l.signalling.answered[route] = attempt
		l.connections[route] = startConnection(l, attempt)
	default:
		return
	}
	if c := l.connections[route]; c != nil && c.attempt == attempt && !c.described {
		c.described = true
		c.description <- description
	}
}
