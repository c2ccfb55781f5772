package serve

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"

	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/certrig"
	"github.com/muster-net/muster/internal/rig/musterrig"
	"github.com/muster-net/muster/internal/settings"
	"github.com/muster-net/muster/internal/turnclient"
	"github.com/muster-net/muster/relay"
)

const domain = "play.muster.test"

// served is the certificate at an address, or nil if none is that roots vouch for.
func served(address string, roots *x509.CertPool) *x509.Certificate {
	conn, err := tls.Dial("tcp", address, &tls.Config{ServerName: domain, RootCAs: roots})
	if err != nil {
		return nil
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0]
}

func allocateOverTLS(t *testing.T, address string, roots *x509.CertPool) {
	t.Helper()
	conn, err := tls.Dial("tcp", address, &tls.Config{ServerName: domain, RootCAs: roots})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	client := turnclient.Client{Conn: conn}
	client.Username, client.Password = relay.Issue(settings.DeriveRelaySecret(musterrig.Secret), "lobby", "ada", time.Now().Add(time.Hour))
	if err := client.Allocate(); err != nil {
		t.Fatal(err)
	}
}

func TestCertificateFilesAreReadAgainWhenTheyChange(t *testing.T) {
	t.Parallel()
	authority := certrig.New(t)
	first, second := time.Now().AddDate(0, 1, 0).Truncate(time.Second), time.Now().AddDate(0, 2, 0).Truncate(time.Second)
	cert, key := authority.Issue(domain, first)
	api, turn := rig.FreeAddress(t), rig.FreeAddress(t)
	server := musterrig.Start(t, "--tls-cert", cert, "--tls-key", key, "--listen", api, "--relay-tls-listen", turn)
	if !strings.HasPrefix(server.URL, "https://"+domain+":") || !strings.Contains(server.Log(), "turns:"+domain+":") {
		t.Errorf("the server does not give the certificate's name: %s", server.URL)
	}
	allocateOverTLS(t, turn, authority.Pool)
	serves := func(expiry time.Time) bool {
		a, b := served(api, authority.Pool), served(turn, authority.Pool)
		if a == nil || b == nil {
			t.Fatal("a handshake failed")
		}
		return a.NotAfter.Equal(expiry) && b.NotAfter.Equal(expiry)
	}

	newCert, newKey := authority.Issue(domain, second)
	if err := os.Rename(newCert, cert); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "half a renewal is noticed and not served", func() bool {
		return serves(first) && strings.Contains(server.Log(), "keeping the old certificate")
	})
	if err := os.Rename(newKey, key); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "the new certificate is served", func() bool { return serves(second) })
	if got := server.Metric("muster_certificate_expiry_timestamp_seconds"); got != float64(second.Unix()) {
		t.Errorf("the metric says %v", got)
	}
}

func TestMain(m *testing.M) {
	// Pebble otherwise dawdles and refuses requests at random.
	os.Setenv("PEBBLE_VA_NOSLEEP", "1")
	os.Setenv("PEBBLE_WFE_NONCEREJECT", "0")
	m.Run()
}

// startPebble starts an authority that resolves every name to loopback, and checks
// challenges on one port there.
func startPebble(t *testing.T, port int) (directory *httptest.Server, roots *x509.CertPool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go dns.ActivateAndServe(listener, nil, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) { //nolint:errcheck // It ends with the listener.
		reply := new(dns.Msg).SetReply(query)
		if question := query.Question[0]; question.Qtype == dns.TypeA {
			reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(127, 0, 0, 1)}}
		}
		_ = w.WriteMsg(reply)
	}))

	quiet, records := log.New(io.Discard, "", 0), db.NewMemoryStore()
	signer := ca.New(quiet, records, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {}})
	front := wfe.New(quiet, records, va.New(quiet, port, port, false, listener.Addr().String(), records), signer, nil, false, false, 0, 0)
	directory = httptest.NewTLSServer(front.Handler())
	t.Cleanup(directory.Close)
	roots = x509.NewCertPool()
	roots.AddCert(signer.GetRootCert(0).Cert)
	return directory, roots
}

// makeDue moves the time that certmagic has chosen for the renewal into the past.
func makeDue(t *testing.T, data string) {
	paths, _ := filepath.Glob(filepath.Join(data, "acme", "certificates", "*", domain, domain+".json"))
	text, err := os.ReadFile(paths[0])
	if err == nil {
		err = os.WriteFile(paths[0], regexp.MustCompile(`("_selectedTime": ?")\d+`).ReplaceAll(text, []byte("${1}2001")), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestACMEGivesTheAPIAndTURNACertificateThatOutlastsARestart(t *testing.T) {
	t.Parallel()
	for _, challenge := range []string{"TLS-ALPN", "HTTP"} {
		t.Run(challenge, func(t *testing.T) {
			t.Parallel()
			api, turn := rig.FreeAddress(t), rig.FreeAddress(t)
			args, checked := []string{"--domain", domain, "--listen", api, "--relay-tls-listen", turn}, api
			if challenge == "HTTP" {
				checked = rig.FreeAddress(t)
				args = append(args, "--acme-listen", checked)
			}
			pebble, roots := startPebble(t, int(netip.MustParseAddrPort(checked).Port()))
			trusted := filepath.Join(t.TempDir(), "pebble.pem")
			if err := os.WriteFile(trusted, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pebble.Certificate().Raw}), 0o600); err != nil {
				t.Fatal(err)
			}
			server := musterrig.StartWith(t, musterrig.Options{
				Args: append(args, "--acme-directory", pebble.URL+wfe.DirectoryPath), Env: []string{"SSL_CERT_FILE=" + trusted},
			})

			var issued *x509.Certificate
			rig.Eventually(t, "the API has a certificate", func() bool { issued = served(api, roots); return issued != nil })
			allocateOverTLS(t, turn, roots)
			if got := server.Metric("muster_certificate_expiry_timestamp_seconds"); got != float64(issued.NotAfter.Unix()) {
				t.Errorf("the metric says %v", got)
			}

			server.Stop()
			server.Restart()
			if again := served(api, roots); again == nil || !again.Equal(issued) {
				t.Error("the restart did not keep the certificate")
			}

			server.Stop()
			makeDue(t, server.Data)
			server.Restart()
			rig.Eventually(t, "a certificate that came due meanwhile is renewed", func() bool {
				again := served(api, roots)
				return again != nil && !again.Equal(issued)
			})
		})
	}
}
