package auth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/muster-net/muster/coordinator/protocol"
)

const minServerKey = 32

// ServerKeys lets the studio's own game servers sign in.
type ServerKeys struct {
	// KeyEnv or KeyFile holds a key, or several while one replaces another.
	KeyEnv  string `yaml:"key_env,omitempty"`
	KeyFile string `yaml:"key_file,omitempty"`
}

// open returns the keys' fingerprints.
func (s *ServerKeys) open() (fingerprints []string, err error) {
	if s == nil {
		return nil, nil
	}
	text, err := ReadSecret("key", s.KeyEnv, s.KeyFile)
	for key := range strings.FieldsSeq(text) {
		if len(key) < minServerKey {
			return nil, fmt.Errorf("a key is under %d characters; make one with openssl rand -hex 32", minServerKey)
		}
		fingerprints = append(fingerprints, fingerprint(key))
	}
	return fingerprints, err
}

func fingerprint(secret string) string {
	hash := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(hash[:16])
}

// server signs a game server in as a guest who remembers the key, so that taking
// the key out of the settings takes away what it gave.
func (l *Local) server(ctx context.Context, request protocol.ServerSignIn) (protocol.Session, error) {
	g, err := l.game(request.Game)
	key := fingerprint(trim(request.Key))
	switch {
	case err != nil:
		return protocol.Session{}, err
	case len(g.serverKeys) == 0:
		return protocol.Session{}, protocol.Errorf(protocol.Forbidden, "this game has no server key; set sign_in.server in the server's settings")
	case !slices.Contains(g.serverKeys, key):
		return protocol.Session{}, protocol.Errorf(protocol.Unauthorized, "key is not one of this game's server keys")
	}
	return l.enter(ctx, request.Game, request.Name, func(e *edit) (*account, error) {
		a, err := e.guest("server\x00"+request.Game, cmp.Or(trim(request.Device), newID()))
		if err == nil {
			a.ServerKey = key
		}
		return a, err
	})
}
