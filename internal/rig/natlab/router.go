package natlab

import (
	"fmt"
	"net/netip"
)

// Kind is a sort of NAT.
type Kind string

// The kinds. All but Symmetric give a socket one public port, whoever it sends to.
const (
	// FullCone lets anyone send to that port.
	FullCone Kind = "full cone"
	// AddressRestricted admits any port of an address that the socket has sent to.
	AddressRestricted Kind = "address-restricted"
	// PortRestricted admits only an address and port that the socket has sent to.
	PortRestricted Kind = "port-restricted"
	// Double is one PortRestricted router behind another.
	Double Kind = "double"
	// Symmetric picks a random public port for each destination.
	Symmetric Kind = "symmetric"
	// NoUDP passes only TCP.
	NoUDP Kind = "no UDP"
)

// Kinds lists them, from the most open to the least.
var Kinds = []Kind{FullCone, AddressRestricted, PortRestricted, Double, Symmetric, NoUDP}

// Router is an IPv4 NAT that cannot hairpin. Its Host's IP is the outer address.
type Router struct {
	*Host
	lab *Lab
	lan *network
}

// Router adds a router to the internet. For Double it returns the inner one.
func (l *Lab) Router(kind Kind) *Router { return l.newRouter(l.internet.join(true, false), kind) }

// Nested adds a router behind this one, as a carrier's customer has.
func (r *Router) Nested(kind Kind) *Router { return r.lab.newRouter(r.Player(), kind) }

// Player adds a host behind the router.
func (r *Router) Player() *Host {
	h := r.lan.join(true, false)
	h.Router = r
	return h
}

func (l *Lab) newRouter(h *Host, kind Kind) *Router {
	if kind == Double {
		return l.newRouter(h, PortRestricted).Nested(PortRestricted)
	}
	n := l.lans.Add(1)
	r := &Router{Host: h, lab: l, lan: newNetwork(h, netip.AddrFrom4([4]byte{10, byte(n >> 8), byte(n), 0}), netip.Addr{})}
	h.forward()
	h.Nft(ruleset(kind))
	return r
}

// Remap forgets the router's UDP mappings, and from then on gives other ports.
func (r *Router) Remap() {
	r.t.Helper()
	r.Nft(`insert rule inet router outbound oifname wan meta l4proto udp masquerade to :10000-19999`)
	r.must("", "conntrack", "--delete", "--proto", "udp")
}

func ruleset(kind Kind) string {
	var forward, inbound, masquerade string
	const remember = "iifname lan meta l4proto udp update @ports { udp sport : ip saddr } update @contacted { ip daddr . udp sport }"
	switch kind {
	case FullCone:
		forward, inbound = remember, "iifname wan dnat ip to udp dport map @ports"
	case AddressRestricted:
		forward, inbound = remember, "iifname wan ip saddr . udp dport @contacted dnat ip to udp dport map @ports"
	case Symmetric:
		masquerade = "fully-random"
	case NoUDP:
		forward = "meta l4proto udp drop"
	}
	// Without the input rule, a packet that came before the player's first would
	// be tracked as the router's own, and the player would be given another port.
	return fmt.Sprintf(`table inet router {
		map ports { type inet_service : ipv4_addr; flags dynamic; size 65535; }
		set contacted { type ipv4_addr . inet_service; flags dynamic; size 65535; }
		chain mapped_forward {}
		chain mapped_inbound {}
		chain mapped_outbound {}
		chain input {
			type filter hook input priority filter
			iifname wan drop
		}
		chain forward {
			type filter hook forward priority filter; policy drop
			%s
			iifname lan accept
			ct state established,related accept
			ct status dnat accept
		}
		chain inbound {
			type nat hook prerouting priority dstnat
			jump mapped_inbound
			%s
		}
		chain outbound {
			type nat hook postrouting priority srcnat
			oifname wan masquerade %s
		}
	}`, forward, inbound, masquerade)
}
