package link

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/pion/ice/v4"
	"github.com/pion/webrtc/v4"

	"github.com/muster-net/muster/clients/go/link/internal/end"
)

// negotiate exchanges descriptions and candidates, until the connection ends.
func (c *connection) negotiate(ctx context.Context, pc *webrtc.PeerConnection, mappings *sync.WaitGroup) error {
	if c.offers {
		if err := c.describe(ctx, pc); err != nil {
			return err
		}
	}
	var remote <-chan webrtc.ICECandidateInit // nil until pion can take candidates
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case description := <-c.description:
			description.SDP = c.liftCandidates(description.SDP)
			if err := pc.SetRemoteDescription(description); err != nil {
				return fmt.Errorf("taking the other end's description: %w", err)
			}
			if !c.offers {
				if err := c.describe(ctx, pc); err != nil {
					return err
				}
			}
			remote = c.remote
		case candidate := <-remote:
			if c.accepts(candidate.Candidate) {
				// One candidate that pion cannot use is no reason to give up on the rest.
				_ = pc.AddICECandidate(webrtc.ICECandidateInit{Candidate: candidate.Candidate})
			}
		case candidate := <-c.local:
			if local, ok := mappable(candidate); ok && c.mapsPorts {
				mappings.Go(func() { c.mapPort(ctx, pc, local) })
			}
			if err := c.signal(ctx, nil, &candidate); err != nil {
				return err
			}
		}
	}
}

// describe sends this end's offer or answer.
func (c *connection) describe(ctx context.Context, pc *webrtc.PeerConnection) (err error) {
	var description webrtc.SessionDescription
	if c.offers {
		description, err = pc.CreateOffer(nil)
	} else {
		description, err = pc.CreateAnswer(nil)
	}
	if err != nil {
		return err
	}
	if err := pc.SetLocalDescription(description); err != nil {
		return err
	}
	return c.signal(ctx, &description, nil)
}

func (c *connection) signal(ctx context.Context, description *webrtc.SessionDescription, candidate *webrtc.ICECandidateInit) (err error) {
	s := Signal{Attempt: c.attempt}
	if description != nil {
		s.Description, err = json.Marshal(description)
	} else {
		s.Candidate, err = json.Marshal(candidate)
	}
	if err != nil {
		return err
	}
	c.link.sending.Lock()
	defer c.link.sending.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return c.link.set.coordinator.SendSignal(ctx, c.link.slot, s)
}

// offerCandidate queues one of this end's candidates to be signalled.
func (c *connection) offerCandidate(candidate webrtc.ICECandidateInit) {
	// pion leaves the mid empty, which Firefox refuses. The index is enough.
	candidate.SDPMid = nil
	if c.route == end.Relay {
		// The related address is this member's own, which a relayed link need not show.
		if before, _, found := strings.Cut(candidate.Candidate, " raddr "); found {
			candidate.Candidate = before + " raddr 0.0.0.0 rport 0"
		}
	}
	select {
	case c.local <- candidate:
	default:
	}
}

// takeCandidate queues one of the other end's. Set.mu must be held.
func (c *connection) takeCandidate(raw json.RawMessage) {
	var candidate webrtc.ICECandidateInit
	if json.Unmarshal(raw, &candidate) == nil {
		c.queueRemote(candidate)
	}
}

func (c *connection) queueRemote(candidate webrtc.ICECandidateInit) {
	if c.candidates < maxCandidates {
		c.candidates++
		c.remote <- candidate
	}
}

// liftCandidates moves candidates out of a description, so that they pass the
// same checks as trickled ones.
func (c *connection) liftCandidates(sdp string) string {
	var rest strings.Builder
	for _, line := range strings.FieldsFunc(sdp, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if strings.HasPrefix(line, "a=candidate") {
			c.ifCurrent(func(*link) { c.queueRemote(webrtc.ICECandidateInit{Candidate: line[len("a="):]}) })
		} else {
			rest.WriteString(line + "\r\n")
		}
	}
	return rest.String()
}

// accepts reports whether a candidate belongs to this kind of connection.
func (c *connection) accepts(text string) bool {
	candidate, err := ice.UnmarshalCandidate(text)
	return err == nil && (candidate.Type() == ice.CandidateTypeRelay) == (c.route == end.Relay)
}
