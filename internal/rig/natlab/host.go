package natlab

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig"
)

// Host is a machine of the lab: a namespace, and the thread that holds it.
type Host struct {
	// IP and IPv6 are its own addresses; one that it lacks is invalid.
	IP, IPv6 netip.Addr
	// Router is the one that it is behind, if any.
	Router *Router

	t         testing.TB
	namespace string // a path
	work      chan func()
}

func newHost(t testing.TB) *Host {
	t.Helper()
	h := &Host{t: t, work: make(chan func())}
	entered := make(chan error)
	go h.serve(entered)
	if err := <-entered; err != nil {
		rig.Missing(t, "the NAT lab needs root on Linux, to make network namespaces: "+err.Error())
	}
	t.Cleanup(func() { close(h.work) })
	h.ip("link set lo up\n")
	return h
}

func (h *Host) serve(entered chan<- error) {
	// The thread is never unlocked, so it ends with the goroutine.
	runtime.LockOSThread()
	if onMainThread() {
		// That one would outlive the goroutine. Occupy it until another has begun.
		inner := make(chan error)
		go h.serve(inner)
		err := <-inner
		runtime.UnlockOSThread()
		entered <- err
		return
	}
	var err error
	h.namespace, err = enterNewNamespace()
	if entered <- err; err != nil {
		return
	}
	for do := range h.work {
		do()
	}
}

// Do calls f on the host, one call at a time. Sockets that f's own goroutine
// opens belong to the host for good. f must not call t.Fatal, and must use
// addresses, not names: a look-up runs on other goroutines.
func (h *Host) Do(f func()) {
	done := make(chan struct{})
	h.work <- func() { defer close(done); f() }
	<-done
}

// DialContext is net.Dialer's, on the host. It takes an address, not a name.
func (h *Host) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	h.Do(func() { conn, err = new(net.Dialer).DialContext(ctx, network, address) })
	return conn, err
}

// Start is cmd.Start on the host. The process is killed when the lab goes.
func (h *Host) Start(cmd *exec.Cmd) (err error) {
	dieWithThread(cmd)
	h.Do(func() { err = cmd.Start() })
	return err
}

// Enter is a command line that replaces itself with the rest, run on the host.
func (h *Host) Enter() []string { return []string{rig.Need(h.t, "nsenter"), "--net=" + h.namespace} }

// CombinedOutput is cmd.CombinedOutput on the host.
func (h *Host) CombinedOutput(cmd *exec.Cmd) ([]byte, error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	err := h.Start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	return output.Bytes(), err
}

// Nft runs an nftables script on the host, and returns what it printed. The
// outward interface is wan, and a router's inward one is lan.
func (h *Host) Nft(script string) string {
	h.t.Helper()
	return h.must(script, "nft", "-f", "-")
}

// Drop discards packets that come to the host, or through it, and match any of
// the nftables expressions, such as "tcp dport 3478". It replaces the last call's.
func (h *Host) Drop(matches ...string) {
	h.t.Helper()
	rules := ""
	for _, match := range matches {
		rules += match + " drop\n"
	}
	h.Nft(fmt.Sprintf(`table inet faults
		delete table inet faults
		table inet faults {
			chain faults {
				type filter hook prerouting priority raw
				%s
			}
		}`, rules))
}

func (h *Host) ip(commands string) {
	h.t.Helper()
	h.must(commands, "ip", "-batch", "-")
}

func (h *Host) must(input, program string, args ...string) string {
	h.t.Helper()
	cmd := exec.Command(rig.Need(h.t, program), args...)
	cmd.Stdin = strings.NewReader(input + "\n")
	output, err := h.CombinedOutput(cmd)
	if err != nil {
		h.t.Fatalf("%s: %v\n%s\ngiven:\n%s", cmd, err, output, input)
	}
	return string(output)
}

func (h *Host) forward() {
	var err error
	h.Do(func() { err = os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0) })
	if err != nil {
		h.t.Fatal(err)
	}
}
