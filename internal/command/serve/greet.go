package serve

import (
	"fmt"
	"io"
	"strings"

	"github.com/muster-net/muster/internal/server"
	"github.com/muster-net/muster/internal/settings"
	"github.com/muster-net/muster/internal/version"
)

// greet says where the server listens and what to try next. Scripts that start a
// server on port 0 read the addresses here, and wait for the line that says ready.
func greet(w io.Writer, s *settings.Settings, running *server.Server) {
	var out strings.Builder
	line := func(name, value, note string) {
		if value != "" {
			fmt.Fprintln(&out, strings.TrimRight(fmt.Sprintf("  %-8s %-24s %s", name, value, note), " "))
		}
	}
	fmt.Fprintf(&out, "Muster %s\n", version.String())
	line("players", running.URL, "")
	relay := "STUN and TURN, over UDP and TCP"
	if s.PublicIP != "" {
		relay += "; players are sent to " + s.PublicIP
	}
	line("relay", running.RelayAddress, relay)
	line("", running.RelayTLSURL, "")
	line("auth", running.AuthAddress, "for coordinators")
	admin := "/metrics"
	if running.URL != "" {
		admin = "the console (`muster secrets admin` prints its token), and /metrics"
	}
	line("admin", running.AdminURL, admin)
	switch {
	case s.Redis != "":
		line("store", settings.Redact(s.Redis), "")
	case s.Alone():
		line("store", s.Data, "")
	}
	if running.URL != "" {
		next, flags := "open "+running.URL+" in two browser windows and play, or run", "--server "+running.URL
		if len(s.Games) > 0 {
			// The sample game is not likely to be among them.
			next, flags = "run", flags+" --game "+s.Games[0].ID
			if builds := s.Games[0].Builds; len(builds) > 0 {
				flags += fmt.Sprintf(" --build %q", builds[0])
			}
		}
		fmt.Fprintf(&out, "Next, %s:\n  muster demo %s\n  muster doctor %[2]s\n", next, flags)
	}
	out.WriteString("Muster is ready. Stop it with Ctrl-C.\n")
	_, _ = io.WriteString(w, out.String())
}
