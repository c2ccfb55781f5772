// Peers are the Go servers that the benchmark runs beside Muster:
//
//	peers pion ADDRESS METRICS_ADDRESS SECRET
//	peers floor ADDRESS
//
// They import nothing of Muster.
package main

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"

	"github.com/pion/turn/v2"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func main() {
	switch args := os.Args[1:]; {
	case len(args) == 4 && args[0] == "pion":
		log.Fatal(pion(args[1], args[2], args[3]))
	case len(args) == 2 && args[0] == "floor":
		log.Fatal(http.ListenAndServe(args[1], &floor{rooms: map[string]*room{}}))
	}
	log.Fatal("this is run by `go run ./bench`")
}

// pion is pion/turn as it comes, with TURN REST credentials and the same socket
// buffer as the others.
func pion(address, metrics, secret string) error {
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(address)))
	if err != nil {
		return err
	}
	_ = conn.SetReadBuffer(4 << 20)
	_, err = turn.NewServer(turn.ServerConfig{
		Realm: "bench",
		AuthHandler: func(username, realm string, _ net.Addr) ([]byte, bool) {
			mac := hmac.New(sha1.New, []byte(secret))
			mac.Write([]byte(username))
			return turn.GenerateAuthKey(username, realm, base64.StdEncoding.EncodeToString(mac.Sum(nil))), true
		},
		PacketConnConfigs: []turn.PacketConnConfig{{
			PacketConn:            conn,
			RelayAddressGenerator: &turn.RelayAddressGeneratorStatic{RelayAddress: net.IPv4(127, 0, 0, 3), Address: "127.0.0.3"},
		}},
	})
	if err != nil {
		return err
	}
	return http.ListenAndServe(metrics, promhttp.Handler())
}
