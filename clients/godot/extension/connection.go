//go:build cgo

package main

import (
	"errors"
	"io"
	"net"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/logging"
	"github.com/pion/webrtc/v4"
)

// maxSignals bounds the descriptions and candidates that wait for a poll.
const maxSignals = 128

// connection is MusterPeerConnection.
type connection struct {
	object object
	// pc is nil before _initialize and after _close.
	pc *webrtc.PeerConnection
	// signals are raised by _poll, on the game's thread.
	signals  chan func()
	channels []*channel
	closed   bool
}

// configuration is a browser's, and loopback.
type configuration struct {
	ICEServers []struct {
		URLs                 []string
		Username, Credential string
	}
	ICETransportPolicy string
	// Loopback uses that interface and no other.
	Loopback bool
}

func init() {
	define("MusterPeerConnection", "WebRTCPeerConnectionExtension", func(o object) *connection { return &connection{object: o} },
		map[string]func(*connection, call){
			"_initialize":             func(p *connection, c call) { c.returnError(p.initialize(c)) },
			"_create_offer":           whileOpen(func(p *connection, _ call) error { return p.announce(p.pc.CreateOffer(nil)) }),
			"_set_local_description":  whileOpen(func(p *connection, c call) error { return p.pc.SetLocalDescription(description(c)) }),
			"_set_remote_description": whileOpen((*connection).setRemoteDescription),
			"_add_ice_candidate": whileOpen(func(p *connection, c call) error {
				return p.pc.AddICECandidate(webrtc.ICECandidateInit{Candidate: c.text(2)})
			}),
			"_create_data_channel": func(p *connection, c call) {
				if err := p.createChannel(c); err != nil {
					warn(err)
				}
			},
			"_poll":                 (*connection).poll,
			"_close":                func(p *connection, _ call) { p.close() },
			"_get_connection_state": state(5, (*webrtc.PeerConnection).ConnectionState),
			"_get_gathering_state":  state(0, (*webrtc.PeerConnection).ICEGatheringState),
			"_get_signaling_state":  state(5, (*webrtc.PeerConnection).SignalingState),
		})
}

var errNotOpen = errors.New("the peer connection is closed or new; call initialize first")

func whileOpen(run func(*connection, call) error) func(*connection, call) {
	return func(p *connection, c call) {
		if p.pc == nil {
			c.returnError(errNotOpen)
		} else {
			c.returnError(run(p, c))
		}
	}
}

// state relies on pion numbering the standard's states from 1, and Godot from 0.
func state[S ~int | ~int32](whenClosed int, read func(*webrtc.PeerConnection) S) func(*connection, call) {
	return func(p *connection, c call) {
		switch {
		case p.pc != nil:
			c.returnNumber(max(0, int(read(p.pc))-1))
		case p.closed:
			c.returnNumber(whenClosed)
		default:
			c.returnNumber(0)
		}
	}
}

func description(c call) webrtc.SessionDescription {
	return webrtc.SessionDescription{Type: webrtc.NewSDPType(c.text(0)), SDP: c.text(1)}
}

func (p *connection) initialize(c call) (err error) {
	var given configuration
	if err := c.dictionary(0, &given); err != nil {
		return err
	}
	config := webrtc.Configuration{ICETransportPolicy: webrtc.NewICETransportPolicy(given.ICETransportPolicy)}
	for _, server := range given.ICEServers {
		config.ICEServers = append(config.ICEServers, webrtc.ICEServer{URLs: server.URLs, Username: server.Username, Credential: server.Credential})
	}
	p.close()
	api := webrtc.NewAPI(webrtc.WithSettingEngine(given.settings()), webrtc.WithMediaEngine(&webrtc.MediaEngine{}), webrtc.WithInterceptorRegistry(&interceptor.Registry{}))
	if p.pc, err = api.NewPeerConnection(config); err != nil {
		return err
	}
	signals := make(chan func(), maxSignals)
	p.signals = signals
	p.pc.OnICECandidate(func(candidate *webrtc.ICECandidate) {
		if candidate != nil {
			queue(signals, func() { emit(p.object, "ice_candidate_created", "0", 0, candidate.ToJSON().Candidate) })
		}
	})
	return nil
}

// settings shortens pion's timers as the Go SDK does, and for the same reasons.
func (c configuration) settings() webrtc.SettingEngine {
	settings := webrtc.SettingEngine{LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard}}
	for _, setWait := range []func(time.Duration){settings.SetSrflxAcceptanceMinWait, settings.SetPrflxAcceptanceMinWait, settings.SetRelayAcceptanceMinWait} {
		setWait(0)
	}
	settings.SetSCTPMaxMessageSize(maxPacket)
	settings.SetSCTPRTOMax(500 * time.Millisecond)
	settings.SetICEMaxBindingRequests(30)
	settings.SetDTLSInsecureSkipHelloVerify(true)
	settings.SetDTLSRetransmissionInterval(200 * time.Millisecond)
	if c.Loopback || c.ICETransportPolicy == "relay" {
		settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	}
	if settings.SetIncludeLoopbackCandidate(c.Loopback); c.Loopback {
		settings.SetIPFilter(net.IP.IsLoopback)
		settings.SetRemoteIPFilter(net.IP.IsLoopback)
	}
	return settings
}

func queue(signals chan func(), signal func()) {
	select {
	case signals <- signal:
	default:
	}
}

func (p *connection) announce(made webrtc.SessionDescription, err error) error {
	if err == nil {
		queue(p.signals, func() { emit(p.object, "session_description_created", made.Type.String(), noNumber, made.SDP) })
	}
	return err
}

// setRemoteDescription answers an offer unasked, as Godot's class promises.
func (p *connection) setRemoteDescription(c call) error {
	remote := description(c)
	if err := p.pc.SetRemoteDescription(remote); err != nil || remote.Type != webrtc.SDPTypeOffer {
		return err
	}
	return p.announce(p.pc.CreateAnswer(nil))
}

func (p *connection) createChannel(c call) error {
	var options webrtc.DataChannelInit
	if err := c.dictionary(1, &options); err != nil {
		return err
	}
	if p.pc == nil {
		return errNotOpen
	}
	if options.Negotiated == nil || !*options.Negotiated {
		return errors.New("MusterPeerConnection has only negotiated data channels; set negotiated and id")
	}
	made, err := p.pc.CreateDataChannel(c.text(0), &options)
	if err != nil {
		return err
	}
	wrapper := c.returnNew(channelClass).(*channel)
	wrapper.attach(made)
	p.channels = append(p.channels, wrapper)
	return nil
}

// poll reads p.signals afresh each time, because a handler may close p.
func (p *connection) poll(c call) {
	for c.returnNumber(success); len(p.signals) > 0; {
		(<-p.signals)()
	}
}

func (p *connection) close() {
	for _, wrapper := range p.channels {
		wrapper.close()
	}
	if p.pc != nil {
		// Closing can wait on the network, and the game must not.
		go p.pc.Close()
		p.closed = true
	}
	p.pc, p.signals, p.channels = nil, nil, nil
}
