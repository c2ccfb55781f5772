package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/muster-net/muster/internal/rig"
)

// Firefox starts a headless Firefox with its default settings, and returns a
// function that opens a page in a new window. It runs only under [OnLAN].
func Firefox(t testing.TB) (open func(url string) Page) {
	t.Helper()
	NeedLAN(t)
	folder := profile(t)
	command := exec.Command(rig.Need(t, "firefox-esr"), "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port=0")
	command.Env = append(os.Environ(), "HOME="+folder)
	run(t, command)

	var server struct {
		Port int `json:"ws_port"`
	}
	rig.Eventually(t, "Firefox listens", func() bool {
		text, _ := os.ReadFile(filepath.Join(folder, "WebDriverBiDiServer.json"))
		return json.Unmarshal(text, &server) == nil
	})
	socket, _, err := websocket.DefaultDialer.Dial(fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	wire := newWire(t,
		func(text []byte) error { return socket.WriteMessage(websocket.TextMessage, text) },
		func() ([]byte, error) {
			_, text, err := socket.ReadMessage()
			return text, err
		})
	wire.must("", "session.new", object{"capabilities": object{}}, nil)

	return func(url string) Page {
		t.Helper()
		var made struct{ Context string }
		wire.must("", "browsingContext.create", object{"type": "window"}, &made)
		wire.must("", "browsingContext.navigate", object{"context": made.Context, "url": url, "wait": "complete"}, nil)
		return Page{t: t, evaluate: func(expression string) (json.RawMessage, error) {
			var reply struct {
				Result           struct{ Value string }
				ExceptionDetails *struct{ Text string }
			}
			err := wire.call("", "script.evaluate", object{"expression": expression, "target": object{"context": made.Context}, "awaitPromise": true}, &reply)
			if reply.ExceptionDetails != nil {
				err = &exception{Text: reply.ExceptionDetails.Text}
			}
			return json.RawMessage(reply.Result.Value), err
		}}
	}
}
