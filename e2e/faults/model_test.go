package faults

import (
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/muster-net/muster/coordinator/protocol"
)

const (
	// Each lobby has this many players of its own, who compete for its seats.
	// Player 0 made it and never leaves, so that it stays open.
	perLobby = 7
	capacity = 4
)

// table is a lobby as the model has it, by players' numbers.
type table struct {
	// members is a digit for each, in the order of joining.
	members string
	owner   int
	// notes is what each player last wrote in the lobby's data, as its owner.
	notes [perLobby]int
}

type request struct {
	op          string
	by, subject int
	note        int
}

type outcome struct {
	refusal protocol.Code
	// seen is the reply to a join.
	seen table
}

func digit(player int) byte { return byte('0' + player) }

func (s table) has(player int) bool { return slices.Contains([]byte(s.members), digit(player)) }

// without lists the tables that can follow a departure: any member may inherit.
func (s table) without(player int) (next []any) {
	s.members = string(slices.DeleteFunc([]byte(s.members), func(d byte) bool { return d == digit(player) }))
	if s.owner != player {
		return []any{s}
	}
	for _, heir := range s.members {
		s.owner = int(heir - '0')
		next = append(next, s)
	}
	return next
}

// step is what one lobby on one thread would do.
func (s table) step(r request) ([]any, protocol.Code) {
	switch {
	case r.op == "lobby.join" && s.has(r.by):
	case r.op == "lobby.join" && len(s.members) == capacity:
		return []any{s}, protocol.LobbyFull
	case r.op == "lobby.join":
		s.members += string(digit(r.by))
	case !s.has(r.by):
		return []any{s}, protocol.NotMember
	case r.op == "lobby.leave":
		return s.without(r.by), ""
	case s.owner != r.by:
		return []any{s}, protocol.NotOwner
	case r.op == "lobby.update":
		s.notes[r.by] = r.note
	case !s.has(r.subject):
		return []any{s}, protocol.NotMember
	case r.op == "lobby.kick":
		return s.without(r.subject), ""
	default:
		s.owner = r.subject
	}
	return []any{s}, ""
}

var model = (&porcupine.NondeterministicModel{
	Init: func() []any { return []any{table{members: "0"}} },
	Step: func(state, input, output any) []any {
		r, got := input.(request), output.(outcome)
		if r.op == "lobby.transfer" && got.refusal == protocol.BadRequest {
			return []any{state} // the heir was away, which the model does not follow
		}
		next, refusal := state.(table).step(r)
		if refusal != got.refusal || r.op == "lobby.join" && refusal == "" && next[0] != got.seen {
			return nil
		}
		return next
	},
	DescribeOperation: func(input, output any) string { return fmt.Sprintf("%+v → %+v", input, output) },
}).ToModel()
