package muster

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/muster-net/muster/coordinator/protocol"
)

// This file keeps each lobby's State current. Every function runs under
// Client.mu, and a State is never changed once it has been set.

func init() {
	handle("lobby.member_joined", putMember)
	handle("lobby.member_updated", putMember)
	handle("lobby.member_left", func(c *Client, e protocol.MemberLeft) {
		if l := c.lobby(e.LobbyID); l != nil && e.PlayerID == l.me.ID && e.Version > l.state.Version {
			l.finish(e.Reason)
		}
		c.advance(e.Event, e.Reason, func(s *State) {
			s.Members = slices.DeleteFunc(slices.Clone(s.Members), hasID(e.PlayerID))
		})
	})
	handle("lobby.updated", func(c *Client, e protocol.LobbyUpdated) {
		c.advance(e.Event, "", func(s *State) { update(s, e) })
	})
	handle("lobby.owner_changed", func(c *Client, e protocol.OwnerChanged) {
		c.advance(e.Event, e.Reason, func(s *State) { s.OwnerID, s.Term, s.OwnerTerm = e.OwnerID, e.Term, e.Term })
	})
	handle("lobby.closed", func(c *Client, e protocol.LobbyClosed) {
		if l := c.lobby(e.LobbyID); l != nil {
			l.finish(e.Reason)
		}
	})
	handle("lobby.snapshot", func(c *Client, e protocol.Snapshot) {
		if l := c.lobby(e.Lobby.ID); l != nil {
			l.replace(e.Lobby)
		} else {
			c.adopt(e.Lobby, false)
		}
	})
	handle("lobby.chat", func(c *Client, e protocol.Chat) {
		if l := c.lobby(e.LobbyID); l != nil && e.Seq > l.chatFloor {
			l.chatFloor, l.chatSeen = e.Seq, e.Seq
			c.emit(Chat{Lobby: l, From: Player{ID: e.From, Name: e.Name}, Text: e.Text, Time: e.Time})
		}
	})
}

func hasID(id string) func(Member) bool { return func(m Member) bool { return m.ID == id } }

func memberOf(s *State, id string) (Member, bool) {
	if i := slices.IndexFunc(s.Members, hasID(id)); i >= 0 {
		return s.Members[i], true
	}
	return Member{}, false
}

func putMember(c *Client, e protocol.MemberEvent) {
	c.advance(e.Event, "", func(s *State) {
		s.Members = slices.Clone(s.Members)
		if i := slices.IndexFunc(s.Members, hasID(e.Member.ID)); i >= 0 {
			s.Members[i] = e.Member
			return
		}
		s.Members = append(s.Members, e.Member)
		s.Reserved = slices.DeleteFunc(slices.Clone(s.Reserved), func(r protocol.Reservation) bool { return r.PlayerID == e.Member.ID })
	})
}

func update(s *State, e protocol.LobbyUpdated) {
	s.Data, s.PrivateData = merged(s.Data, e.Data), merged(s.PrivateData, e.PrivateData)
	assign(&s.Capacity, e.Capacity)
	assign(&s.Visibility, e.Visibility)
	assign(&s.Joinable, e.Joinable)
	assign(&s.HasPassword, e.HasPassword)
	assign(&s.Reserved, e.Reserved)
	assign(&s.Heirs, e.Heirs)
	assign(&s.OnHostLoss, e.OnHostLoss)
	assign(&s.HostWaitSeconds, e.HostWaitSeconds)
	assign(&s.RelayID, e.RelayID)
	assign(&s.Region, e.Region)
	if e.Server != nil {
		if s.Server = e.Server; e.Server.ID == "" {
			s.Server = nil
		}
	}
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func merged(data, changes Data) Data {
	if len(changes) == 0 {
		return data
	}
	next := Data{}
	maps.Copy(next, data)
	maps.Copy(next, changes)
	maps.DeleteFunc(next, func(_ string, value any) bool { return value == nil })
	return next
}

// lobby is the one with this id that the player has a seat in, or nil.
func (c *Client) lobby(id string) *Lobby {
	for _, l := range c.lobbies {
		if l.id == id {
			return l
		}
	}
	return nil
}

// adopt takes up a lobby from a reply or an event, or gives nil if the player
// has no seat in it. created says that the player has only just made it.
func (c *Client) adopt(state State, created bool) *Lobby {
	if l := c.lobby(state.ID); l != nil {
		// A repeated request is answered with the lobby as it was the first time.
		if state.Version >= l.state.Version {
			l.replace(state)
		}
		return c.lobby(state.ID)
	}
	me, seated := memberOf(&state, c.session.Player.ID)
	if !seated {
		return nil
	}
	if former := c.lobbies[state.Kind]; former != nil {
		former.finish(protocol.ReasonLeft)
	}
	l := &Lobby{client: c, id: state.ID, me: me, state: &state, told: &state, chatFloor: state.ChatSeq, chatSeen: state.ChatSeq}
	l.life, l.end = context.WithCancel(c.life)
	c.lobbies[state.Kind] = l
	c.queue.push(Joined{Lobby: l, State: state})
	if state.Kind == protocol.Game && !c.config.NoLinks {
		l.startPlay(created)
	}
	return l
}

// advance applies an event that carries a version.
func (c *Client) advance(e protocol.Event, reason string, apply func(*State)) {
	l := c.lobby(e.LobbyID)
	switch {
	case l == nil || e.Version <= l.state.Version:
	case e.Version > l.state.Version+1:
		l.catchUp()
	default:
		next := *l.state
		apply(&next)
		next.Version, next.MemberCount = e.Version, len(next.Members)
		next.OpenSeats = max(0, next.Capacity-next.MemberCount-len(next.Reserved))
		l.set(&next, reason)
	}
}

// replace takes a whole lobby in place of the one held, even an older one.
func (l *Lobby) replace(state State) {
	if me, _ := memberOf(&state, l.me.ID); me.Slot != l.me.Slot {
		l.finish(ReasonLost)
		l.client.adopt(state, false)
		return
	}
	// A store that has lost writes numbers its chat from further back, and may
	// have lost escrow too.
	l.chatFloor, l.chatSeen = min(l.chatFloor, state.ChatSeq), min(l.chatSeen, state.ChatSeq)
	if l.migration != nil {
		l.migration.world.stored, l.migration.own.stored = nil, nil
	}
	l.set(&state, "")
}

// catchUp reads the lobby afresh, because events may have been missed.
func (l *Lobby) catchUp() {
	if l.catchingUp {
		return
	}
	l.catchingUp = true
	c := l.client
	accept := func(ok json.RawMessage) error {
		var reply protocol.Joined
		err := json.Unmarshal(ok, &reply)
		if err == nil && l.life.Err() == nil {
			l.catchingUp = false
			c.adopt(reply.Lobby, false)
		}
		return err
	}
	go func() {
		err := persist(l.life, func() error {
			return c.do(l.life, &request{op: "lobby.get", fields: protocol.InLobby{LobbyID: l.id}, accept: accept}, nil)
		})
		if lasting(err) {
			c.mu.Lock()
			defer c.mu.Unlock()
			l.finish(ReasonLost)
		}
	}()
}

// persist tries until it succeeds, is refused for good, or ctx ends.
func persist(ctx context.Context, try func() error) error {
	for attempt := 0; ; attempt++ {
		if err := try(); err == nil || lasting(err) || !sleep(ctx, backoff(attempt, err)) {
			return err
		}
	}
}

func (l *Lobby) set(next *State, reason string) {
	before := l.state
	l.state = next
	l.tell(reason)
	if l.links != nil {
		l.links.follow(before, next)
		l.migration.follow(before, next, reason)
	}
}

func ownerChanged(before, after *State) bool {
	return before.OwnerID != after.OwnerID || before.OwnerTerm != after.OwnerTerm
}

// tell raises the events that lead from the state that the game was last told of
// to the present one. It is the only source of them, so single events, snapshots
// and changes that waited for room all look alike.
func (l *Lobby) tell(reason string) {
	q := &l.client.queue
	if l.told == l.state || q.full() {
		return
	}
	before, after := l.told, l.state
	l.told = after
	compareMembers(before, after, func(was, is *Member) {
		switch {
		case is == nil:
			q.push(MemberLeft{Lobby: l, Member: *was, Reason: reason})
		case was == nil:
			q.push(MemberJoined{Lobby: l, Member: *is})
		case !reflect.DeepEqual(was, is):
			q.push(MemberUpdated{Lobby: l, Member: *is, Before: *was})
		}
	})
	if !reflect.DeepEqual(settings(*before), settings(*after)) {
		q.push(LobbyUpdated{Lobby: l, State: *after, Before: *before})
	}
	if ownerChanged(before, after) {
		q.push(OwnerChanged{Lobby: l, OwnerID: after.OwnerID, Term: after.Term, Reason: reason})
	}
}

// compareMembers visits each seat of either state, with nil for the side that
// lacks it. Members are in the order of joining, which is that of their slots.
func compareMembers(before, after *State, visit func(was, is *Member)) {
	was, is := before.Members, after.Members
	for len(was) > 0 || len(is) > 0 {
		switch {
		case len(is) == 0 || len(was) > 0 && was[0].Slot < is[0].Slot:
			visit(&was[0], nil)
			was = was[1:]
		case len(was) == 0 || is[0].Slot < was[0].Slot:
			visit(nil, &is[0])
			is = is[1:]
		default:
			visit(&was[0], &is[0])
			was, is = was[1:], is[1:]
		}
	}
}

// settings is s without what other events tell of, and with one form of "empty".
func settings(s State) State {
	s.Members, s.MemberCount, s.OpenSeats = nil, 0, 0
	s.OwnerID, s.OwnerTerm, s.Term, s.Version, s.ChatSeq = "", 0, 0, 0, 0
	if len(s.PrivateData) == 0 {
		s.PrivateData = nil
	}
	if len(s.Reserved) == 0 {
		s.Reserved = nil
	}
	if len(s.Heirs) == 0 {
		s.Heirs = nil
	}
	return s
}

// finish gives the seat up on this side. Only its first call counts.
func (l *Lobby) finish(reason string) {
	c := l.client
	if c.lobbies[l.state.Kind] != l {
		return
	}
	delete(c.lobbies, l.state.Kind)
	l.end()
	c.queue.push(Left{Lobby: l, Reason: reason})
}
