package certificates

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"
)

// lookEvery bounds how often handshakes read the files.
const lookEvery = time.Second

// FromFiles serves a PEM chain and key, and picks up new ones within a second. name
// may be empty, to take the certificate's own.
func FromFiles(certFile, keyFile, name string, log *slog.Logger) (*Source, error) {
	pair := &files{certFile: certFile, keyFile: keyFile, log: log, looked: time.Now()}
	if err := pair.load(); err != nil {
		return nil, err
	}
	leaf := pair.certificate.Leaf
	if name != "" {
		if err := leaf.VerifyHostname(name); err != nil {
			return nil, fmt.Errorf("--domain is not on --tls-cert: %w", err)
		}
	}
	for _, own := range leaf.DNSNames {
		if name == "" && !strings.Contains(own, "*") {
			name = own
		}
	}
	return &Source{
		name: name, held: pair.current,
		get: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair.current(), nil },
	}, nil
}

type files struct {
	certFile, keyFile string
	log               *slog.Logger

	mu          sync.Mutex // guards the rest
	looked      time.Time
	chain, key  []byte // as last loaded
	certificate *tls.Certificate
	lastFault   string
}

// current keeps the old certificate while the files are bad, as they are between
// the two writes of a renewal.
func (f *files) current() *tls.Certificate {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.looked) >= lookEvery {
		f.looked = time.Now()
		if err := f.load(); err == nil {
			f.lastFault = ""
		} else if err.Error() != f.lastFault {
			f.lastFault = err.Error()
			f.log.Warn("keeping the old certificate", "error", err)
		}
	}
	return f.certificate
}

// load compares contents, since links and mounted volumes make times unreliable.
func (f *files) load() error {
	chain, chainErr := os.ReadFile(f.certFile)
	key, keyErr := os.ReadFile(f.keyFile)
	if err := errors.Join(chainErr, keyErr); err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	if f.certificate != nil && bytes.Equal(chain, f.chain) && bytes.Equal(key, f.key) {
		return nil
	}
	mark := []byte("\ufeff")
	certificate, err := tls.X509KeyPair(bytes.TrimPrefix(chain, mark), bytes.TrimPrefix(key, mark))
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key must be a PEM chain and its own key: %w", err)
	}
	f.chain, f.key, f.certificate = chain, key, &certificate
	if expiry := certificate.Leaf.NotAfter; time.Now().After(expiry) {
		f.log.Error("the certificate has expired, so players will refuse it; renew it", "file", f.certFile, "expired", expiry)
	} else {
		f.log.Info("loaded a certificate", "file", f.certFile, "expires", expiry)
	}
	return nil
}
