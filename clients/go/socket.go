package muster

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/muster-net/muster/coordinator/protocol"
)

// maxUnsent bounds the frames that wait for the network. Game data may fill
// only half, so that it never crowds out a request.
const maxUnsent = 8 << 20

// pingAfter is longer than the time between the server's own pings.
const pingAfter = protocol.SilenceLimit * 3 / 5

var writeBuffers sync.Pool

type frame struct {
	kind int
	data []byte
}

// socket is one WebSocket: its framing, liveness and queue. One goroutine
// reads; a writer exists only while there is something to write.
type socket struct {
	conn *websocket.Conn
	// heard is when anything last came, as the time since opened.
	opened time.Time
	heard  atomic.Int64

	mu       sync.Mutex
	unsent   []frame
	size     int
	writing  bool
	watchdog *time.Timer
	// broken is why this end closed the socket, if it did.
	broken error
}

func (c *Client) openSocket(ctx context.Context) (*socket, error) {
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, ReadBufferSize: 2048, WriteBufferPool: &writeBuffers}
	if transport, ok := c.config.HTTP.Transport.(*http.Transport); ok {
		dialer.Proxy, dialer.NetDialContext = transport.Proxy, transport.DialContext
		if dialer.TLSClientConfig = transport.TLSClientConfig.Clone(); dialer.TLSClientConfig != nil {
			dialer.TLSClientConfig.NextProtos = nil // HTTP/2 has no upgrade.
		}
	}
	address := c.server.JoinPath("v1", "ws")
	address.Scheme = map[string]string{"http": "ws", "https": "wss"}[address.Scheme]
	conn, response, err := dialer.DialContext(ctx, address.String(), nil)
	if err != nil {
		if response != nil {
			return nil, refusal(response)
		}
		return nil, fmt.Errorf("muster: cannot reach the server: %w", err)
	}
	s := &socket{conn: conn, opened: time.Now()}
	conn.SetReadLimit(protocol.MaxServerFrame)
	conn.SetPongHandler(func(string) error { s.hear(); return nil })
	conn.SetPingHandler(func(data string) error {
		s.hear()
		s.send(websocket.PongMessage, []byte(data))
		return nil
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchdog = time.AfterFunc(pingAfter, s.watch)
	return s, nil
}

func (s *socket) hear() { s.heard.Store(int64(time.Since(s.opened))) }

// watch pings a server that has been quiet for longer than it should be, and
// gives up on one that stays so.
func (s *socket) watch() {
	quiet := time.Since(s.opened) - time.Duration(s.heard.Load())
	wait := pingAfter - quiet
	if quiet >= protocol.SilenceLimit {
		s.fail(fmt.Errorf("muster: nothing came from the server for %s", protocol.SilenceLimit))
	} else if wait <= 0 {
		s.send(websocket.PingMessage, nil)
		wait = protocol.SilenceLimit - quiet
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.broken == nil {
		s.watchdog.Reset(wait)
	}
}

// read gives the next frame. After an error the socket is closed.
func (s *socket) read() (frame, error) {
	kind, data, err := s.conn.ReadMessage()
	if err != nil {
		return frame{}, s.failed(explainClose(err))
	}
	s.hear()
	return frame{kind, data}, nil
}

// send queues a frame and never blocks. Game data that does not fit is dropped,
// which the links repair. A request that does not fit ends the socket, so that
// it is sent again on the next.
func (s *socket) send(kind int, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.broken != nil, kind == websocket.BinaryMessage && s.size > maxUnsent/2:
	case s.size > maxUnsent:
		go s.fail(fmt.Errorf("muster: %d bytes are waiting for the network", s.size))
	default:
		s.unsent = append(s.unsent, frame{kind, data})
		s.size += len(data)
		if !s.writing {
			s.writing = true
			go s.write()
		}
	}
}

func (s *socket) write() {
	for {
		s.mu.Lock()
		batch := s.unsent
		s.unsent, s.size, s.writing = nil, 0, len(batch) > 0
		s.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		for _, f := range batch {
			// The reader reports the failure: a close code may still be on its way in.
			if s.conn.WriteMessage(f.kind, f.data) != nil {
				return
			}
		}
	}
}

func (s *socket) close() { s.fail(ErrClosed) }

// failed is fail, and returns the first reason that the socket was given.
func (s *socket) failed(why error) error {
	s.fail(why)
	return s.broken // It is set only once, so it needs no lock now.
}

// fail closes the socket. Only its first call counts.
func (s *socket) fail(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.broken == nil {
		s.broken = why
		s.watchdog.Stop()
		// Closing TLS writes, and so can block.
		go s.conn.Close()
	}
}
