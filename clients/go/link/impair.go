package link

import (
	"math/rand/v2"
	"slices"
	"sort"
	"time"
)

const maxDelayed = 4 << 20

// delays holds the packets that Options.Lag and Options.Jitter keep back.
type delays struct {
	waiting []delayed // by due time
	bytes   int
	// lastInOrder is when the last packet that may not be overtaken is due.
	lastInOrder time.Duration
	timer       *time.Timer
}

type delayed struct {
	packet
	due time.Duration
}

func (d *delays) full() bool { return d.bytes >= maxDelayed }

// impair writes a packet now, later or never, as the options say.
func (l *link) impair(p packet) {
	o, d := l.set.options, &l.delays
	if o.Loss > 0 && !p.kind.Reliable() && rand.Float64() < o.Loss {
		return
	}
	if o.Lag <= 0 && o.Jitter <= 0 && len(d.waiting) == 0 {
		l.write(p)
		return
	}
	due := l.set.now() + o.Lag + rand.N(max(o.Jitter, 1))
	if p.to == nil || p.kind.Reliable() {
		due = max(due, d.lastInOrder)
		d.lastInOrder = due
	}
	at := sort.Search(len(d.waiting), func(i int) bool { return d.waiting[i].due > due })
	d.waiting = slices.Insert(d.waiting, at, delayed{p, due})
	d.bytes += len(p.bytes)
	l.releaseDelayed()
}

func (l *link) releaseDelayed() {
	d, now := &l.delays, l.set.now()
	for len(d.waiting) > 0 && d.waiting[0].due <= now {
		l.write(d.waiting[0].packet)
		d.bytes -= len(d.waiting[0].bytes)
		d.waiting[0], d.waiting = delayed{}, d.waiting[1:]
	}
	if len(d.waiting) == 0 {
		return
	}
	if d.timer != nil {
		d.timer.Reset(d.waiting[0].due - now)
		return
	}
	d.timer = time.AfterFunc(d.waiting[0].due-now, func() {
		l.set.mu.Lock()
		defer l.set.mu.Unlock()
		if !l.dropped {
			l.releaseDelayed()
		}
	})
}
