package relay

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// A connection without an allocation lasts this long.
	allocateWithin = 10 * time.Second
	// Bounds on connections that have not yet allocated.
	maxWaiting, maxWaitingPerSite = 4096, 1024
	// Bytes queued for a client that reads slowly. Data beyond the first bound is
	// dropped, as UDP would drop it; answers have the rest to themselves.
	dataBacklog, answerBacklog = 256 << 10, 272 << 10
	// A client that takes none of them for this long is cut off.
	writeWithin = 30 * time.Second
)

// A stream is a client's TCP or TLS connection.
type stream struct {
	conn       net.Conn
	tcp        net.Conn // beneath conn; closing it never waits for the client
	started    prometheus.Counter
	allocation *allocation // guarded as Server.tables is

	mu      sync.Mutex
	backlog []byte
	wake    chan struct{}
}

// adopt sets or clears the allocation, whose lifetime then bounds the stream's.
func (st *stream) adopt(a *allocation) {
	st.allocation = a
	var deadline time.Time
	if a == nil {
		deadline = time.Now().Add(allocateWithin)
	}
	_ = st.conn.SetReadDeadline(deadline)
}

// enqueue copies a message for the writer, unless limit bytes already wait.
func (st *stream) enqueue(message []byte, limit int) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	if len(st.backlog) >= limit {
		return false
	}
	var padding [3]byte
	st.backlog = append(append(st.backlog, message...), padding[:padded(len(message))-len(message)]...)
	select {
	case st.wake <- struct{}{}:
	default:
	}
	return true
}

func (st *stream) write(done <-chan struct{}) {
	var batch []byte
	for {
		select {
		case <-done:
			return
		case <-st.wake:
		}
		st.mu.Lock()
		batch, st.backlog = st.backlog, batch[:0]
		st.mu.Unlock()
		_ = st.conn.SetWriteDeadline(time.Now().Add(writeWithin))
		if _, err := st.conn.Write(batch); err != nil {
			st.tcp.Close()
			return
		}
		if cap(batch) > dataBacklog/4 {
			batch = nil // a past burst should not hold memory for the whole game
		}
	}
}

// streamSet knows every stream, and bounds those that have yet to allocate.
type streamSet struct {
	mu      sync.Mutex
	closed  bool
	all     map[*stream]struct{}
	waiting int
	bySite  map[[16]byte]int
}

func (set *streamSet) admit(st *stream, from [16]byte) bool {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.closed || set.waiting >= maxWaiting || set.bySite[from] >= maxWaitingPerSite {
		return false
	}
	if set.all == nil {
		set.all, set.bySite = map[*stream]struct{}{}, map[[16]byte]int{}
	}
	set.all[st] = struct{}{}
	set.waiting++
	set.bySite[from]++
	return true
}

func (set *streamSet) stopWaiting(from [16]byte) {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.waiting--
	if set.bySite[from]--; set.bySite[from] == 0 {
		delete(set.bySite, from)
	}
}

func (set *streamSet) forget(st *stream) {
	set.mu.Lock()
	defer set.mu.Unlock()
	delete(set.all, st)
}

func (set *streamSet) closeAll() {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.closed = true
	for st := range set.all {
		st.tcp.Close()
	}
}

func (s *Server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err == nil {
			s.admit(conn)
			continue
		}
		if s.isClosed() {
			return
		}
		s.log.Warn("the relay could not accept a connection", "error", err)
		time.Sleep(time.Second)
	}
}

func (s *Server) admit(conn net.Conn) {
	st := &stream{conn: conn, tcp: conn, started: s.counters.started.tcp, wake: make(chan struct{}, 1)}
	if secure, ok := conn.(*tls.Conn); ok {
		st.tcp, st.started = secure.NetConn(), s.counters.started.tls
	}
	from := client{addr: unmap(conn.RemoteAddr().(*net.TCPAddr).AddrPort()), stream: st}
	if !s.strangerLimit.allow(from.addr.Addr(), s.now()) || !s.streams.admit(st, site(from.addr.Addr())) {
		s.counters.refused.tooManyConnections.Inc()
		st.tcp.Close()
		return
	}
	// Both ways, since a TLS handshake also writes.
	_ = conn.SetDeadline(time.Now().Add(allocateWithin))
	done := make(chan struct{})
	s.running.Go(func() { st.write(done) })
	s.running.Go(func() {
		s.serveStream(from)
		close(done)
		st.tcp.Close()
		s.streams.forget(st)
		s.control.Lock()
		defer s.control.Unlock()
		if st.allocation != nil {
			s.remove(st.allocation)
		}
	})
}

func (s *Server) serveStream(from client) {
	stopWaiting := sync.OnceFunc(func() { s.streams.stopWaiting(site(from.addr.Addr())) })
	defer stopWaiting()
	f, in, reader := s.newForwarder(), new(slot), bufio.NewReader(from.stream.conn)
	for {
		n, ok := s.readFrame(reader, in)
		if !ok {
			return
		}
		f.begin()
		_, isRequest := f.fromClient(from, in, n)
		f.finish()
		if !isRequest {
			continue
		}
		answer := s.answer(from, bytes.Clone(in[headroom:headroom+n]))
		if answer != nil && !from.stream.enqueue(answer, answerBacklog) {
			return
		}
		s.mu.RLock()
		allocated := from.stream.allocation != nil
		s.mu.RUnlock()
		if allocated {
			stopWaiting()
		}
	}
}

// readFrame reads the next message into a slot, or skips one too large for it.
// It fails when the stream ends or is not TURN.
func (s *Server) readFrame(reader *bufio.Reader, in *slot) (n int, ok bool) {
	header, err := reader.Peek(channelHeader)
	if err != nil {
		return 0, false
	}
	switch n = int(be.Uint16(header[2:])); {
	case isChannelData(header):
		n = channelHeader + padded(n)
	case header[0]&0xC0 == 0 && n%4 == 0:
		n += stunHeader
	default:
		s.counters.dropped.malformed.Inc()
		return 0, false
	}
	if n > maxMessage {
		_, err = reader.Discard(n)
	} else {
		_, err = io.ReadFull(reader, in[headroom:headroom+n])
	}
	return n, err == nil
}
