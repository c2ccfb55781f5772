package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/muster-net/muster/coordinator/protocol"
)

type fields = map[string]any

// player is a WebSocket with one request under way at a time.
type player struct {
	conn    *websocket.Conn
	timeout time.Duration
	lastID  protocol.Int
}

// call skips events. result may be nil.
func (p *player) call(op string, with fields, result any) error {
	p.lastID++
	request := fields{"id": p.lastID, "op": op}
	maps.Copy(request, with)
	if err := errors.Join(p.conn.NetConn().SetDeadline(time.Now().Add(p.timeout)), p.conn.WriteJSON(request)); err != nil {
		return err
	}
	for {
		var reply protocol.Reply
		switch err := p.conn.ReadJSON(&reply); {
		case err != nil:
			return err
		case reply.ID != p.lastID:
		case reply.Error != nil:
			return reply.Error
		case result == nil:
			return nil
		default:
			return json.Unmarshal(reply.OK, result)
		}
	}
}

func callFault(err error) finding {
	if refusal, is := errors.AsType[*protocol.Error](err); is {
		return refused(refusal, "give --build a build that the game accepts, and MUSTER_TOKEN, if you set it, a fresh token")
	}
	return finding{fail, err.Error(), "the WebSocket opened and then stopped carrying frames", "turn off buffering and short time-outs in any proxy on the way, and read the server's log"}
}

// connect returns a player who has said hello, or nil.
func (v *visit) connect(ctx context.Context, token string) *player {
	dialer := websocket.Dialer{HandshakeTimeout: v.Timeout}
	conn, response, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(v.url.String(), "http")+"/v1/ws", nil)
	if err != nil {
		f := finding{fail, err.Error(), "a proxy in front of Muster drops the WebSocket upgrade",
			"have it pass on the Upgrade and Connection headers over HTTP/1.1, as deploy/nginx.conf does; on a CDN, turn WebSockets on"}
		if response != nil {
			f.saw = "/v1/ws answered " + response.Status + ", not 101"
			reply, _ := readAnswer(response)
			if refusal := reply.refusal(); refusal != nil && refusal.Code != protocol.BadRequest {
				f = refused(refusal, "read the server's log")
			}
		}
		v.add("websocket", f)
		return nil
	}
	conn.SetReadLimit(protocol.MaxServerFrame)
	p := &player{conn: conn, timeout: v.Timeout}
	var welcome protocol.Welcome
	if err := p.call("hello", fields{"token": token, "build": strings.TrimSpace(v.Build)}, &welcome); err != nil {
		conn.Close()
		v.add("websocket", callFault(err))
		return nil
	}
	v.add("websocket", passed("protocol %d", welcome.Protocol))
	return p
}

// maxSkew is a third of a join ticket's life.
const maxSkew = 10 * time.Second

// checkClock reports whether the server answered, whatever the time that it gave.
func (v *visit) checkClock(p *player) bool {
	var pong protocol.Pong
	sent := time.Now()
	if err := p.call("ping", nil, &pong); err != nil {
		return v.add("clock", callFault(err))
	}
	v.add("clock", clock(sent, time.Now(), pong.Time))
	return true
}

// clock allows for the server having read its own at any moment of the round trip.
func clock(sent, received, theirs time.Time) finding {
	skew, way := theirs.Sub(received), "ahead of"
	if theirs.Before(sent) {
		skew, way = sent.Sub(theirs), "behind"
	}
	if skew <= maxSkew {
		return passed("agrees with this machine's; the round trip is %d ms", received.Sub(sent).Milliseconds())
	}
	return finding{fail, fmt.Sprintf("the server's is %s %s this machine's", skew.Round(time.Second), way),
		"one of the two is wrong, so join tickets and relay credentials can look expired", "run `timedatectl set-ntp true` on it"}
}
