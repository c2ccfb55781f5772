package lockstep

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/muster-net/muster/clients/go/netcode/internal/wire"
)

const (
	replayMagic   = "MUSTERLS"
	replayVersion = 1

	turnRecord     = 1
	snapshotRecord = 2
)

// runner steps a game, live or in a replay.
type runner struct {
	game Game
	seed Random
	// turn is the next to run, and roster the players of the one before.
	turn   uint32
	roster []uint32
}

func (r *runner) step(inputs []Input) uint32 {
	roster := make([]uint32, len(inputs))
	for i, input := range inputs {
		roster[i] = input.Slot
	}
	t := Turn{Number: r.turn, Inputs: inputs, Joined: without(roster, r.roster), Left: without(r.roster, roster), Random: r.seed.stream(r.turn)}
	r.turn, r.roster = r.turn+1, roster
	return r.game.Step(t)
}

func without(slots, others []uint32) (rest []uint32) {
	for _, slot := range slots {
		if !slices.Contains(others, slot) {
			rest = append(rest, slot)
		}
	}
	return rest
}

func (r *runner) load(turn uint32, roster []uint32, world []byte) error {
	r.turn, r.roster = turn, roster
	if err := r.game.Load(world); err != nil {
		return fmt.Errorf("lockstep: loading the world of turn %d: %w", turn, err)
	}
	return nil
}

// Replay is a game that Options.Record wrote down, in any SDK.
type Replay struct {
	// Seed is the lobby's, from which the first world was built.
	Seed    string
	runner  runner
	records wire.Reader
}

// OpenReplay reads the start of a replay.
func OpenReplay(data []byte) (*Replay, error) {
	rest, found := bytes.CutPrefix(data, []byte(replayMagic))
	r := wire.Reader{Rest: rest}
	version, seed := r.U8(), string(r.Short())
	if !found || r.Bad {
		return nil, errors.New("lockstep: this is not a replay")
	}
	if version != replayVersion {
		return nil, fmt.Errorf("lockstep: the replay has version %d, and this SDK reads version %d", version, replayVersion)
	}
	parsed, err := parseSeed(seed)
	if err != nil {
		return nil, err
	}
	return &Replay{Seed: seed, runner: runner{seed: parsed}, records: r}, nil
}

// Step runs the next turn on a game, which starts as the first world. It gives
// false at the end, and an error if the checksum is not the one that was recorded.
func (p *Replay) Step(game Game) (bool, error) {
	p.runner.game = game
	for r := &p.records; len(r.Rest) > 0; {
		switch r.U8() {
		case turnRecord:
			if want, t := r.U32(), readSealed(r); !r.Bad {
				if got := p.runner.step(t.inputs()); got != want {
					return false, fmt.Errorf("lockstep: turn %d of the replay gave checksum %08x, not %08x", p.runner.turn-1, got, want)
				}
				return true, nil
			}
		case snapshotRecord:
			if turn, roster, world := r.U32(), wire.List(r, r.U32), r.Long(); !r.Bad {
				if err := p.runner.load(turn, roster, bytes.Clone(world)); err != nil {
					return false, err
				}
				continue
			}
		}
		return false, fmt.Errorf("lockstep: the replay is damaged or cut short at turn %d", p.runner.turn)
	}
	return false, nil
}
