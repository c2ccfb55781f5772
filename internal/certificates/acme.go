package certificates

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"strconv"

	"github.com/caddyserver/certmagic"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// ACME says which certificate to get, and from whom.
type ACME struct {
	Domain, Email string
	// Directory is the authority's URL; empty for Let's Encrypt.
	Directory string
	// Folder keeps the account and the certificate across restarts.
	Folder string
}

// Challenge is the listener of ours that the authority will reach: one with
// Source.Config as its port 443 or, if HTTP, one with ChallengeHandler as its port 80.
type Challenge struct {
	Address string
	HTTP    bool
}

type client struct {
	ACME
	cache  *certmagic.Cache
	config *certmagic.Config
}

// FromACME returns a source that serves the folder's certificate at once. If the
// folder has none, handshakes fail until Obtain has done its work.
func FromACME(ctx context.Context, options ACME, log *slog.Logger) (*Source, error) {
	logger := zap.New(zapBridge{log.With("part", "acme")})
	c := &client{ACME: options}
	c.cache = certmagic.NewCache(certmagic.CacheOptions{
		Logger:           logger,
		GetConfigForCert: func(certmagic.Certificate) (*certmagic.Config, error) { return c.config, nil },
	})
	c.config = certmagic.New(c.cache, certmagic.Config{
		Logger:  logger,
		Storage: &certmagic.FileStorage{Path: options.Folder},
		OCSP:    certmagic.OCSPConfig{DisableStapling: true},
		// Some TURN clients send no name.
		DefaultServerName:  options.Domain,
		FallbackServerName: options.Domain,
	})
	// The issuer's name is part of the certificate's path.
	c.answerAt(Challenge{})
	if _, err := c.config.CacheManagedCertificate(ctx, options.Domain); err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.cache.Stop()
		return nil, fmt.Errorf("the certificate of --domain cannot be read: %w; remove %s to get a new one", err, options.Folder)
	}
	return &Source{name: options.Domain, acme: c, get: c.config.GetCertificate, held: func() *tls.Certificate {
		for _, held := range c.cache.AllMatchingCertificates(options.Domain) {
			return &held.Certificate
		}
		return nil
	}}, nil
}

// ChallengeHandler answers the authority over plain HTTP, and nobody else.
func (s *Source) ChallengeHandler() http.Handler {
	// Answers are found by the request's host, whichever issuer asked for them.
	return certmagic.NewACMEIssuer(s.acme.config, certmagic.ACMEIssuer{CA: s.acme.Directory, Logger: s.acme.config.Logger}).
		HTTPChallengeHandler(http.NotFoundHandler())
}

// Obtain gets a missing certificate in the background, tries again with growing
// pauses if that fails, and renews it until ctx ends.
func (s *Source) Obtain(ctx context.Context, challenge Challenge) error {
	c := s.acme
	context.AfterFunc(ctx, c.cache.Stop)
	c.answerAt(challenge)
	if s.held() != nil {
		// It may have run out while the server was down.
		go c.cache.RenewManagedCertificates(ctx) //nolint:errcheck // It logs its failures.
		return nil
	}
	return c.config.ManageAsync(ctx, []string{c.Domain})
}

func (c *client) answerAt(challenge Challenge) {
	// Told our own listener's port, certmagic finds it taken and opens none itself.
	host, portText, _ := net.SplitHostPort(challenge.Address)
	port, _ := strconv.Atoi(portText)
	c.config.Issuers = []certmagic.Issuer{certmagic.NewACMEIssuer(c.config, certmagic.ACMEIssuer{
		CA: cmp.Or(c.Directory, certmagic.LetsEncryptProductionCA), Email: c.Email, Agreed: true, Logger: c.config.Logger,
		ListenHost: host, AltHTTPPort: port, AltTLSALPNPort: port,
		DisableHTTPChallenge: !challenge.HTTP, DisableTLSALPNChallenge: challenge.HTTP,
	})}
}

// zapBridge puts certmagic's log into ours.
type zapBridge struct{ log *slog.Logger }

func (b zapBridge) Enabled(level zapcore.Level) bool { return level >= zapcore.InfoLevel }
func (b zapBridge) Sync() error                      { return nil }

func (b zapBridge) With(fields []zapcore.Field) zapcore.Core {
	values := zapcore.NewMapObjectEncoder()
	for _, field := range fields {
		field.AddTo(values)
	}
	for key, value := range values.Fields {
		b.log = b.log.With(key, value)
	}
	return b
}

func (b zapBridge) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !b.Enabled(entry.Level) {
		return checked
	}
	return checked.AddCore(entry, b)
}

func (b zapBridge) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	// zap's levels are one apart, and slog's four.
	b.With(fields).(zapBridge).log.Log(context.Background(), slog.Level(entry.Level)*4, entry.Message)
	return nil
}
