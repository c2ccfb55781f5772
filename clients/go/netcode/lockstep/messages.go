package lockstep

import "github.com/muster-net/muster/clients/go/netcode/internal/wire"

const (
	statusMessage = 1 + iota
	turnsMessage
	chunkMessage
)

// sealed is a turn of the log. It is decoded only to be run, since most that come are repeats.
type sealed struct {
	encoded []byte
	sum     uint32
}

func newSealed(inputs []Input) sealed {
	w := wire.Writer{}.U8(len(inputs))
	for _, input := range inputs {
		w = w.U32(input.Slot).Short(input.Data)
	}
	return sealed{encoded: w}
}

func readSealed(r *wire.Reader) sealed {
	start := r.Rest
	count := r.U8()
	for range count {
		r.Bytes(4)
		r.Short()
	}
	r.Bad = r.Bad || count > MaxPlayers
	return sealed{encoded: start[:len(start)-len(r.Rest)]}
}

func (t sealed) inputs() []Input {
	r := &wire.Reader{Rest: t.encoded}
	return wire.List(r, func() Input { return Input{Slot: r.U32(), Data: r.Short()} })
}

type status struct {
	lost                               bool
	have, turn, snapshot, offset, echo uint32
	sums                               []uint32
	first                              uint32
	inputs                             [][]byte
}

func (m status) encode(round uint32) []byte {
	lost := 0
	if m.lost {
		lost = 1
	}
	return wire.Header(statusMessage, round).U8(lost).U32(m.have, m.turn, m.snapshot, m.offset, m.echo).
		U32s(m.sums).U32(m.first).Shorts(m.inputs)
}

func readStatus(r *wire.Reader) status {
	return status{
		lost: r.U8() != 0, have: r.U32(), turn: r.U32(), snapshot: r.U32(), offset: r.U32(), echo: r.U32(),
		sums: wire.List(r, r.U32), first: r.U32(), inputs: wire.List(r, r.Short),
	}
}

type turns struct {
	clock, head, need, delay, first uint32
	turns                           []sealed
}

// encode leaves out the turns that do not fit.
func (m turns) encode(round uint32) []byte {
	w := wire.Header(turnsMessage, round).U32(m.clock, m.head, m.need).U8(int(m.delay)).U32(m.first)
	for _, t := range m.turns {
		if len(w)+len(t.encoded) > wire.MaxMessage {
			break
		}
		w = append(w, t.encoded...)
	}
	return w
}

func readTurns(r *wire.Reader) turns {
	m := turns{clock: r.U32(), head: r.U32(), need: r.U32(), delay: r.U8(), first: r.U32()}
	for len(r.Rest) > 0 {
		m.turns = append(m.turns, readSealed(r))
	}
	return m
}

type chunk struct {
	snapshot, desync, size, offset uint32
	roster                         []uint32
	data                           []byte
}

func (m chunk) encode(round uint32) []byte {
	return append(wire.Header(chunkMessage, round).U32(m.snapshot, m.desync, m.size, m.offset).U32s(m.roster), m.data...)
}

func readChunk(r *wire.Reader) chunk {
	m := chunk{snapshot: r.U32(), desync: r.U32(), size: r.U32(), offset: r.U32(), roster: wire.List(r, r.U32)}
	m.data = r.Rest
	r.Bad = r.Bad || m.size > MaxWorld || uint64(m.offset)+uint64(len(m.data)) > uint64(m.size)
	return m
}
