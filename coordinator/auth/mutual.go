package auth

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"time"
)

const (
	minAuthSecret = 16
	// The two ends of the connection, as their certificates name them.
	authEnd    = "auth.muster.invalid"
	gatewayEnd = "gateway.muster.invalid"
)

// mutualTLS returns the settings for one end. Both ends work out the same authority
// from the secret that they share, so there are no certificates to issue or renew.
func mutualTLS(authSecret secret, self, peer string) (*tls.Config, error) {
	if len(authSecret) < minAuthSecret {
		return nil, errors.New("MUSTER_AUTH_SECRET must be at least 16 characters, and the same for the auth role and its coordinators")
	}
	issuer := ed25519.NewKeyFromSeed(authSecret.derive("tls", "authority"))
	authority := template("authority.muster.invalid")
	authority.IsCA, authority.BasicConstraintsValid, authority.SubjectKeyId = true, true, []byte{1}
	root, err := certify(authority, authority, issuer, issuer)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(authSecret.derive("tls", self))
	own, err := certify(template(self), root, key, issuer)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(root)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{own.Raw}, PrivateKey: key}}, ServerName: peer,
		RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}, nil
}

func template(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
}

func certify(subject, parent *x509.Certificate, key, issuer ed25519.PrivateKey) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, subject, parent, key.Public(), issuer)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}
