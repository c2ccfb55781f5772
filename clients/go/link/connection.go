package link

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pion/webrtc/v4"

	"github.com/muster-net/muster/clients/go/link/internal/end"
	"github.com/muster-net/muster/clients/go/link/internal/frame"
)

// maxBuffered keeps SCTP's queue short, so that a large message delays little else.
const maxBuffered = 64 << 10

// connection is one attempt at a WebRTC route, and the route if it succeeds. One
// goroutine, run, makes every slow call to pion and the coordinator.
type connection struct {
	// These are fixed by startConnection.
	link      *link
	attempt   uint32
	route     end.Route
	offers    bool
	mapsPorts bool
	cancel    context.CancelCauseFunc
	// These feed run, and have room for all that a connection may be given.
	description   chan webrtc.SessionDescription
	remote, local chan webrtc.ICECandidateInit

	// Set.mu guards the rest.
	described  bool
	candidates int
	channels   [2]*webrtc.DataChannel // by id; set once open
}

func startConnection(l *link, attempt uint32) *connection {
	s := l.set
	ctx, cancel := context.WithCancelCause(s.ctx)
	c := &connection{
		link: l, attempt: attempt, route: kindOf(attempt), offers: l.end.Offers(), cancel: cancel,
		mapsPorts:   kindOf(attempt) == end.Direct && !s.options.NoPortMapping && !s.network.loopback,
		description: make(chan webrtc.SessionDescription, 1),
		remote:      make(chan webrtc.ICECandidateInit, maxCandidates),
		local:       make(chan webrtc.ICECandidateInit, maxCandidates),
	}
	s.workers.Go(func() { c.run(ctx) })
	return c
}

func (c *connection) run(ctx context.Context) {
	s := c.link.set
	var mappings sync.WaitGroup
	defer mappings.Wait()
	pc, err := s.network.peerConnection(ctx, c.route)
	if err == nil {
		defer pc.Close()
		if err = c.watch(pc); err == nil {
			err = c.negotiate(ctx, pc, &mappings)
		}
	}
	c.cancel(err)
	c.ifCurrent(func(l *link) {
		s.log.Debug("link connection ended", "slot", l.slot, "route", routeNames[c.route], "error", context.Cause(ctx))
		l.connections[c.route] = nil
		l.end.Closed(s.now(), c.route)
		l.pump()
	})
}

// ifCurrent calls do under the set's lock, unless the link has let go of c.
func (c *connection) ifCurrent(do func(*link)) {
	l := c.link
	l.set.mu.Lock()
	defer l.set.mu.Unlock()
	if l.connections[c.route] == c {
		do(l)
	}
}

// watch makes the data channels and turns pion's callbacks into the link's events.
func (c *connection) watch(pc *webrtc.PeerConnection) error {
	pc.OnICECandidate(func(candidate *webrtc.ICECandidate) {
		if candidate != nil {
			c.offerCandidate(candidate.ToJSON())
		}
	})
	pc.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		if state == webrtc.PeerConnectionStateFailed || state == webrtc.PeerConnectionStateClosed {
			c.cancel(fmt.Errorf("the peer connection is %s", state))
		}
	})
	pc.OnDataChannel(func(*webrtc.DataChannel) { c.cancel(errors.New("the other end opened a data channel")) })

	for id, init := range []webrtc.DataChannelInit{{}, {Ordered: new(false), MaxRetransmits: new(uint16(0))}} {
		init.ID, init.Negotiated = new(uint16(id)), new(true)
		channel, err := pc.CreateDataChannel("", &init)
		if err != nil {
			return err
		}
		channel.OnOpen(func() { c.ifCurrent(func(*link) { c.opened(id, channel) }) })
		channel.OnClose(func() { c.cancel(errors.New("a data channel closed")) })
		channel.OnMessage(func(m webrtc.DataChannelMessage) {
			if f, err := frame.Parse(m.Data); err == nil {
				c.ifCurrent(func(l *link) { l.receive(c.route, &f) })
			}
		})
		channel.SetBufferedAmountLowThreshold(maxBuffered / 2)
		channel.OnBufferedAmountLow(func() { go c.ifCurrent((*link).pump) })
	}
	return nil
}

func (c *connection) opened(id int, channel *webrtc.DataChannel) {
	c.channels[id] = channel
	if c.channels[0] != nil && c.channels[1] != nil {
		c.link.end.Opened(c.route)
		c.link.pump()
	}
}

func (c *connection) channel(kind frame.Type) *webrtc.DataChannel {
	if kind.Reliable() {
		return c.channels[0]
	}
	return c.channels[1]
}

func (c *connection) room(kind frame.Type) bool {
	return c.channel(kind).BufferedAmount() < maxBuffered
}

func (c *connection) write(kind frame.Type, b []byte) {
	// Heartbeats come here without asking for room, however stalled SCTP is.
	if kind == frame.Heartbeat && c.channel(kind).BufferedAmount() >= 2*maxBuffered {
		return
	}
	if err := c.channel(kind).Send(b); err != nil {
		c.cancel(err)
	}
}
