//go:build unix

package loadtest

import (
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig/musterrig"
)

func TestANodeIsFullBeforeItRunsOutOfFiles(t *testing.T) {
	t.Parallel()
	server := musterrig.StartWith(t, musterrig.Options{Prefix: []string{"sh", "-c", `ulimit -n 300 && exec "$@"`, "sh"}})
	c, out := against(server.URL), new(strings.Builder)
	c.Players, c.Pace, c.Relayed = 170, 100*c.Duration, 0
	if err := c.run(t.Context(), out); err == nil || !strings.Contains(out.String(), "the server is full") {
		t.Fatalf("%v\n%s", err, out)
	}
	if log := server.Log(); !strings.Contains(log, "players=150") {
		t.Errorf("the server did not say what it holds:\n%s", log)
	}
}
