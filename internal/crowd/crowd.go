// Package crowd is a player reduced to a socket and one goroutine, so that one
// process can be many thousands. `muster loadtest` and the benchmarks use it. It
// imports only protocol.
package crowd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/muster-net/muster/coordinator/protocol"
)

// Patience bounds each request.
const Patience = 30 * time.Second

var (
	// Sign-ins share a few connections, which leaves the open files to the players.
	web     = &http.Client{Timeout: Patience, Transport: &http.Transport{MaxConnsPerHost: 64, MaxIdleConnsPerHost: 64}}
	dialer  = websocket.Dialer{NetDialContext: (&net.Dialer{Control: useEveryPort}).DialContext, HandshakeTimeout: Patience, ReadBufferSize: 1024, WriteBufferPool: new(sync.Pool)}
	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// Fields are those of a request.
type Fields = map[string]any

// SignIn signs a guest in at a server's URL, and returns their token.
func SignIn(ctx context.Context, server string, header http.Header, guest Fields) (string, error) {
	body, err := json.Marshal(guest)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server+"/v1/auth/guest", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	if header != nil {
		request.Header = header
	}
	response, err := web.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", refusalIn(response)
	}
	var session protocol.Session
	err = json.NewDecoder(response.Body).Decode(&session)
	return session.Token, err
}

func refusalIn(response *http.Response) error {
	var failure protocol.Failure
	if json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&failure) == nil && failure.Error != nil {
		return failure.Error
	}
	return fmt.Errorf("the answer was HTTP %d, and not Muster's", response.StatusCode)
}

// Conn is a WebSocket to a coordinator. One goroutine at a time may use it, but
// any may Drop it.
type Conn struct {
	ws      *websocket.Conn
	replies chan []byte
	ended   chan struct{}
	cause   error // set before ended closes
}

// Dial connects, and says nothing yet. heard, unless nil, is lent each frame that
// is not a reply, on the connection's own goroutine.
func Dial(ctx context.Context, server string, header http.Header, heard func(frame []byte, binary bool)) (*Conn, error) {
	ws, response, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(server, "http")+"/v1/ws", header)
	if errors.Is(err, websocket.ErrBadHandshake) {
		err = refusalIn(response)
	}
	if err != nil {
		return nil, err
	}
	ws.SetReadLimit(protocol.MaxServerFrame)
	c := &Conn{ws: ws, replies: make(chan []byte, 1), ended: make(chan struct{})}
	go c.read(heard)
	return c, nil
}

func (c *Conn) read(heard func([]byte, bool)) {
	defer close(c.ended)
	defer c.Drop()
	for {
		kind, reader, err := c.ws.NextReader()
		buffer := buffers.Get().(*bytes.Buffer)
		if buffer.Reset(); err == nil {
			_, err = buffer.ReadFrom(reader)
		}
		switch frame, binary := buffer.Bytes(), kind == websocket.BinaryMessage; {
		case err != nil:
			c.cause = err
			return
		case !binary && bytes.HasPrefix(frame, []byte(`{"id":`)):
			select {
			case c.replies <- bytes.Clone(frame):
			default:
			}
		case heard != nil:
			heard(frame, binary)
		}
		buffers.Put(buffer)
	}
}

// Call makes a request, and decodes its ok into reply unless that is nil. A refusal
// is a *protocol.Error; after any other error the connection is over.
func (c *Conn) Call(op string, fields Fields, reply any) error {
	frame := fmt.Appendf(nil, `{"id":1,"op":%q}`, op)
	if len(fields) > 0 {
		rest, err := json.Marshal(fields)
		if err != nil {
			return err
		}
		frame[len(frame)-1] = ','
		frame = append(frame, rest[1:]...)
	}
	giveUp := time.AfterFunc(Patience, c.Drop)
	defer giveUp.Stop()
	if c.ws.WriteMessage(websocket.TextMessage, frame) != nil {
		c.Drop()
	}
	select {
	case frame = <-c.replies:
	case <-c.ended:
		if !giveUp.Stop() {
			return fmt.Errorf("no reply within %s", Patience)
		} else if len(c.replies) == 0 {
			return c.cause
		}
		frame = <-c.replies
	}
	if reply == nil && bytes.HasPrefix(frame, []byte(`{"id":1,"ok":`)) {
		return nil
	}
	answer := struct {
		OK    any             `json:"ok"`
		Error *protocol.Error `json:"error"`
	}{OK: cmp.Or(reply, any(&struct{}{}))}
	if err := json.Unmarshal(frame, &answer); err != nil || answer.Error == nil {
		return err
	}
	return answer.Error
}

// Broadcast sends game data to every other member.
func (c *Conn) Broadcast(payload []byte) error {
	return c.ws.WriteMessage(websocket.BinaryMessage, append(make([]byte, 4, 4+len(payload)), payload...))
}

// Ended is closed once the connection is over.
func (c *Conn) Ended() <-chan struct{} { return c.ended }

// Cause says why a connection Ended.
func (c *Conn) Cause() error { return c.cause }

// Drop ends the connection as a crash would, which also frees its port at once.
func (c *Conn) Drop() {
	if tcp, ok := c.ws.NetConn().(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = c.ws.Close()
}
