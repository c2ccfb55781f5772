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
	line("relay", running.RelayAddress, "STUN and TURN, over UDP and TCP")
	line("", running.RelayTLSURL, "")
	line("auth", running.AuthAddress, "for coordinators")
	line("admin", running.AdminURL, "/metrics")
	switch {
	case s.Redis != "":
		line("store", settings.Redact(s.Redis), "")
	case s.Alone():
		line("store", s.Data, "")
	}
	out.WriteString("Muster is ready. Stop it with Ctrl-C.\n")
	_, _ = io.WriteString(w, out.String())
}
