package browser_test

import (
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/muster-net/muster/internal/rig/browser"
)

func TestATabCanBeUsedAndSeen(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><form onsubmit="said.textContent = line.value; return false"><input id=line value=old></form><p id=said>`)
	}))
	t.Cleanup(site.Close)
	tab := browser.Chromium(t).Open(site.URL)
	tab.Type("#line", "hello")
	tab.Press("Enter")
	tab.WaitText("#said", "hello")
	if got := tab.Text("#said"); got != "hello" {
		t.Errorf("the form sent %q", got)
	}

	path := filepath.Join(t.TempDir(), "shot.png")
	tab.Resize(300, 200)
	tab.Screenshot(path)
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if shot, err := png.DecodeConfig(file); err != nil || shot.Width != 300 {
		t.Errorf("the screenshot is %d wide: %v", shot.Width, err)
	}
	tab.Close()
}

func TestAClickFollowsAButtonThatMoves(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><body onclick="said.append(event.target.id)">
			<div id=wrong hidden style="height: 100px"></div><button id=right>Go</button><p id=said></p>
			<script>addEventListener("pointerover", () => (wrong.hidden = false))</script>`)
	}))
	t.Cleanup(site.Close)
	tab := browser.Chromium(t).Open(site.URL)
	tab.Click("#right")
	if got := tab.Text("#said"); got != "right" {
		t.Errorf("clicked %q", got)
	}
}
