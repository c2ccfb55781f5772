package end

import (
	"slices"
	"time"

	"github.com/muster-net/muster/clients/go/link/internal/frame"
)

const (
	// MaxMessage is the size of the largest reliable message.
	MaxMessage = 8 << 20

	maxQueued = 16 << 20
	window    = 256 << 10
	// overhead makes empty messages count towards the bounds.
	overhead = 64

	firstPatience = 500 * time.Millisecond
	lastPatience  = 4 * time.Second
)

// outgoing is a reliable message with fragments still to be cut.
type outgoing struct {
	channel uint8
	view    View
	rest    []byte
	cost    int
	number  uint64
}

type fragment struct {
	frame.Frame
	// frees is the whole message's cost on its last fragment, else 0. Counting a
	// message until then also bounds the receiver's partial messages.
	frees int
	// message is the number of the message that it was cut from.
	message uint64
}

func (f *fragment) size() int { return frame.DataHeader + len(f.Payload) }

// sender is the outgoing half of an end: go-back-N over routes that keep order.
type sender struct {
	// turns has one queue for each channel with messages waiting, none empty.
	turns  [][]*outgoing
	queued int
	// messages counts those ever queued, and so numbers them.
	messages uint64

	flight      []fragment // flight[i] has seq acked+i
	flightBytes int
	acked       uint32
	cursor      int // the next of flight to transmit

	waitingSince time.Duration
	rewinds      int // for want of an ack, since the last one

	datagrams uint32 // the next unreliable seq
}

func (s *sender) queue(m *outgoing) bool {
	m.cost = len(m.rest) + overhead
	if s.queued+m.cost > maxQueued {
		return false
	}
	s.queued += m.cost
	m.number = s.messages
	s.messages++
	i := slices.IndexFunc(s.turns, func(q []*outgoing) bool { return q[0].channel == m.channel })
	if i < 0 {
		s.turns = append(s.turns, []*outgoing{m})
	} else {
		s.turns[i] = append(s.turns[i], m)
	}
	return true
}

// holds says whether any of the first n messages is not wholly acknowledged.
func (s *sender) holds(n uint64) bool {
	return slices.ContainsFunc(s.turns, func(q []*outgoing) bool { return q[0].number < n }) ||
		slices.ContainsFunc(s.flight, func(f fragment) bool { return f.message < n })
}

func (s *sender) ready() bool {
	return s.cursor < len(s.flight) || len(s.turns) > 0 && s.flightBytes+frame.Max <= window
}

// next returns the fragment to transmit. The sender must be ready.
func (s *sender) next(now time.Duration) frame.Frame {
	if len(s.flight) == 0 {
		s.waitingSince = now
	}
	if s.cursor == len(s.flight) {
		s.cut()
	}
	s.cursor++
	return s.flight[s.cursor-1].Frame
}

// cut takes a fragment from the channel whose turn it is.
func (s *sender) cut() {
	queue := s.turns[0]
	m := queue[0]
	n := min(len(m.rest), frame.MaxPayload)
	f := fragment{message: m.number, Frame: frame.Frame{
		Type: frame.More, Term: m.view.Term, Owner: m.view.Owner,
		Seq: s.acked + uint32(len(s.flight)), Channel: m.channel, Payload: m.rest[:n],
	}}
	if m.rest = m.rest[n:]; len(m.rest) == 0 {
		f.Type, f.frees = frame.Last, m.cost
		queue[0], queue = nil, queue[1:]
	}
	if s.turns = slices.Delete(s.turns, 0, 1); len(queue) > 0 {
		s.turns = append(s.turns, queue)
	}
	s.flight = append(s.flight, f)
	s.flightBytes += f.size()
}

func (s *sender) acknowledge(now time.Duration, ack uint32) {
	if !frame.After(ack, s.acked) || ack-s.acked > uint32(len(s.flight)) {
		return
	}
	n := int(ack - s.acked)
	for i := range n {
		s.flightBytes -= s.flight[i].size()
		s.queued -= s.flight[i].frees
	}
	s.flight = slices.Delete(s.flight, 0, n)
	s.acked, s.cursor = ack, max(0, s.cursor-n)
	s.waitingSince, s.rewinds = now, 0
}

func (s *sender) rewind(now time.Duration) {
	s.cursor, s.waitingSince = 0, now
}

func (s *sender) rewindIfOverdue(now, rtt time.Duration) {
	patience := min((firstPatience+2*rtt)<<s.rewinds, lastPatience)
	if s.cursor > 0 && now-s.waitingSince >= patience {
		s.rewind(now)
		if patience < lastPatience {
			s.rewinds++
		}
	}
}
