// Package certrig is a certificate authority that lasts for one test. It imports
// nothing of Muster.
package certrig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Authority signs certificates. Trust it through Pool, or by SSL_CERT_FILE=RootFile.
type Authority struct {
	Pool     *x509.CertPool
	RootFile string

	t    testing.TB
	root *x509.Certificate
	key  *ecdsa.PrivateKey
}

// New makes an authority.
func New(t testing.TB) *Authority {
	t.Helper()
	a := &Authority{t: t, Pool: x509.NewCertPool()}
	a.root, a.key = a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "test root"}, NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	a.Pool.AddCert(a.root)
	a.RootFile = a.write("CERTIFICATE", a.root.Raw)
	return a
}

// Issue writes a certificate for a name or an IP address, and its key.
func (a *Authority) Issue(host string, expires time.Time) (certFile, keyFile string) {
	a.t.Helper()
	template := &x509.Certificate{NotAfter: expires, DNSNames: []string{host}}
	if ip := net.ParseIP(host); ip != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{ip}
	}
	certificate, key := a.sign(template)
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	a.must(err)
	return a.write("CERTIFICATE", certificate.Raw), a.write("PRIVATE KEY", encoded)
}

func (a *Authority) sign(template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.must(err)
	template.NotBefore = time.Now().AddDate(-1, 0, 0)
	parent, signer := a.root, a.key
	if parent == nil {
		parent, signer = template, key
	}
	raw, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	a.must(err)
	certificate, err := x509.ParseCertificate(raw)
	a.must(err)
	return certificate, key
}

func (a *Authority) write(kind string, der []byte) string {
	path := filepath.Join(a.t.TempDir(), "file.pem")
	a.must(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	return path
}

func (a *Authority) must(err error) {
	if err != nil {
		a.t.Fatal(err)
	}
}
