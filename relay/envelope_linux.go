package relay

import (
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mmsghdr is the kernel's: one message of recvmmsg or sendmmsg.
type mmsghdr struct {
	header unix.Msghdr
	size   uint32
}

// An envelope is what a message's header points to. Each IPv6 structure has
// room for its IPv4 counterpart.
type envelope struct {
	data    unix.Iovec
	peer    unix.RawSockaddrInet6
	control struct {
		header unix.Cmsghdr
		info   unix.Inet6Pktinfo
	}
}

func (e *envelope) peer4() *unix.RawSockaddrInet4 {
	return (*unix.RawSockaddrInet4)(unsafe.Pointer(&e.peer))
}

func (e *envelope) info4() *unix.Inet4Pktinfo {
	return (*unix.Inet4Pktinfo)(unsafe.Pointer(&e.control.info))
}

// port is in network order, at the same place in both families.
func (e *envelope) port() []byte { return (*[2]byte)(unsafe.Pointer(&e.peer.Port))[:] }

func (e *envelope) point(h *unix.Msghdr, data []byte) {
	e.data.Base = unsafe.SliceData(data)
	e.data.SetLen(len(data))
	h.Name, h.Iov, h.Iovlen = (*byte)(unsafe.Pointer(&e.peer)), &e.data, 1
	h.Control = (*byte)(unsafe.Pointer(&e.control))
}

// expect restores the lengths that the last receive overwrote.
func (e *envelope) expect(h *unix.Msghdr, withLocal bool) {
	h.Namelen = unix.SizeofSockaddrInet6
	if withLocal {
		h.SetControllen(int(unsafe.Sizeof(e.control)))
	}
}

func (e *envelope) addresses(h *unix.Msghdr) (peer netip.AddrPort, local netip.Addr) {
	var ip netip.Addr
	if e.peer.Family == unix.AF_INET {
		ip = netip.AddrFrom4(e.peer4().Addr)
		if h.Controllen > 0 {
			local = netip.AddrFrom4(e.info4().Spec_dst)
		}
	} else {
		ip = netip.AddrFrom16(e.peer.Addr).Unmap()
		if h.Controllen > 0 {
			local = netip.AddrFrom16(e.control.info.Addr).Unmap()
		}
	}
	return netip.AddrPortFrom(ip, be.Uint16(e.port())), local
}

// setPeer returns the size of the address that it wrote.
func (e *envelope) setPeer(to netip.AddrPort, ipv6 bool) uint32 {
	e.peer = unix.RawSockaddrInet6{}
	be.PutUint16(e.port(), to.Port())
	if ipv6 {
		e.peer.Family, e.peer.Addr = unix.AF_INET6, to.Addr().As16()
		return unix.SizeofSockaddrInet6
	}
	e.peer.Family, e.peer4().Addr = unix.AF_INET, to.Addr().As4()
	return unix.SizeofSockaddrInet4
}

// address fills a header for sending. On a host with several addresses the
// packet must come from the one that the client chose, or its NAT drops it.
func (e *envelope) address(h *unix.Msghdr, p *packet, ipv6 bool) {
	h.Namelen = e.setPeer(p.addr, ipv6)
	e.point(h, p.data)
	h.Controllen = 0
	if !p.local.IsValid() {
		return
	}
	size := unix.CmsgLen(unix.SizeofInet6Pktinfo)
	if ipv6 {
		e.control.header.Level, e.control.header.Type = unix.IPPROTO_IPV6, unix.IPV6_PKTINFO
		e.control.info = unix.Inet6Pktinfo{Addr: p.local.As16()}
	} else {
		size = unix.CmsgLen(unix.SizeofInet4Pktinfo)
		e.control.header.Level, e.control.header.Type = unix.IPPROTO_IP, unix.IP_PKTINFO
		*e.info4() = unix.Inet4Pktinfo{Spec_dst: p.local.As4()}
	}
	e.control.header.SetLen(size)
	h.SetControllen(size)
}
