//go:build linux

package links

import (
	"context"
	"encoding/json"
	"log"

	"github.com/pion/webrtc/v4"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig/natlab/play"
)

// failed stands for the route of a stock connection that has given up.
const failed muster.Route = "failed"

type stockSignal struct {
	Description *webrtc.SessionDescription
	Candidate   *webrtc.ICECandidateInit
}

// stock plays over one pion/webrtc connection with default settings and trickled
// candidates. It uses Muster's relay, and the lobby's chat for signalling.
func stock(ctx context.Context, plan play.Plan, score *play.Score) error {
	client, lobby, err := score.Enter(ctx, plan, muster.Config{NoLinks: true})
	if err != nil {
		return err
	}
	defer client.Close()
	var ice struct{ Servers []webrtc.ICEServer }
	check(client.Call(ctx, "ice.servers", protocol.InLobby{LobbyID: lobby.ID()}, &ice))
	pc, err := webrtc.NewPeerConnection(webrtc.Configuration{ICEServers: ice.Servers})
	check(err)
	defer pc.Close()

	outgoing := make(chan stockSignal, 64)
	signal := func(s stockSignal) {
		text, err := json.Marshal(s)
		check(err)
		check(lobby.Chat(ctx, string(text)))
	}
	describe := func(description webrtc.SessionDescription, err error) {
		check(err)
		check(pc.SetLocalDescription(description))
		signal(stockSignal{Description: &description})
		go func() {
			for s := range outgoing {
				signal(s)
			}
		}()
	}
	pc.OnICECandidate(func(c *webrtc.ICECandidate) {
		if c != nil {
			outgoing <- stockSignal{Candidate: new(c.ToJSON())}
		}
	})
	pc.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		if state == webrtc.PeerConnectionStateFailed {
			score.Took(failed)
		}
	})
	channel, err := pc.CreateDataChannel("", &webrtc.DataChannelInit{Negotiated: new(true), ID: new(uint16(0))})
	check(err)
	channel.OnMessage(func(m webrtc.DataChannelMessage) { score.Got(m.Data, true) })
	channel.OnOpen(func() {
		pair, err := pc.SCTP().Transport().ICETransport().GetSelectedCandidatePair()
		check(err)
		if pair.Local.Typ == webrtc.ICECandidateTypeRelay || pair.Remote.Typ == webrtc.ICECandidateTypeRelay {
			score.Took(muster.Relay)
		} else {
			score.Took(muster.Direct)
		}
		go play.Stream(ctx, plan.Every, channel.Send)
	})

	for event := range client.Events(ctx) {
		switch e := event.(type) {
		case muster.MemberJoined:
			describe(pc.CreateOffer(nil))
		case muster.Chat:
			if e.From.ID == client.Player().ID {
				break
			}
			var s stockSignal
			check(json.Unmarshal([]byte(e.Text), &s))
			if s.Candidate != nil {
				check(pc.AddICECandidate(*s.Candidate))
			} else if check(pc.SetRemoteDescription(*s.Description)); !lobby.IsOwner() {
				describe(pc.CreateAnswer(nil))
			}
		}
	}
	return nil
}

// check ends the player's process, which fails the benchmark.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
