// Package serve tests `muster serve` as an operator meets it.
package serve

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig/musterrig"
)

func get(t *testing.T, url string) (int, string) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(body)
}

func TestPortZeroIsPrintedAsTheRealPort(t *testing.T) {
	t.Parallel()
	server := musterrig.Start(t, "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0", "--relay-listen", "127.0.0.1:0")
	for _, url := range []string{server.URL + "/healthz", server.URL + "/readyz", server.AdminURL + "/readyz"} {
		if status, body := get(t, url); status != http.StatusOK {
			t.Errorf("%s: %d %s", url, status, body)
		}
	}
	if ready := server.Metric("muster_ready"); ready != 1 {
		t.Errorf("muster_ready is %v", ready)
	}
	if status, _ := get(t, server.URL+"/metrics"); status != http.StatusNotFound {
		t.Errorf("the players' port answers /metrics with %d", status)
	}
	_, advice, _ := strings.Cut(server.Log(), "\n  muster doctor ")
	advice, _, _ = strings.Cut(advice, "\n")
	if result := musterrig.Run(t, musterrig.Options{Args: strings.Fields("doctor " + advice)}); result.Code != 0 {
		t.Errorf("what the server says to try next fails: %+v", result)
	}
	server.Stop()
}

func TestTheGreetingSaysWherePlayersAreSentForTheRelay(t *testing.T) {
	t.Parallel()
	server := musterrig.Start(t, "--public-ip", "127.0.0.9")
	if log := server.Log(); !strings.Contains(log, "players are sent to 127.0.0.9\n") {
		t.Error(log)
	}
}

func TestANodeAloneGeneratesItsSecretsOnce(t *testing.T) {
	t.Parallel()
	server := musterrig.StartWith(t, musterrig.Options{Env: []string{"MUSTER_SECRET=", "MUSTER_ADMIN_TOKEN="}})
	token := func() string {
		return strings.TrimSpace(musterrig.Run(t, musterrig.Options{Args: []string{"secrets", "admin", "--data", server.Data}}).Stdout)
	}
	first := token()
	_, keys := get(t, server.URL+"/.well-known/jwks.json")
	server.Restart()
	if _, after := get(t, server.URL+"/.well-known/jwks.json"); after != keys || token() != first || len(first) < 32 {
		t.Errorf("a restart changed the keys or the token %q", first)
	}
	if strings.Contains(server.Log(), first) {
		t.Error("the admin token is in the log")
	}
	for _, name := range []string{"secret", "admin-token"} {
		if info, err := os.Stat(filepath.Join(server.Data, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestATakenPortNamesItsFlag(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	for _, flag := range []string{"--listen", "--admin-listen", "--relay-listen"} {
		result := musterrig.Run(t, musterrig.Options{Args: []string{"serve",
			"--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0", "--relay-listen", "127.0.0.1:0", flag, taken.Addr().String()}})
		if result.Code == 0 || !strings.Contains(result.Stderr, "give "+flag+" another port") {
			t.Errorf("%s: %+v", flag, result)
		}
	}
}
