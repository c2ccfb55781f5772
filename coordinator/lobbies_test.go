package coordinator_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig/nodes"
	"github.com/muster-net/muster/internal/rig/wire"
)

type fields = wire.M

func in(l protocol.Lobby, more ...fields) fields {
	all := fields{"lobby_id": l.ID}
	for _, m := range more {
		for name, value := range m {
			all[name] = value
		}
	}
	return all
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// pair is Ada's lobby on a, which Bo has joined through b.
func pair(t *testing.T, a, b *nodes.Node, create fields) (ada, bo *wire.Player, l protocol.Lobby) {
	t.Helper()
	ada, bo = wire.Guest(t, a.URL, "Ada"), wire.Guest(t, b.URL, "Bo")
	l = bo.Lobby("lobby.join", fields{"code": ada.Lobby("lobby.create", create).Code})
	wire.Event[protocol.MemberEvent](ada, "lobby.member_joined")
	return ada, bo, l
}

func TestMembersSeeEveryChangeInOrder(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, l := pair(t, a, b, fields{"capacity": json.Number("4.0"), "data": fields{"map": "docks", "gone": true}})
		ada.Must("lobby.update", in(l, fields{"data": fields{"gone": nil, "big": json.Number("9007199254740993")}, "if_version": 2}))
		bo.Must("lobby.update_member", in(l, fields{"ready": true, "data": fields{"hull": json.Number("1.50")}}))
		ada.Refused(protocol.VersionConflict, "lobby.update", in(l, fields{"joinable": false, "if_version": 3}))
		ada.Must("lobby.chat", in(l, fields{"text": "<b>go</b>"}))
		ada.Must("lobby.leave", in(l))

		now := bo.Lobby("lobby.get", in(l))
		equal(t, "data", now.Data, protocol.Data{"map": "docks", "big": json.Number("9007199254740993")})
		equal(t, "members", now.Members, []protocol.Member{
			{ID: bo.ID, Name: "Bo", Slot: 2, Status: "here", Ready: true, CanHost: true, Data: protocol.Data{"hull": json.Number("1.50")}},
		})
		var seen []string
		for range 5 {
			frame, _ := bo.Await(func(wire.Frame) bool { return true })
			seen = append(seen, fmt.Sprint(frame.Event, " ", frame.Version))
		}
		equal(t, "Bo's events", seen, []string{
			"lobby.updated 3", "lobby.member_updated 4", "lobby.chat 0", "lobby.member_left 5", "lobby.owner_changed 6",
		})
		equal(t, "owner and term", []any{now.OwnerID, now.Term}, []any{bo.ID, uint32(2)})

		bo.Must("lobby.leave", in(l))
		ada.Refused(protocol.LobbyNotFound, "lobby.join", fields{"code": l.Code})
	})
}

func TestCodesForgiveTyping(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		l := wire.Guest(t, a.URL, "Ada").Lobby("lobby.create", fields{"visibility": "private"})
		bo := wire.Guest(t, b.URL, "Bo")
		bo.Refused(protocol.LobbyNotFound, "lobby.join", in(l))
		bo.Refused(protocol.LobbyNotFound, "lobby.get", in(l))
		for _, typed := range []string{strings.ToLower(l.Code), " " + l.Code[:3] + " " + l.Code[3:] + "\r\n", "\ufeff" + l.Code[:3] + "–" + l.Code[3:]} {
			again := bo.Lobby("lobby.join", fields{"code": typed})
			equal(t, "members after joining again", len(again.Members), 2)
			equal(t, "slot", again.Members[1].Slot, 2)
		}
	})
}

func TestOutsidersSeeNothingOfMembers(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo := wire.Guest(t, a.URL, "Ada"), wire.Guest(t, a.URL, "Bo")
		l := ada.Lobby("lobby.create", fields{"password": "hunter2", "private_data": fields{"plan": "flank"}})
		for _, seen := range []json.RawMessage{bo.Must("lobby.get", in(l)), bo.Must("lobby.search", nil)} {
			if !strings.Contains(string(seen), `"has_password":true`) {
				t.Errorf("the lobby is not in %s", seen)
			}
			for _, secret := range []string{l.Code, l.Seed, "flank", "hunter2", "Ada"} {
				if strings.Contains(string(seen), secret) {
					t.Errorf("an outsider sees %q in %s", secret, seen)
				}
			}
		}
		cy := wire.Guest(t, b.URL, "Cy")
		for op, more := range map[string]fields{
			"lobby.chat": {"text": "hi"}, "lobby.update": {}, "lobby.close": {}, "ice.servers": {},
			"lobby.invite": {"player_id": cy.ID}, "signal": {"to": ada.ID, "candidate": fields{"candidate": ""}},
		} {
			cy.Refused(protocol.NotMember, op, in(l, more))
		}
		cy.Refused(protocol.WrongPassword, "lobby.join", in(l))
		equal(t, "private data", cy.Lobby("lobby.join", in(l, fields{"password": "hunter2"})).PrivateData.String("plan"), "flank")
	})
}

func TestAMoveLeavesTheOldLobbyOnlyIfItSucceeds(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, first := pair(t, a, b, nil)
		party := bo.Lobby("lobby.create", fields{"kind": "party"})
		full := wire.Guest(t, a.URL, "Cy").Lobby("lobby.create", fields{"capacity": 1})
		bo.Refused(protocol.LobbyFull, "lobby.join", in(full))
		equal(t, "members after a refused move", ada.Lobby("lobby.get", in(first)).MemberCount, 2)

		second := bo.Lobby("lobby.create", nil)
		equal(t, "who left", wire.Event[protocol.MemberLeft](ada, "lobby.member_left").PlayerID, bo.ID)
		var held []string
		for _, l := range wire.Connect(t, a.URL, bo.Session).Welcome.Lobbies {
			held = append(held, l.ID)
		}
		equal(t, "seats", held, []string{second.ID, party.ID})
	})
}

func TestAPartyJoinsWholeOrNotAtAll(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, _ := pair(t, a, b, fields{"kind": "party"})
		cy := wire.Guest(t, b.URL, "Cy")
		l := cy.Lobby("lobby.create", fields{"capacity": 2})
		bo.Refused(protocol.NotOwner, "lobby.join", in(l, fields{"with_party": true}))
		ada.Refused(protocol.LobbyFull, "lobby.join", in(l, fields{"with_party": true}))
		equal(t, "members after the refusal", cy.Lobby("lobby.get", in(l)).MemberCount, 1)

		cy.Must("lobby.update", in(l, fields{"capacity": 3}))
		ada.Must("lobby.join", in(l, fields{"with_party": true}))
		equal(t, "members that Bo is shown", wire.Event[protocol.Snapshot](bo, "lobby.snapshot").Lobby.MemberCount, 3)
		bo.Send(1, []byte("here"))
		slot, _ := cy.Receive()
		equal(t, "Bo's slot", slot, 3)
	})
}

func TestKicksBansAndInvitations(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, l := pair(t, a, b, fields{"visibility": "private"})
		bo.Refused(protocol.NotOwner, "lobby.kick", in(l, fields{"player_id": ada.ID}))
		ada.Must("lobby.kick", in(l, fields{"player_id": bo.ID, "ban": true}))
		equal(t, "reason", wire.Event[protocol.MemberLeft](bo, "lobby.member_left").Reason, "banned")
		bo.Refused(protocol.Banned, "lobby.join", fields{"code": l.Code})

		ada.Must("lobby.unban", in(l, fields{"player_id": bo.ID}))
		bo.Refused(protocol.LobbyNotFound, "lobby.join", in(l))
		ada.Must("lobby.invite", in(l, fields{"player_id": bo.ID}))
		invited := wire.Event[protocol.Invited](bo, "lobby.invited")
		equal(t, "inviter and code", []string{invited.From, invited.Lobby.Code}, []string{ada.ID, ""})
		equal(t, "a new slot", bo.Lobby("lobby.join", fields{"lobby_id": invited.LobbyID}).Members[1].Slot, 3)

		ada.Must("lobby.close", in(l))
		equal(t, "reason", wire.Event[protocol.LobbyClosed](bo, "lobby.closed").Reason, "closed")
	})
}

func TestGameDataAndSignalsStayInTheirLobby(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, l := pair(t, a, b, nil)
		eve, other, _ := pair(t, a, b, nil)
		eve.Send(1, []byte("to herself"))
		eve.Refused(protocol.NotMember, "signal", in(l, fields{"to": ada.ID, "candidate": fields{"candidate": ""}}))

		bo.Send(0, []byte("to all"))
		slot, payload := ada.Receive()
		equal(t, "sender and payload", fmt.Sprint(slot, string(payload)), "2to all")
		bo.Must("signal", in(l, fields{"to": ada.ID, "attempt": 2, "description": fields{"type": "offer", "sdp": "v=0\r\n"}}))
		got := wire.Event[protocol.Signalled](ada, "signal")
		equal(t, "signal", []any{got.From, got.Attempt, got.Description.SDP}, []any{bo.ID, protocol.Int(2), "v=0\r\n"})
		for _, p := range []*wire.Player{ada, bo, other} {
			if slices.ContainsFunc(p.Unread(), func(f wire.Frame) bool { return f.Binary }) {
				t.Errorf("%s got game data that was not for them", p.Name)
			}
		}
	})
}

func TestARelayOnlyLobbyHidesAddresses(t *testing.T) {
	t.Parallel()
	n := nodes.Alone(t)
	ada, bo, l := pair(t, n, n, fields{"relay_only": true})
	const (
		host  = "candidate:1 1 udp 2130706431 192.0.2.7 5000 typ host"
		srflx = "candidate:2 1 udp 1694498815 192.0.2.7 5000 typ srflx raddr 192.0.2.7 rport 5000"
		relay = "candidate:3 1 udp 16777215 203.0.113.1 6000 typ relay raddr 192.0.2.7 rport 5000 generation 0"
		clean = "candidate:6000 1 udp 16777215 203.0.113.1 6000 typ relay raddr 0.0.0.0 rport 0"
	)
	for _, candidate := range []string{host, srflx, relay} {
		bo.Must("signal", in(l, fields{"to": ada.ID, "candidate": fields{"candidate": candidate, "sdpMid": "0"}}))
	}
	equal(t, "the first candidate to pass", wire.Event[protocol.Signalled](ada, "signal").Candidate.Candidate, clean)

	sdp := "v=0\no=- 1 2 IN IP4 192.0.2.7\nm=application 5000 UDP/DTLS/SCTP webrtc-datachannel\nc=IN IP4 192.0.2.7\n" +
		"a=rtcp:5000 IN IP4 192.0.2.7\na=" + host + "\r\na=" + relay + "\r\na=mid:0\r\n"
	bo.Must("signal", in(l, fields{"to": ada.ID, "description": fields{"type": "offer", "sdp": sdp}}))
	equal(t, "the description", wire.Event[protocol.Signalled](ada, "signal").Description.SDP,
		"v=0\r\no=- 1 2 IN IP4 0.0.0.0\r\nm=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\nc=IN IP4 0.0.0.0\r\na="+clean+"\r\na=mid:0\r\n")
}
