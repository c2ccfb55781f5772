package muster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gorilla/websocket"

	"github.com/muster-net/muster/coordinator/protocol"
)

const (
	// requestPatience is well within the two minutes for which the server
	// remembers an idempotency key.
	requestPatience = time.Minute
	// unavailableTries is how often a request meets unavailable before its caller does.
	unavailableTries = 3
)

var (
	errInterrupted = errors.New("the connection broke before the reply came")
	errNoAnswer    = protocol.Errorf(protocol.Unavailable, "the server has not answered for %s", requestPatience)
)

// request is one op, through all its attempts.
type request struct {
	op     string
	fields any
	// key makes it safe to send again a request that changes something.
	key string
	// accept, if set, takes the reply under Client.mu, before any later frame is
	// read. It runs even if the caller has stopped waiting.
	accept func(ok json.RawMessage) error

	// attempts, ok and done belong to Client.mu until done has been received from.
	attempts int
	ok       json.RawMessage
	done     chan error
}

// ask sends an op that changes nothing. reply may be nil.
func (c *Client) ask(ctx context.Context, op string, fields, reply any) error {
	return c.do(ctx, &request{op: op, fields: fields}, reply)
}

// change sends an op that must happen only once. reply may be nil.
func (c *Client) change(ctx context.Context, op string, fields, reply any) error {
	return c.do(ctx, &request{op: op, fields: fields, key: rand.Text()}, reply)
}

// do sends r until it is answered: again after a reconnection, and a few times
// while the server is unavailable.
func (c *Client) do(ctx context.Context, r *request, reply any) error {
	fields, err := marshalFields(r.op, r.fields)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, requestPatience, errNoAnswer)
	defer cancel()
	for refusals := 0; ; {
		err := c.attempt(ctx, r, fields)
		if errors.Is(err, errInterrupted) {
			continue
		}
		if errors.Is(err, protocol.Unavailable) {
			if refusals++; refusals < unavailableTries && sleep(ctx, backoff(refusals-1, err)) {
				continue
			}
		}
		if err != nil || reply == nil {
			return err
		}
		return json.Unmarshal(r.ok, reply)
	}
}

func (c *Client) attempt(ctx context.Context, r *request, fields []byte) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	done := make(chan error, 1)
	var online chan struct{}
	c.mu.Lock()
	if s := c.socket.Load(); s != nil {
		c.lastID++
		r.attempts++
		r.done, c.pending[c.lastID] = done, r
		s.send(websocket.TextMessage, envelope(protocol.Request{ID: c.lastID, Op: r.op, IdempotencyKey: r.key}, fields))
	} else if c.life.Err() == nil {
		online = c.online
	}
	c.mu.Unlock()
	select {
	case err := <-done:
		return err
	case <-online:
		return errInterrupted
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.life.Done():
		return c.Err()
	}
}

// post sends an op whose answer does not matter, if there is a socket. The
// caller holds c.mu.
func (c *Client) post(op string, fields any) {
	text, err := marshalFields(op, fields)
	if s := c.socket.Load(); s != nil && err == nil {
		c.lastID++
		s.send(websocket.TextMessage, envelope(protocol.Request{ID: c.lastID, Op: op}, text))
	}
}

func marshalFields(op string, fields any) ([]byte, error) {
	if fields == nil {
		return []byte("{}"), nil
	}
	text, err := json.Marshal(fields)
	switch {
	case err != nil:
		return nil, protocol.Errorf(protocol.BadRequest, "the fields of %s are not JSON: %v", op, err)
	case text[0] != '{':
		return nil, protocol.Errorf(protocol.BadRequest, "the fields of %s must be a JSON object", op)
	// The server would close the socket, and the request would be sent for ever.
	case len(text)+len(op) > protocol.MaxClientFrame-128:
		return nil, protocol.Errorf(protocol.TooLarge, "%s is %d bytes, and a request can be %d", op, len(text), protocol.MaxClientFrame)
	}
	return text, nil
}

// envelope joins head and fields, a compact JSON object, into one object.
func envelope(head protocol.Request, fields []byte) []byte {
	text, _ := json.Marshal(head) // It holds only a number and strings.
	if len(fields) == len("{}") {
		return text
	}
	text[len(text)-1] = ','
	return append(text, fields[1:]...)
}

// eventHandlers is filled by handle, from init functions.
var eventHandlers = map[string]func(c *Client, text []byte) error{}

// handle names the function that takes an event from the server. It runs under
// Client.mu on the reading goroutine, so it must not wait.
func handle[E any](event string, take func(c *Client, event E)) {
	eventHandlers[event] = func(c *Client, text []byte) error {
		var event E
		err := json.Unmarshal(text, &event)
		if err == nil {
			take(c, event)
		}
		return err
	}
}

// receive takes a reply or an event.
func (c *Client) receive(text []byte) {
	var head struct {
		protocol.Reply
		Event string `json:"event"`
	}
	err := json.Unmarshal(text, &head)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.life.Err() == nil {
		if take, known := eventHandlers[head.Event]; known {
			err = take(c, text)
		} else if head.Event == "" {
			err = c.takeReply(head.Reply)
		}
	}
	if err != nil {
		c.config.Logger.Debug("a frame from the server came to nothing", "event", head.Event, "error", err)
	}
}

func (c *Client) takeReply(reply protocol.Reply) error {
	r := c.pending[reply.ID]
	delete(c.pending, reply.ID)
	switch {
	case r == nil && reply.Error != nil:
		return fmt.Errorf("request %d: %w", reply.ID, reply.Error)
	case r == nil:
	case reply.Error != nil:
		r.done <- reply.Error
	case r.accept != nil:
		r.ok = reply.OK
		r.done <- r.accept(reply.OK)
	default:
		r.ok = reply.OK
		r.done <- nil
	}
	return nil
}

// Call sends any op of the protocol, for those that have no method here. fields
// and reply are JSON objects, or nil. An op that seats the player leaves one
// lobby and takes up another as Join does.
func (c *Client) Call(ctx context.Context, op string, fields, reply any) error {
	return c.call(ctx, op, fields, reply, new(*Lobby))
}
