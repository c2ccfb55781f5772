package coordinator

import "sync/atomic"

// maxIdleCrew bounds the goroutines that wait for a request.
const maxIdleCrew = 64

// crew carries out requests on goroutines whose stacks have already grown. On the
// connection's own, each request would grow the stack to 16 KiB and each collection
// shrink it again, which costs memory for every player and time for every request.
type crew struct {
	calls chan *call
	idle  atomic.Int32
	// disbanded lets the idle ones go.
	disbanded <-chan struct{}
}

// carryOut returns once the request has had its reply.
func (w *crew) carryOut(c *call, frame []byte) {
	c.frame = frame
	c.done.Add(1)
	select {
	case w.calls <- c:
	default:
		go w.work(c)
	}
	c.done.Wait()
}

func (w *crew) work(c *call) {
	for ; c != nil; c = w.next() {
		c.request(c.frame)
		c.frame = nil
		c.done.Done()
	}
}

func (w *crew) next() *call {
	defer w.idle.Add(-1)
	if w.idle.Add(1) > maxIdleCrew {
		return nil
	}
	select {
	case c := <-w.calls:
		return c
	case <-w.disbanded:
		return nil
	}
}
