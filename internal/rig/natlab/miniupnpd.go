package natlab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/muster-net/muster/internal/rig"
)

// Mapping is a way to ask a router for a port.
type Mapping string

// The ways.
const (
	UPnP   Mapping = "UPnP"
	NATPMP Mapping = "NAT-PMP"
)

// MapPorts runs miniupnpd on the router, speaking only that protocol.
func (r *Router) MapPorts(protocol Mapping) {
	t := r.t
	t.Helper()
	folder := t.TempDir()
	path := func(name string) string { return filepath.Join(folder, name) }
	yes := map[bool]string{true: "yes", false: "no"}
	config := fmt.Sprintf(`ext_ifname=wan
listening_ip=lan
ipv6_disable=yes
enable_upnp=%s
enable_natpmp=%s
secure_mode=yes
uuid=00000000-0000-4000-8000-000000000000
minissdpdsocket=%s
upnp_table_name=router
upnp_nat_table_name=router
upnp_forward_chain=mapped_forward
upnp_nat_chain=mapped_inbound
upnp_nat_postrouting_chain=mapped_outbound
`, yes[protocol == UPnP], yes[protocol == NATPMP], path("none"))
	if err := os.WriteFile(path("config"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(path("log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	daemon := exec.Command(rig.Need(t, "miniupnpd"), "-d", "-f", path("config"), "-P", path("pid"))
	daemon.Stdout, daemon.Stderr = log, log
	if err := r.Start(daemon); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
		if text, _ := os.ReadFile(path("log")); t.Failed() {
			t.Logf("miniupnpd wrote:\n%s", text[max(0, len(text)-4<<10):])
		}
	})
	port := map[Mapping]string{UPnP: ":1900", NATPMP: ":5351"}[protocol]
	rig.Eventually(t, "miniupnpd listens", func() bool { return strings.Contains(r.must("", "ss", "-uln"), port) })
}

// Mapped counts the ports that miniupnpd forwards.
func (r *Router) Mapped() int {
	r.t.Helper()
	return strings.Count(r.Nft("list chain inet router mapped_inbound"), "dnat")
}
