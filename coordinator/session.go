package coordinator

import (
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/muster-net/muster/coordinator/internal/api"
	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/internal/socket"
	"github.com/muster-net/muster/coordinator/protocol"
)

// call is a player's connection as a handler sees it. The goroutine that reads the
// connection waits for whichever uses it, so requests are carried out in order.
type call struct {
	*hub.Client
	server  *Server
	address netip.Addr
	// key is the idempotency key of the request under way.
	key string
	// frame is that request, until the crew is done with it.
	frame []byte
	done  sync.WaitGroup
	// The limiters are made when first needed.
	requests, signals, bandwidth *rate.Limiter
}

// do runs the request's transaction, at most once for its idempotency key. lane
// is the id of the lobby that it changes, or else of what it most contends for.
func (c *call) do(lane string, run func(tx *hub.Tx, me *hub.Player) (any, error)) (any, error) {
	return c.Do(lane, c.key, run)
}

func (c *call) limit(a *allowance, now time.Time) error {
	if c.server.cfg.RateLimitsOff {
		return nil
	}
	limiter := &c.requests
	if a == signals {
		limiter = &c.signals
	}
	if *limiter == nil {
		*limiter = a.limiter()
	}
	return a.take(*limiter, now)
}

func (s *Server) serveSessions() {
	s.crew = &crew{calls: make(chan *call), disbanded: s.hub.Context().Done()}
	s.mux.HandleFunc("GET /v1/ws", s.upgrade)
	s.ops[""] = &op{meter: s.meter("unknown"), allowance: requests, run: s.unknownOp}
	handle(s, "hello", func(*call, protocol.Hello) (any, error) {
		return nil, protocol.Errorf(protocol.BadRequest, "this connection has said hello already; open another to change player")
	})
	handle(s, "ping", func(*call, struct{}) (any, error) { return protocol.Pong{Time: time.Now().UTC()}, nil })
	s.serveRevocations()
}

func (s *Server) upgrade(w http.ResponseWriter, r *http.Request) {
	err := s.limitAddress(r, connections)
	s.mu.Lock()
	if s.hub.Draining.Load() {
		err = errDraining
	} else if err == nil && len(s.sockets) >= s.cfg.Budgets.Connections+turnedAway {
		err = s.overBudget("connections")
	}
	if err == nil {
		s.serving.Add(1)
	}
	s.mu.Unlock()
	if err != nil {
		api.WriteError(w, err)
		return
	}
	sock, err := socket.Upgrade(w, r)
	if err != nil {
		s.serving.Done()
		api.WriteError(w, protocol.Errorf(protocol.BadRequest, "this route needs a WebSocket handshake; a proxy in front must pass on the Upgrade and Connection headers"))
		return
	}
	s.mu.Lock()
	s.sockets[sock] = struct{}{}
	full := len(s.sockets) > s.cfg.Budgets.Connections
	if s.hub.Draining.Load() {
		sock.Close(protocol.CloseDraining, errDraining.Message)
	}
	s.mu.Unlock()

	c := &call{server: s, address: api.Address(r.Context())}
	c.greet(sock, full)
	// A new goroutine has a small stack, and lets net/http free its buffers.
	go c.serve(sock)
}

// turnedAway is how many connections over the budget are told so in reply to
// hello, which a browser can read as it cannot an HTTP refusal.
const turnedAway = 256

// serve reads the connection to its end, and then lets it go.
func (c *call) serve(sock *socket.Socket) {
	s := c.server
	if c.Client != nil {
		use := c.use
		for sock.Read(use) == nil { //nolint:staticcheck // the work is in use
		}
		c.leave()
	}
	sock.Finish()
	s.mu.Lock()
	delete(s.sockets, sock)
	s.mu.Unlock()
	s.serving.Done()
}

func (c *call) use(frame []byte, binary bool) {
	if binary {
		c.passOn(frame)
	} else {
		c.server.crew.carryOut(c, frame)
	}
}

func (c *call) leave() {
	code, heard, reason := c.Socket.CloseCode(), c.Socket.Heard(), "closed"
	switch code {
	case 0:
		heard = time.Now() // the peer ended it, so it worked until now
	case socket.CloseSilent:
		reason = "silent"
	case protocol.CloseTooSlow:
		reason, heard = "too_slow", time.Time{}
	case protocol.CloseReplaced:
		reason = "replaced"
	case protocol.CloseDraining:
		reason, heard = "draining", time.Now()
	case protocol.CloseBanned, protocol.CloseKicked, protocol.CloseUnauthorized:
		reason = "removed"
	}
	c.server.metrics.Disconnects.WithLabelValues(reason).Inc()
	c.Socket.Close(socket.CloseNormal, "")
	// The store can be slow or away, and the socket's place is not held for it.
	c.server.serving.Go(func() { c.Disconnect(heard, code == protocol.CloseDraining) })
}
