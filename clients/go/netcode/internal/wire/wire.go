// Package wire reads and writes the fields of docs/netcode-protocol.md. It
// imports only package netcode.
package wire

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/muster-net/muster/clients/go/netcode"
)

// None stands for no turn or time.
const None uint32 = math.MaxUint32

// MaxMessage is the size of the largest unreliable message.
const MaxMessage = 16000

// Writer is a message so far. Its methods append.
type Writer []byte

// Header starts a message.
func Header(kind uint8, round uint32) Writer { return make(Writer, 0, 128).U8(int(kind)).U32(round) }

// U8 appends one byte.
func (w Writer) U8(n int) Writer { return append(w, byte(n)) }

// U32 appends four bytes for each value.
func (w Writer) U32(values ...uint32) Writer {
	for _, n := range values {
		w = binary.BigEndian.AppendUint32(w, n)
	}
	return w
}

// U32s appends a count of one byte, and the values.
func (w Writer) U32s(values []uint32) Writer { return w.U8(len(values)).U32(values...) }

// Short appends up to 255 bytes, after their count.
func (w Writer) Short(b []byte) Writer { return append(w.U8(len(b)), b...) }

// Shorts appends a count of one byte, and each item as Short does.
func (w Writer) Shorts(items [][]byte) Writer {
	w = w.U8(len(items))
	for _, item := range items {
		w = w.Short(item)
	}
	return w
}

// Long appends bytes after their count.
func (w Writer) Long(b []byte) Writer { return append(w.U32(uint32(len(b))), b...) }

// Reader takes fields off the front of Rest. Past the end it gives zeros, and
// sets Bad.
type Reader struct {
	Rest []byte
	Bad  bool
}

// Bytes takes n bytes without copying them.
func (r *Reader) Bytes(n uint32) (taken []byte) {
	if uint64(n) > uint64(len(r.Rest)) {
		r.Rest, r.Bad = nil, true
		return nil
	}
	taken, r.Rest = r.Rest[:n:n], r.Rest[n:]
	return taken
}

func (r *Reader) number(size uint32) (n uint32) {
	for _, b := range r.Bytes(size) {
		n = n<<8 | uint32(b)
	}
	return n
}

// U8 takes one byte.
func (r *Reader) U8() uint32 { return r.number(1) }

// U32 takes four.
func (r *Reader) U32() uint32 { return r.number(4) }

// Short takes what Writer.Short wrote.
func (r *Reader) Short() []byte { return r.Bytes(r.U8()) }

// Long takes what Writer.Long wrote.
func (r *Reader) Long() []byte { return r.Bytes(r.U32()) }

// List takes a count of one byte, and that many items.
func List[T any](r *Reader, item func() T) (items []T) {
	items = make([]T, r.U8())
	for i := range items {
		items[i] = item()
	}
	return items
}

// Listen hands on the messages of the present round, past their header.
func Listen(net netcode.Net, channel uint8, receive func(slot, kind uint32, r *Reader)) {
	net.Listen(channel, func(slot uint32, data []byte) {
		r := &Reader{Rest: data}
		if kind := r.U8(); r.U32() == net.View().Round && !r.Bad {
			receive(slot, kind, r)
		}
	})
}

// Clock is a time as it is sent.
func Clock(now time.Duration) uint32 { return uint32(now.Milliseconds()) }

// Echo measures round trips: each end sends its clock, and gets it back with the
// time that it was held.
type Echo struct {
	heard  bool
	offset uint32
}

// Hear takes the other end's clock.
func (e *Echo) Hear(clock uint32, now time.Duration) { e.heard, e.offset = true, clock-Clock(now) }

// Reply is what to send back.
func (e *Echo) Reply(now time.Duration) uint32 {
	if !e.heard {
		return None
	}
	return Clock(now) + e.offset
}

// RoundTrip is what a reply shows.
func RoundTrip(reply uint32, now time.Duration) time.Duration {
	return time.Duration(min(max(int32(Clock(now)-reply), 0), 2000)) * time.Millisecond
}
