package auth

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"time"
)

const (
	minAuthSecret = 16
	// The two ends of the connection, as their certificates name them.
	authEnd    = "auth.muster.invalid"
	gatewayEnd = "gateway.muster.invalid"
)

// mutualTLS returns the settings for one end. Both ends' keys follow from the
// secret that they share, so there are no certificates to issue or renew.
func mutualTLS(authSecret []byte, self, peer string) (*tls.Config, error) {
	if len(authSecret) < minAuthSecret {
		return nil, errors.New("MUSTER_AUTH_SECRET must be at least 16 characters, and the same for the auth role and its coordinators")
	}
	own, err := endCertificate(authSecret, self)
	if err != nil {
		return nil, err
	}
	other, err := endCertificate(authSecret, peer)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(other.Leaf)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{own}, ServerName: peer,
		RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}, nil
}

func endCertificate(authSecret secret, end string) (tls.Certificate, error) {
	key := ed25519.NewKeyFromSeed(authSecret.derive("tls", end))
	template := &x509.Certificate{
		DNSNames: []string{end}, NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	template.Subject.CommonName = end
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
