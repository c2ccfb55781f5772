package lockstep

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/muster-net/muster/clients/go/netcode/internal/wire"
)

var seeds = flag.Int("seeds", 10, "how many runs of mishaps to simulate; a tenth as many long games")

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

var vectors = func() (v struct {
	Random []struct {
		Seed   string
		Stream uint32
		Next   []uint32
		Below  [][2]uint32
		Float  float64
	}
	Messages []struct {
		Hex                                                    hexBytes
		Type, Round, Have, Turn, Snapshot, Offset, Echo, First uint32
		Clock, Head, Need, Delay, Desync, Size                 uint32
		Lost                                                   bool
		Sums, Roster                                           []uint32
		Inputs                                                 []hexBytes
		Data                                                   hexBytes
		Turns                                                  [][]struct {
			Slot uint32
			Data hexBytes
		}
	}
	Malformed []struct {
		Why string
		Hex hexBytes
	}
	Replay struct {
		Hex   hexBytes
		World uint32
	}
}) {
	text, err := os.ReadFile("../../../testdata/netcode-vectors.json")
	if err == nil {
		err = json.Unmarshal(text, &v)
	}
	if err != nil || len(v.Random) == 0 || len(v.Messages) == 0 || len(v.Malformed) == 0 {
		panic(err)
	}
	return v
}()

func TestRandomVectors(t *testing.T) {
	for _, v := range vectors.Random {
		seed, _ := parseSeed(v.Seed)
		random := seed.stream(v.Stream)
		if v.Stream == none {
			random, _ = NewRandom(v.Seed)
		}
		for _, want := range v.Next {
			if got := random.Uint32(); got != want {
				t.Fatalf("stream %d gave %d, not %d", v.Stream, got, want)
			}
		}
		for _, pair := range v.Below {
			if got := random.Below(pair[0]); got != pair[1] {
				t.Fatalf("stream %d gave %d, not %v", v.Stream, got, pair)
			}
		}
		if got := random.Float(); got != v.Float {
			t.Fatalf("stream %d gave %v, not %v", v.Stream, got, v.Float)
		}
	}
}

func reencode(data []byte) (again []byte, bad bool) {
	r := &wire.Reader{Rest: data}
	switch kind, round := r.U8(), r.U32(); kind {
	case statusMessage:
		again = readStatus(r).encode(round)
	case turnsMessage:
		again = readTurns(r).encode(round)
	case chunkMessage:
		again = readChunk(r).encode(round)
	}
	return again, r.Bad
}

func TestMessageVectors(t *testing.T) {
	for _, v := range vectors.Messages {
		s := status{lost: v.Lost, have: v.Have, turn: v.Turn, snapshot: v.Snapshot, offset: v.Offset, echo: v.Echo, sums: v.Sums, first: v.First}
		for _, input := range v.Inputs {
			s.inputs = append(s.inputs, input)
		}
		m := turns{clock: v.Clock, head: v.Head, need: v.Need, delay: v.Delay, first: v.First}
		for _, turn := range v.Turns {
			var inputs []Input
			for _, input := range turn {
				inputs = append(inputs, Input{input.Slot, input.Data})
			}
			m.turns = append(m.turns, newSealed(inputs))
		}
		c := chunk{snapshot: v.Snapshot, desync: v.Desync, size: v.Size, offset: v.Offset, roster: v.Roster, data: v.Data}
		got := [][]byte{statusMessage: s.encode(v.Round), turnsMessage: m.encode(v.Round), chunkMessage: c.encode(v.Round)}[v.Type]
		if again, bad := reencode(v.Hex); bad || !bytes.Equal(got, v.Hex) || !bytes.Equal(again, v.Hex) {
			t.Errorf("%x is written as %x, and read as %x", v.Hex, got, again)
		}
	}
	for _, v := range vectors.Malformed {
		if _, bad := reencode(v.Hex); !bad {
			t.Errorf("a message was accepted although %s", v.Why)
		}
	}
}

func TestReplayVector(t *testing.T) {
	whole := vectors.Replay.Hex
	if game, err := play(whole); err != nil || game.world != vectors.Replay.World {
		t.Errorf("the world is %d: %v", game.world, err)
	}
	newer := bytes.Replace(whole, []byte("LS\x01"), []byte("LS\x02"), 1)
	for want, data := range map[string][]byte{"not a replay": whole[1:], "cut short": whole[:len(whole)-1], "version 2": newer} {
		if _, err := play(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v does not say %q", err, want)
		}
	}
}

func FuzzReplay(f *testing.F) {
	f.Add([]byte(vectors.Replay.Hex))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := play(data); err != nil && !strings.HasPrefix(err.Error(), "lockstep: ") {
			t.Error(err)
		}
	})
}

func FuzzMessagesAreReadAsTheyAreWritten(f *testing.F) {
	for _, v := range vectors.Messages {
		f.Add([]byte(v.Hex))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if once, bad := reencode(data); !bad && once != nil {
			if twice, bad := reencode(once); bad || !bytes.Equal(once, twice) {
				t.Errorf("%x became %x", once, twice)
			}
		}
	})
}
