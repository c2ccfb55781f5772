package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/logging"
	"github.com/pion/stun/v4"
	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"
	"github.com/pion/webrtc/v4"

	"github.com/muster-net/muster/clients/go/link/internal/end"
	"github.com/muster-net/muster/clients/go/link/internal/portmap"
)

// serversFor lets a host that opens many links at once ask for the relay once.
const serversFor = 2 * time.Second

// network makes a set's peer connections.
type network struct {
	coordinator Coordinator
	loopback    bool
	log         *slog.Logger
	gateway     *portmap.Gateway

	// asking is a lock on the rest that can be waited for beside a context.
	asking  chan struct{}
	servers []ICEServer
	asked   time.Time
}

func newNetwork(coordinator Coordinator, loopback bool, log *slog.Logger) *network {
	return &network{coordinator: coordinator, loopback: loopback, log: log, gateway: portmap.New(), asking: make(chan struct{}, 1)}
}

func (n *network) iceServers(ctx context.Context) ([]ICEServer, error) {
	select {
	case n.asking <- struct{}{}:
		defer func() { <-n.asking }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if time.Since(n.asked) > serversFor {
		servers, err := n.coordinator.ICEServers(ctx)
		if err != nil {
			return nil, fmt.Errorf("asking for ICE servers: %w", err)
		}
		n.servers, n.asked = servers, time.Now()
	}
	return n.servers, nil
}

func (n *network) peerConnection(ctx context.Context, route end.Route) (*webrtc.PeerConnection, error) {
	servers, err := n.iceServers(ctx)
	// With no relay to be had, members on one network can still go direct.
	if err != nil && (route == end.Relay || ctx.Err() != nil) {
		return nil, err
	}
	config := webrtc.Configuration{ICEServers: n.serversOf(route, servers)}
	if route == end.Relay {
		if len(config.ICEServers) == 0 {
			return nil, errors.New("the coordinator named no relay that this member may use")
		}
		config.ICETransportPolicy = webrtc.ICETransportPolicyRelay
	}
	settings := n.settings(route)
	machine, err := stdnet.NewNet()
	if err != nil {
		return nil, err
	}
	settings.SetNet(sockets{machine, ctx})
	api := webrtc.NewAPI(
		webrtc.WithSettingEngine(settings),
		// Left out, these would load codecs and RTP interceptors.
		webrtc.WithMediaEngine(&webrtc.MediaEngine{}), webrtc.WithInterceptorRegistry(&interceptor.Registry{}),
	)
	return api.NewPeerConnection(config)
}

// serversOf picks the URLs that serve a kind of connection.
func (n *network) serversOf(route end.Route, servers []ICEServer) (picked []webrtc.ICEServer) {
	for _, server := range servers {
		for _, url := range server.URLs {
			uri, err := stun.ParseURI(url)
			if err != nil || n.loopback && !isLoopback(uri.Host) {
				n.log.Debug("link ignores an ICE server", "url", url, "loopback_only", n.loopback)
				continue
			}
			if relays := uri.Scheme == stun.SchemeTypeTURN || uri.Scheme == stun.SchemeTypeTURNS; relays == (route == end.Relay) {
				picked = append(picked, webrtc.ICEServer{URLs: []string{url}, Username: server.Username, Credential: server.Credential})
			}
		}
	}
	return picked
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

func (n *network) settings(route end.Route) webrtc.SettingEngine {
	e := webrtc.SettingEngine{LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard}}
	// Each connection has one kind of route, so there is no better pair to wait for.
	e.SetSrflxAcceptanceMinWait(0)
	e.SetPrflxAcceptanceMinWait(0)
	e.SetRelayAcceptanceMinWait(0)
	// Keep punching for as long as the other end may be slow to start.
	e.SetICEMaxBindingRequests(30)
	e.SetDTLSRetransmissionInterval(200 * time.Millisecond)
	// ICE has already shown that the other end owns its address.
	e.SetDTLSInsecureSkipHelloVerify(true)
	e.SetSCTPMaxMessageSize(64 << 10)
	// pion backs off from 1 s to 60 s, and a route silent for 1.1 s is abandoned.
	e.SetSCTPRTOMax(500 * time.Millisecond)
	if n.loopback || route == end.Relay {
		e.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	}
	if n.loopback {
		e.SetIncludeLoopbackCandidate(true)
		e.SetIPFilter(net.IP.IsLoopback)
		e.SetRemoteIPFilter(net.IP.IsLoopback)
	}
	return e
}

// sockets lets a connection's end interrupt its dialling. Closing would otherwise
// wait for minutes on a firewall that drops TCP to the relay.
type sockets struct {
	*stdnet.Net
	ctx context.Context
}

// udpHeadStart keeps a link off TCP where UDP works, since the first pair to
// succeed is kept, and on TCP one lost packet holds up all behind it.
const udpHeadStart = 150 * time.Millisecond

func (s sockets) DialTCP(network string, _, to *net.TCPAddr) (transport.TCPConn, error) {
	select {
	case <-time.After(udpHeadStart):
	case <-s.ctx.Done():
	}
	conn, err := new(net.Dialer).DialContext(s.ctx, network, to.String())
	if err != nil {
		return nil, err
	}
	return conn.(*net.TCPConn), nil
}
