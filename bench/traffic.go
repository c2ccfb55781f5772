//go:build linux

package main

import (
	"encoding/binary"
	"net/netip"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/muster-net/muster/internal/turnclient"
)

const (
	payloadSize = 100
	channel     = 0x4000
	batchSize   = 64
	// window is how many packets are under way when a relay is saturated.
	window = 512
	// A packet later than this counts as lost, so that no buffer hides an overload.
	lateAfter = 50 * time.Millisecond
	// After this much silence, whatever is missing is not coming.
	silence = 150 * time.Millisecond
)

// A flow is one sender's packets. Each sender has an address of its own in 127/8.
type flow struct {
	from netip.Addr
	to   netip.AddrPort
	// plain is set for a peer, which sends no TURN header.
	plain bool
}

// traffic is every client of one relay, on one socket. With a socket each, the load
// could not keep up with the faster relays. It spins and never sleeps, so a relay
// pays nothing to wake it.
type traffic struct {
	fd      int
	epoch   time.Time
	next    int
	out, in batch
}

type batch struct {
	headers [batchSize]struct {
		unix.Msghdr
		size uint32
	}
	letters [batchSize]struct {
		data    [4 + payloadSize]byte
		part    unix.Iovec
		to      unix.RawSockaddrInet4
		control unix.Cmsghdr
		source  unix.Inet4Pktinfo
	}
}

// openTraffic takes a port on every address of loopback, and on no other interface.
func openTraffic(port uint16) *traffic {
	t := &traffic{fd: must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)), epoch: time.Now()}
	check(unix.BindToDevice(t.fd, "lo"))
	check(unix.SetsockoptInt(t.fd, unix.SOL_SOCKET, unix.SO_RCVBUF, 4<<20))
	check(unix.Bind(t.fd, &unix.SockaddrInet4{Port: int(port)}))
	for i := range batchSize {
		in, out := &t.in.letters[i], &t.out.letters[i]
		in.part.Base = &in.data[0]
		in.part.SetLen(len(in.data))
		t.in.headers[i].Msghdr = unix.Msghdr{Iov: &in.part, Iovlen: 1}

		copy(out.data[:], turnclient.ChannelData(channel, make([]byte, payloadSize)))
		out.control = unix.Cmsghdr{Level: unix.IPPROTO_IP, Type: unix.IP_PKTINFO}
		out.control.SetLen(unix.CmsgLen(unix.SizeofInet4Pktinfo))
		t.out.headers[i].Msghdr = unix.Msghdr{
			Name: (*byte)(unsafe.Pointer(&out.to)), Namelen: unix.SizeofSockaddrInet4,
			Iov: &out.part, Iovlen: 1, Control: (*byte)(unsafe.Pointer(&out.control)),
		}
		t.out.headers[i].SetControllen(unix.CmsgLen(unix.SizeofInet4Pktinfo))
	}
	return t
}

func (t *traffic) close() { _ = unix.Close(t.fd) }

func (t *traffic) call(which uintptr, b *batch, n int) int {
	done, _, errno := unix.RawSyscall6(which, uintptr(t.fd), uintptr(unsafe.Pointer(&b.headers[0])), uintptr(n), unix.MSG_DONTWAIT, 0, 0)
	if errno == unix.EAGAIN {
		return 0
	} else if errno != 0 {
		check(errno)
	}
	return int(done)
}

// send sends up to n packets from the next flows in turn, each ending with the time.
func (t *traffic) send(flows []flow, n int, now time.Duration) int {
	if n = min(n, batchSize); n <= 0 {
		return 0
	}
	for i := range n {
		// A stride of a large prime visits them all, and keeps neighbours apart.
		t.next = (t.next + 7919) % len(flows)
		f, letter := &flows[t.next], &t.out.letters[i]
		data := letter.data[:]
		if f.plain {
			data = data[4:]
		}
		binary.NativeEndian.PutUint64(data[len(data)-8:], uint64(now))
		letter.part.Base = &data[0]
		letter.part.SetLen(len(data))
		letter.to = unix.RawSockaddrInet4{Family: unix.AF_INET, Addr: f.to.Addr().As4()}
		binary.BigEndian.PutUint16((*[2]byte)(unsafe.Pointer(&letter.to.Port))[:], f.to.Port())
		letter.source.Spec_dst = f.from.As4()
	}
	return t.call(unix.SYS_SENDMMSG, &t.out, n)
}

type outcome struct {
	sent, arrived, late int
	// delays are in microseconds, and kept only at a steady rate.
	delays []float64
}

// run sends for a while at a steady rate a second. With a rate of zero it sends as
// fast as packets come back.
func (t *traffic) run(flows []flow, rate float64, length time.Duration) (o outcome) {
	began := time.Since(t.epoch)
	heard, givenUp := began, 0
	for {
		now := time.Since(t.epoch)
		switch {
		case now-began >= length:
			if o.arrived == o.sent || now-max(heard, began+length) > silence {
				return o
			}
		case rate > 0:
			o.sent += t.send(flows, int((now-began).Seconds()*rate)-o.sent, now)
		case o.sent-o.arrived-givenUp <= window-batchSize:
			o.sent += t.send(flows, batchSize, now)
		case now-heard > silence:
			heard, givenUp = now, o.sent-o.arrived
		}
		n := t.call(unix.SYS_RECVMMSG, &t.in, batchSize)
		now = time.Since(t.epoch)
		for i := range n {
			size := t.in.headers[i].size
			if size < payloadSize {
				continue
			}
			sentAt := time.Duration(binary.NativeEndian.Uint64(t.in.letters[i].data[size-8:]))
			if heard = now; sentAt < began {
				continue
			}
			if o.arrived++; now-sentAt > lateAfter {
				o.late++
			}
			if rate > 0 {
				o.delays = append(o.delays, float64(now-sentAt)/1000)
			}
		}
	}
}

// lossless finds the highest rate, to within 4%, at which under 0.1% is lost or late.
// It starts from the rate when saturated.
func (t *traffic) lossless(flows []flow, saturated float64, length time.Duration) float64 {
	low, high := 0.0, saturated*1.25
	for rate := high * 0.75; high-low > saturated*0.04; rate = (low + high) / 2 {
		o := t.run(flows, rate, length)
		if float64(o.arrived-o.late) > 0.999*rate*length.Seconds() {
			low = rate
		} else {
			high = rate
		}
	}
	return low
}
