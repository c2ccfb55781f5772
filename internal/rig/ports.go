package rig

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// Tests' ports are below those that the kernel hands out, so that no outgoing
// connection takes one while its server is down.
const firstPort, ports = 10000, 11000

// FreePort returns a port of loopback that is free for TCP and UDP. No other test,
// in any process, is given it until this one ends: a listener on its twin, above
// the range, marks it as taken.
func FreePort(t testing.TB) string {
	t.Helper()
	for range 100 {
		port := firstPort + rand.IntN(ports)
		twin, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port+ports))
		if err != nil {
			continue
		}
		t.Cleanup(func() { twin.Close() })
		if isFree("127.0.0.1:" + strconv.Itoa(port)) {
			return strconv.Itoa(port)
		}
	}
	t.Fatal("found no free port")
	return ""
}

// FreeAddress is FreePort with its host.
func FreeAddress(t testing.TB) string {
	t.Helper()
	return "127.0.0.1:" + FreePort(t)
}

func isFree(address string) bool {
	tcp, err := net.Listen("tcp", address)
	if err != nil {
		return false
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", address)
	if err != nil {
		return false
	}
	defer udp.Close()
	return true
}
