// Package natlab builds a small internet out of Linux network namespaces, with
// servers on it and players behind the kernel's own NATs. It needs root.
//
// The namespaces have no names and no way out. Each lives only as long as a
// thread of the test, so even a test that is killed leaves nothing behind. The
// package imports only package rig.
package natlab

import (
	"fmt"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/muster-net/muster/internal/rig"
)

// Lab is one internet. Its methods may be called from several goroutines.
type Lab struct {
	t        testing.TB
	internet *network
	lans     atomic.Uint32
}

// network is a bridge named lan in its gateway's namespace. The gateway is
// address 1 of each prefix.
type network struct {
	gateway *Host
	v4, v6  netip.Addr // the prefixes' first addresses; either may be invalid
	joined  atomic.Uint32
}

// New makes an empty internet, which goes when the test ends.
func New(t testing.TB) *Lab {
	t.Helper()
	rig.Need(t, "ip")
	rig.Need(t, "nft")
	l := &Lab{t: t}
	// miniupnpd refuses to serve from the IPv4 ranges kept for documentation.
	l.internet = newNetwork(newHost(t), netip.MustParseAddr("11.0.0.0"), netip.MustParseAddr("2001:db8::"))
	return l
}

// Server adds a host with public IPv4 and IPv6 addresses, and no firewall.
func (l *Lab) Server() *Host { return l.internet.join(true, true) }

// IPv6Only adds a host with a public IPv6 address and no other.
func (l *Lab) IPv6Only() *Host { return l.internet.join(false, true) }

// Player adds an IPv4 host behind a router of its own.
func (l *Lab) Player(kind Kind) *Host { return l.Router(kind).Player() }

func newNetwork(gateway *Host, v4, v6 netip.Addr) *network {
	gateway.ip("link add lan up type bridge\n" + addresses("lan", nth(v4, 1), nth(v6, 1)))
	return &network{gateway: gateway, v4: v4, v6: v6}
}

// join adds a host, whose interface is named wan.
func (n *network) join(v4, v6 bool) *Host {
	number := 1 + n.joined.Add(1)
	h := newHost(n.gateway.t)
	if number > 254 {
		h.t.Fatal("a network of the lab holds at most 253 hosts")
	}
	routes := ""
	if v4 {
		h.IP = nth(n.v4, number)
		routes += fmt.Sprintf("route add default via %s\n", nth(n.v4, 1))
	}
	if v6 {
		h.IPv6 = nth(n.v6, number)
		routes += fmt.Sprintf("route add default via %s\n", nth(n.v6, 1))
	}
	n.gateway.ip(fmt.Sprintf("link add port%d up master lan type veth peer name wan netns %s\n", number, h.namespace))
	h.ip("link set wan up\n" + addresses("wan", h.IP, h.IPv6) + routes)
	return h
}

func nth(first netip.Addr, n uint32) netip.Addr {
	for range n {
		first = first.Next()
	}
	return first
}

func addresses(device string, v4, v6 netip.Addr) (commands string) {
	if v4.IsValid() {
		commands += fmt.Sprintf("address add %s/24 dev %s\n", v4, device)
	}
	if v6.IsValid() {
		commands += fmt.Sprintf("address add %s/64 dev %s nodad\n", v6, device)
	}
	return commands
}
