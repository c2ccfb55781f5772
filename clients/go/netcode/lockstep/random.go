package lockstep

import (
	"encoding/hex"
	"fmt"
	"math/bits"

	"github.com/muster-net/muster/clients/go/netcode/internal/wire"
)

// Random is the sfc32 generator. It gives the same numbers in every SDK. Every
// player can foresee them, so they hide nothing.
type Random struct{ a, b, c, d uint32 }

// NewRandom gives the generator for building the first world from a lobby's
// seed. No turn has the same numbers.
func NewRandom(seed string) (*Random, error) {
	r, err := parseSeed(seed)
	if err != nil {
		return nil, err
	}
	return r.stream(none), nil
}

func parseSeed(seed string) (Random, error) {
	raw, err := hex.DecodeString(seed)
	if err != nil || len(raw) != 16 {
		return Random{}, fmt.Errorf("lockstep: the seed %q is not a lobby's 32 hexadecimal digits", seed)
	}
	r := wire.Reader{Rest: raw}
	return Random{r.U32(), r.U32(), r.U32(), r.U32()}, nil
}

func (r *Random) stream(number uint32) *Random {
	stream := *r
	stream.c ^= number
	for range 15 {
		stream.Uint32()
	}
	return &stream
}

// Uint32 gives the next number.
func (r *Random) Uint32() uint32 {
	t := r.a + r.b + r.d
	r.a, r.b, r.c, r.d = r.b^r.b>>9, r.c+r.c<<3, bits.RotateLeft32(r.c, 21)+t, r.d+1
	return t
}

// Below gives a number from 0 to n-1, each as likely. n must not be 0.
func (r *Random) Below(n uint32) uint32 {
	for {
		if x := r.Uint32(); uint64(x) < 1<<32-1<<32%uint64(n) {
			return x % n
		}
	}
}

// Float gives a number from 0 up to but not including 1.
func (r *Random) Float() float64 { return float64(r.Uint32()) / (1 << 32) }
