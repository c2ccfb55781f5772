//go:build unix

package regions_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pion/stun"

	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/musterrig"
	"github.com/muster-net/muster/internal/rig/wire"
	"github.com/muster-net/muster/internal/turnclient"
)

func startCoordinator(t *testing.T, config string) *musterrig.Server {
	return musterrig.InProcess(t, musterrig.Options{Args: []string{"--region", "home"}, Env: []string{"MUSTER_RELAY_SECRET=" + secret}, Config: config})
}

func startLoneRelay(t *testing.T, region, relaySecret, coordinators string) *musterrig.Process {
	return musterrig.StartWith(t, musterrig.Options{
		Args: []string{"--roles", "relay", "--region", region, "--coordinators", coordinators, "--drain-timeout", "10m"},
		Env:  []string{"MUSTER_SECRET=", "MUSTER_RELAY_SECRET=" + relaySecret},
	})
}

func awaitHealthy(t *testing.T, server *musterrig.Server, n float64) {
	t.Helper()
	rig.Eventually(t, fmt.Sprint(n, " relays are healthy"), func() bool { return server.Metric("muster_relays", "state=healthy") == n })
}

func TestLoneRelaysServeDrainAndDie(t *testing.T) {
	t.Parallel()
	server := startCoordinator(t, "")
	// Nothing listens at the first URL.
	eu := startLoneRelay(t, "EU", secret, "http://"+rig.FreeAddress(t)+", "+server.URL+"/")
	us := startLoneRelay(t, "us", secret, server.URL)
	awaitHealthy(t, server, 3)
	ada, bob, in := meet(t, server.URL, server.URL, wire.M{"eu": 10, "us": 50, "home": 200})
	old := connect(t, iceOf(t, ada, in), iceOf(t, bob, in))
	if eu.Metric("muster_relay_allocations") != 2 {
		t.Fatal("the nearest relay was not used")
	}

	eu.Terminate()
	awaitMove(bob, us.Relay)
	old.mustCarry(t)
	for _, end := range old {
		_, _ = end.Conn.Write(end.Build(stun.MethodRefresh, turnclient.Lifetime(0)).Raw)
	}
	if code := eu.Wait(); code != 0 {
		t.Errorf("the drained relay exited with %d", code)
	}

	connect(t, iceOf(t, ada, in), iceOf(t, bob, in))
	us.Kill()
	awaitMove(bob, server.Relay)
	connect(t, iceOf(t, ada, in), iceOf(t, bob, in))
	rig.Eventually(t, "two moves are counted", func() bool { return server.Metric("muster_relay_moves_total") == 2 })
}

func TestARelayWithTheWrongSecretIsToldAndNotListed(t *testing.T) {
	t.Parallel()
	server := startCoordinator(t, "")
	stranger := startLoneRelay(t, "eu", "not the secret of that server", server.URL)
	rig.Eventually(t, "the relay names the cure", func() bool { return strings.Contains(stranger.Log(), "the same MUSTER_RELAY_SECRET") })
	if list := string(wire.Guest(t, server.URL, "Ada").Must("regions.list", nil)); strings.Contains(list, stranger.Relay) || !strings.Contains(list, "home") {
		t.Errorf("regions.list gave %s", list)
	}
}

func TestAStockCoturnServesUntilItDies(t *testing.T) {
	t.Parallel()
	const itsSecret = "coturns-own-secret"
	folder, address := t.TempDir(), rig.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	coturn := exec.CommandContext(t.Context(), rig.Need(t, "turnserver"), "-n", "--listening-ip", "127.0.0.1", "--listening-port", port,
		"--relay-ip", "127.0.0.1", "--allow-loopback-peers", "--realm", "test", "--use-auth-secret", "--static-auth-secret", itsSecret,
		"--no-cli", "--no-tls", "--no-dtls", "--log-file", "stdout", "--pidfile", filepath.Join(folder, "pid"), "--db", filepath.Join(folder, "db"))
	file := filepath.Join(folder, "secret")
	if err := os.WriteFile(file, []byte("\uFEFF"+itsSecret+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := coturn.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = coturn.Wait() })
	conn, err := net.Dial("udp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	rig.Eventually(t, "coturn answers", func() bool {
		_, err := (&turnclient.Client{Conn: conn}).Do(stun.MethodBinding)
		return err == nil
	})

	server := startCoordinator(t, fmt.Sprintf("stock-relays:\n  - {region: eu, urls: ['turn:%s?transport=udp'], secret-file: %q}\n", address, file))
	awaitHealthy(t, server, 2)
	ada, bob, in := meet(t, server.URL, server.URL, wire.M{"eu": 10, "home": 200})
	ice := iceOf(t, ada, in)
	if ice.RelayID != address {
		t.Fatalf("the lobby got %s", ice.RelayID)
	}
	connect(t, ice, iceOf(t, bob, in))
	_ = coturn.Process.Kill()
	awaitMove(bob, server.Relay)
}

func TestABadSettingIsNamed(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		"region: west europe":                         "region: use up to 32",
		"coordinators: [play.example.com]":            "coordinators: each must be the URL",
		"coordinators: ['http://127.0.0.1:7780']":     "only for a relay without the coordinator role",
		"stock-relays: [{urls: ['turn:127.0.0.1']}]":  "entry 1: secret-file",
		"stock-relays: [{urls: [x], secret-file: s}]": `entry 1: urls: "x"`,
	} {
		path := filepath.Join(t.TempDir(), "muster.yaml")
		if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := musterrig.Run(t, musterrig.Options{Args: []string{"serve", "--check", "--config", path}}); got.Code == 0 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s gave %+v", config, got)
		}
	}
}
