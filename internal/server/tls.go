package server

import (
	"context"
	"crypto/tls"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/muster-net/muster/internal/certificates"
)

func (s *Server) prepareTLS(ctx context.Context) (err error) {
	switch set := s.settings; {
	case set.TLSCert != "":
		s.certificates, err = certificates.FromFiles(set.TLSCert, set.TLSKey, set.Domain, s.log)
	case set.Domain != "":
		s.certificates, err = certificates.FromACME(ctx, certificates.ACME{
			Domain: set.Domain, Email: set.ACMEEmail, Directory: set.ACMEDirectory, Folder: filepath.Join(set.Data, "acme"),
		}, s.log)
	}
	return err
}

// secure puts TLS on a listener if there is a certificate, and gives its URL.
func (s *Server) secure(listener net.Listener) (net.Listener, string) {
	address := reachable(listener.Addr())
	if s.certificates == nil {
		return listener, "http://" + address
	}
	s.tlsAddress = address
	if name := s.certificates.Name(); name != "" {
		_, port, _ := net.SplitHostPort(address)
		address = net.JoinHostPort(name, port)
	}
	return tls.NewListener(listener, s.certificates.Config("http/1.1")), "https://" + strings.TrimSuffix(address, ":443")
}

// obtainCertificate comes last, because the authority calls back.
func (s *Server) obtainCertificate(context.Context) error {
	if s.settings.Domain == "" || s.settings.TLSCert != "" {
		return nil
	}
	challenge := certificates.Challenge{Address: s.tlsAddress}
	if s.settings.ACMEListen != "" {
		listener, err := s.listen("acme-listen", s.settings.ACMEListen)
		if err != nil {
			return err
		}
		challenge = certificates.Challenge{Address: reachable(listener.Addr()), HTTP: true}
		s.serve(listener, s.certificates.ChallengeHandler())
	}
	return s.certificates.Obtain(s.life, challenge)
}

func (s *Server) certificateExpiry() time.Time {
	if s.certificates == nil {
		return time.Time{}
	}
	return s.certificates.Expiry()
}
