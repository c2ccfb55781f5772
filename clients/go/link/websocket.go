package link

import (
	"slices"
	"time"

	"github.com/muster-net/muster/clients/go/link/internal/frame"
)

// The pace keeps within the coordinator's default quota. Beyond it the socket is
// read slowly, and requests would wait behind game data.
const (
	paceBytesPerSecond = 768 << 10
	paceBurst          = (2 << 20) * time.Second / paceBytesPerSecond
)

// pace spaces out what a set sends by WebSocket. Unreliable frames count towards
// it without being held back, so debt is capped.
type pace struct {
	paidUp time.Duration // when all that was sent would have left at the steady rate
}

func (p *pace) allows(now time.Duration) bool { return p.paidUp-now < paceBurst }

func (p *pace) spend(now time.Duration, bytes int) {
	p.paidUp = min(max(p.paidUp, now)+time.Duration(bytes)*time.Second/paceBytesPerSecond, now+paceBurst+tickEvery/2)
}

const (
	earlyFor = 5 * time.Second
	maxEarly = 1 << 20
	// earlyOverhead makes small frames count for the memory that they take.
	earlyOverhead = 128
)

// earlyFrames holds what came from slots that have no link yet. When it is full
// new frames are dropped, and the reliable ones among them will be sent again.
type earlyFrames struct {
	frames []earlyFrame // oldest first
	bytes  int
}

type earlyFrame struct {
	frame.Frame
	slot uint32
	came time.Duration
}

func (f *earlyFrame) cost() int { return earlyOverhead + len(f.Payload) }

func (e *earlyFrames) expire(now time.Duration) {
	for len(e.frames) > 0 && now-e.frames[0].came > earlyFor {
		e.bytes -= e.frames[0].cost()
		e.frames[0], e.frames = earlyFrame{}, e.frames[1:]
	}
}

func (e *earlyFrames) hold(now time.Duration, slot uint32, f frame.Frame) {
	e.expire(now)
	if held := (earlyFrame{f, slot, now}); e.bytes+held.cost() <= maxEarly {
		e.frames = append(e.frames, held)
		e.bytes += held.cost()
	}
}

func (e *earlyFrames) take(now time.Duration, slot uint32) (taken []frame.Frame) {
	e.expire(now)
	e.frames = slices.DeleteFunc(e.frames, func(f earlyFrame) bool {
		if f.slot == slot {
			taken = append(taken, f.Frame)
			e.bytes -= f.cost()
		}
		return f.slot == slot
	})
	return taken
}
