package socket

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"sync"
)

// gatherLimit is the most bytes of frames that share a write.
const gatherLimit = 32 << 10

// gatherer lets several frames share one system call, which costs more than all
// else that is done for a frame. gorilla makes one for each.
type gatherer struct {
	net.Conn
	// mu is held while writing, since gorilla's reader writes too: it answers a close.
	mu   sync.Mutex
	held *bytes.Buffer // nil unless gathering
}

func (g *gatherer) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.held != nil {
		return g.held.Write(p)
	}
	return g.Conn.Write(p)
}

// gather holds what is written from now until flush.
func (g *gatherer) gather() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held = buffers.Get().(*bytes.Buffer)
	g.held.Reset()
}

func (g *gatherer) flush() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, err := g.Conn.Write(g.held.Bytes())
	buffers.Put(g.held)
	g.held = nil
	return err
}

// hijacker puts a gatherer between gorilla and the connection.
type hijacker struct {
	http.ResponseWriter
	conn *gatherer
}

func (h hijacker) Hijack() (_ net.Conn, buffered *bufio.ReadWriter, err error) {
	h.conn.Conn, buffered, err = http.NewResponseController(h.ResponseWriter).Hijack()
	return h.conn, buffered, err
}
