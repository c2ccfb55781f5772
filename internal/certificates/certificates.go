// Package certificates keeps a server's TLS certificate current, from files or by
// ACME. It imports nothing of Muster.
package certificates

import (
	"crypto/tls"
	"slices"
	"time"
)

// Source hands out the certificate of the moment.
type Source struct {
	name string
	get  func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// held returns the certificate without trying to obtain one; nil before the first.
	held func() *tls.Certificate
	// acme is nil for files.
	acme *client
}

// Name is the host name that players should dial; empty if the certificate has only
// addresses or wildcards.
func (s *Source) Name() string { return s.name }

// Config returns the settings of a listener that speaks these ALPN protocols.
func (s *Source) Config(protocols ...string) *tls.Config {
	if s.acme != nil {
		protocols = slices.Concat(protocols, []string{"acme-tls/1"})
	}
	return &tls.Config{GetCertificate: s.get, NextProtos: protocols, MinVersion: tls.VersionTLS12}
}

// Expiry is when the certificate ends; zero before there is one.
func (s *Source) Expiry() time.Time {
	if certificate := s.held(); certificate != nil {
		return certificate.Leaf.NotAfter
	}
	return time.Time{}
}
