package frame

import (
	"bytes"
	"testing"
)

// The shared vectors are run by package end.

func FuzzParse(f *testing.F) {
	f.Add((&Frame{Type: Heartbeat, From: 1, Flags: Heard, Idle: 9}).Encode())
	f.Add((&Frame{Type: More, From: 1, Seq: 7, Payload: []byte("data")}).Encode())
	f.Add((&Frame{Type: Ordered, From: 1, Payload: make([]byte, MaxPayload)}).Encode())
	f.Fuzz(func(t *testing.T, b []byte) {
		parsed, err := Parse(b)
		if err != nil {
			return
		}
		if parsed.Type == Heartbeat {
			b = b[:heartbeatSize]
		}
		if again := parsed.Encode(); !bytes.Equal(again, b) {
			t.Fatalf("%x was parsed, and encoded as %x", b, again)
		}
	})
}
