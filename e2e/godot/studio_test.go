//go:build linux

package godot_test

import (
	"encoding/pem"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/muster-net/muster/internal/rig/cable"
	"github.com/muster-net/muster/internal/rig/godotrig"
	"github.com/muster-net/muster/internal/rig/musterrig"
)

const studio = `
auth: {token_ttl: 3s}
games:
  - id: arena
    queues:
      - {name: trio, teams: 1, team_size: 3, accept: 1m}
`

func TestOnAStudiosServer(t *testing.T) {
	t.Parallel()
	server := musterrig.InProcess(t, musterrig.Options{Config: studio})
	musterrig.InProcess(t, musterrig.Options{Args: []string{"--roles", "relay", "--region", "far", "--coordinators", server.URL}})

	target, err := url.Parse(server.URL)
	must(t, err)
	secure := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(target))
	t.Cleanup(secure.Close)
	certificate := filepath.Join(t.TempDir(), "server.crt")
	must(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))
	line, err := cable.To(server.URL)
	must(t, err)
	t.Cleanup(line.Close)
	scenario(t, godotrig.WithoutWebRTC(t, "testdata/studio.gd"), map[string]func(){"cut": line.Cut, "mend": line.Mend}, secure.URL, line.URL, certificate)
}
