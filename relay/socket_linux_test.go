package relay

import (
	"net/netip"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/muster-net/muster/internal/turnclient"
)

// A connected socket, like a NAT, takes answers only from the address it chose.
func TestAnswersComeFromTheAddressThatWasAsked(t *testing.T) {
	t.Parallel()
	b := listen(t, Config{Listen: ":0", PublicIP: "127.0.0.1"})
	ada := b.clientOn(dial(t, "udp", "127.0.0.2", int(b.Addr().Port())), "lobby", "ada")
	must(t, ada.Allocate())
	bob := b.allocated("udp", "lobby", "bob")
	bindBoth(ada, bob)
	bob.say(chanB, "to the second address")
	ada.hears("to the second address")
}

func TestEveryCoreHasASocketThatGetsClients(t *testing.T) {
	t.Parallel()
	sockets, err := listenBatched(netip.MustParseAddrPort("127.0.0.1:0"))
	must(t, err)
	if len(sockets) != runtime.GOMAXPROCS(0) {
		t.Fatalf("%d sockets", len(sockets))
	}
	port := sockets[0].(*batchedSocket).port(t)
	for range 40 * len(sockets) {
		_, err := dial(t, "udp", "127.0.0.1", port).Write([]byte("hello"))
		must(t, err)
	}
	for i, socket := range sockets {
		socket.interrupt() // what is queued can still be read
		if batch, err := socket.read(); err != nil || len(batch) == 0 || batch[0].size != len("hello") {
			t.Errorf("socket %d: %d datagrams, %v", i, len(batch), err)
		}
	}
	for _, socket := range sockets {
		socket.release()
	}
}

func TestABurstKeepsItsOrder(t *testing.T) {
	onBothLoops(t, Config{}, func(t *testing.T, b *bed) {
		ada, bob := b.pair("udp", "udp", "lobby")
		for range 10 {
			for i := range batchSize + 10 {
				ada.write(turnclient.ChannelData(chanA, []byte(strconv.Itoa(i))))
			}
			for i := range batchSize + 10 {
				bob.hears(strconv.Itoa(i))
			}
		}
	})
}

func (b *batchedSocket) port(t *testing.T) int {
	addr, err := unix.Getsockname(b.fd)
	must(t, err)
	return addr.(*unix.SockaddrInet4).Port
}
