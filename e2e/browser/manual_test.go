package browser_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig/browser"
	"github.com/muster-net/muster/internal/rig/musterrig"
)

// The page is opened as a file, so its origin is null.
func TestTheManualsExampleWorksFromAFile(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/browser.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```html\n")
	example, _, _ = strings.Cut(example, "```")
	page := filepath.Join(t.TempDir(), "counter.html")
	server := musterrig.InProcess(t, musterrig.Options{})
	if err := os.WriteFile(page, []byte(strings.ReplaceAll(example, "http://127.0.0.1:7780", server.URL)), 0o600); err != nil {
		t.Fatal(err)
	}

	chromium := browser.Chromium(t)
	host := chromium.Open("file://" + page)
	host.WaitText("#total", "0")
	guest := chromium.Open("file://" + page)
	guest.WaitText("#total", "0")
	guest.Click("#add")
	host.WaitText("#total", "1")
	guest.WaitText("#total", "1")
}
