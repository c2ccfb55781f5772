package lobby

import (
	"fmt"
	"slices"
	"time"
)

// Command is something that may be done to a lobby.
type Command interface {
	apply(*change) error
}

// Apply gives the state after a command and the events on the way there, or an
// error and no change. s is nil for Create. A command with nothing to do gives s
// itself.
func Apply(s *State, command Command, now time.Time) (*State, []Event, error) {
	next := new(State)
	if _, creating := command.(Create); !creating {
		if !s.Open() {
			return s, nil, ErrNotFound
		}
		*next = *s
	}
	c := change{State: next, now: now}
	if err := command.apply(&c); err != nil {
		return s, nil, err
	}
	if c.idle {
		return s, nil, nil
	}
	if c.Open() {
		c.watchHost()
	}
	return next, c.events, nil
}

// change is a state in the making. It starts as a shallow copy, so its slices,
// maps and members are replaced and never written to.
type change struct {
	*State
	now    time.Time
	events []Event
	// idle is set by a command that found nothing to do.
	idle bool
}

// EventKind is an event's name on the wire.
type EventKind string

// The kinds of event.
const (
	MemberJoined  EventKind = "lobby.member_joined"
	MemberLeft    EventKind = "lobby.member_left"
	MemberUpdated EventKind = "lobby.member_updated"
	Updated       EventKind = "lobby.updated"
	OwnerChanged  EventKind = "lobby.owner_changed"
	HostCheck     EventKind = "lobby.host_check"
	LobbyClosed   EventKind = "lobby.closed"
	Chatted       EventKind = "lobby.chat"
	// Recovered has no form on the wire: members are sent the whole state.
	Recovered EventKind = "lobby.snapshot"
)

// Event is something that happened, and who is to hear of it.
type Event struct {
	Kind EventKind
	// Version is zero for an event that does not raise it.
	Version uint64
	// To is the members that it is for, as they were at that moment.
	To []*Member
	// Member is who joined, left, changed or became the owner.
	Member  *Member
	Reason  string
	Term    uint32
	Changes *Changes
	Message *Message
}

// emit raises the version and records an event that carries it.
func (c *change) emit(e Event) {
	c.Version++
	e.Version = c.Version
	c.events = append(c.events, e)
}

// edit replaces a member by a changed copy, and returns that.
func (c *change) edit(m *Member, with func(*Member)) *Member {
	edited := *m
	with(&edited)
	c.Members = slices.Clone(c.Members)
	c.Members[slices.Index(c.Members, m)] = &edited
	return &edited
}

// member returns the seat of a player who must have one.
func (c *change) member(player string) (*Member, error) {
	if m := c.Member(player); m != nil {
		return m, nil
	}
	return nil, ErrNotMember
}

// Operator stands in a command's By for the server itself, which may do
// whatever an owner may. No player has this id.
const Operator = "@operator"

func (c *change) ownedBy(player string) error {
	if player == Operator {
		return nil
	}
	if _, err := c.member(player); err != nil {
		return err
	}
	if c.Owner != player {
		return refuse("not_owner", "only the lobby's owner may do that")
	}
	return nil
}

// Error is a refusal by the rules. Its Code is one of the protocol's.
type Error struct{ Code, Message string }

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Refusals that callers give too.
var (
	ErrNotFound  = refuse("lobby_not_found", "there is no such lobby: it may have closed, or be private and need its code or an invitation")
	ErrNotMember = refuse("not_member", "you are not a member of this lobby; join it first")
)

func refuse(code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// appended is append that never writes to the array behind s.
func appended[T any](s []T, v T) []T { return append(slices.Clip(s), v) }

// without is slices.DeleteFunc that never writes to the array behind s.
func without[T any](s []T, gone func(T) bool) []T {
	if !slices.ContainsFunc(s, gone) {
		return s
	}
	if s = slices.DeleteFunc(slices.Clone(s), gone); len(s) > 0 {
		return s
	}
	return nil
}
