package relay

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster-net/muster/internal/rig"
)

var (
	firstRange = rand.IntN(400)
	rangesUsed atomic.Int64
)

// somePorts finds twenty free ports in a row, below the ephemeral ones.
func somePorts() string {
next:
	for {
		first := 20000 + 20*((firstRange+int(rangesUsed.Add(1)))%500)
		for port := first; port < first+20; port++ {
			conn, err := listenUDP(netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), uint16(port)))
			if err != nil {
				continue next
			}
			conn.Close()
		}
		return fmt.Sprintf("%d-%d", first, first+19)
	}
}

func TestAnOpenRelayReachesAllowedPeers(t *testing.T) {
	onBothLoops(t, Config{Ports: somePorts(), Allow: []string{" 127.0.0.1/32"}}, func(t *testing.T, b *bed) {
		outside, buffer := listenOutsidePeer(t), make([]byte, 100)
		for i, transport := range transports {
			ada := b.allocated(transport, "lobby", "ada")
			reply := func(text string) {
				_, err := outside.WriteToUDPAddrPort([]byte(text), ada.Relayed)
				must(t, err)
			}
			reply("uninvited")
			b.counts(b.counters.dropped.noPermission, i+1)

			must(t, ada.Permit(outside.addr))
			ada.sayTo(outside.addr, "out")
			n, from, err := outside.ReadFromUDPAddrPort(buffer)
			if err != nil || string(buffer[:n]) != "out" || unmap(from) != ada.Relayed {
				t.Fatalf("%q from %v: %v", buffer[:n], from, err)
			}
			reply("in")
			if got := ada.hears("in"); got.Peer != outside.addr {
				t.Errorf("came from %v", got.Peer)
			}
			must(t, ada.Bind(chanA, outside.addr))
			reply("on a channel")
			if got := ada.hears("on a channel"); got.Channel != chanA {
				t.Errorf("came on channel %x", got.Channel)
			}
		}

		ada, bob := b.pair("udp", "udp", "lobby")
		eve := b.allocated("udp", "another lobby", "eve")
		must(t, eve.Permit(bob.Relayed))
		eve.sayTo(bob.Relayed, "across scopes")
		eve.sayTo(b.Addr(), "a loop")
		b.counts(b.counters.dropped.unreachable, 2)
		ada.say(chanA, "inside")
		bob.hears("inside")
	})
}

func TestAnOpenRelayDoesNotReachItsOwnHostUnasked(t *testing.T) {
	onBothLoops(t, Config{Ports: somePorts()}, func(t *testing.T, b *bed) {
		ada, service := b.allocated("udp", "lobby", "ada"), listenOutsidePeer(t)
		refusedWith(t, 403, ada.Permit(netip.MustParseAddrPort("127.0.0.2:1")))
		must(t, ada.Permit(service.addr)) // the address of every other allocation
		ada.sayTo(service.addr, "past the firewall")
		b.counts(b.counters.dropped.unreachable, 1)
	})
}

func TestEveryFreePortOfTheRangeIsUsed(t *testing.T) {
	t.Parallel()
	b := listen(t, Config{Ports: somePorts()})
	granted := map[uint16]bool{}
	// Another test may hold a port of the range for a while.
	rig.Eventually(t, "all twenty are granted", func() bool {
		c := b.client("udp", "lobby", "ada")
		if c.Allocate() == nil {
			granted[c.Relayed.Port()] = true
		}
		return len(granted) == 20
	})
	refusedWith(t, 508, b.client("udp", "lobby", "bob").Allocate())
	b.Revoke("lobby", "ada", time.Now())
	b.allocated("udp", "lobby", "bob")
}

func TestWhichAddressesAreOutside(t *testing.T) {
	t.Parallel()
	for public, cases := range map[string]map[string]bool{
		"203.0.113.7": {
			"198.51.100.1": true, "10.1.2.3": true, "10.2.0.1": false, "172.16.0.1": false, "192.168.0.1": false,
			"127.0.0.1": false, "0.0.0.0": false, "0.1.2.3": false, "169.254.0.1": false, "100.64.0.1": false,
			"224.0.0.1": false, "255.255.255.255": false, "203.0.113.7": false, "2001:db8::1": false,
		},
		"2001:db8::7": {
			"2001:db8::1": true, "::1": false, "::": false, "fe80::1": false, "fd00::1": false, "ff02::1": false,
			"64:ff9b::a00:1": false, "2002:a00:1::": false, "::a00:1": false, "198.51.100.1": false,
		},
	} {
		l, err := Config{Listen: ":3478", PublicIP: public, Ports: "50000-50999", Allow: []string{"10.1.0.0/16"}}.parse()
		must(t, err)
		for ip, want := range cases {
			if got := l.reachesOutside(netip.MustParseAddr(ip)); got != want {
				t.Errorf("%s from %s: %v", ip, public, got)
			}
		}
	}
	// An IPv4 address in IPv6's clothes is judged as what it is.
	message := make([]byte, stunHeader)
	value := append([]byte{0, 2, 0, 0}, netip.MustParseAddr("::ffff:10.0.0.1").AsSlice()...)
	if got := parseAddress(value, message).Addr(); got != netip.MustParseAddr("10.0.0.1") {
		t.Errorf("parsed as %v", got)
	}
}
