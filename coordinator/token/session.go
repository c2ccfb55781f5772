package token

import (
	"crypto/ecdsa"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/muster-net/muster/coordinator/protocol"
)

// Session is what a session token says.
type Session struct {
	// ID is shared by every token that descends from one sign-in.
	ID        string
	Game      string
	Player    protocol.Player
	IssuedAt  time.Time
	ExpiresAt time.Time
}

// Sign makes the token, with a P-256 key.
func (s Session) Sign(keyID string, key *ecdsa.PrivateKey) (string, error) {
	return sign(jwt.SigningMethodES256, claims{
		RegisteredClaims: registered(s.Player.ID, s.IssuedAt, s.ExpiresAt),
		Audience:         s.Game, Game: s.Game, Name: s.Player.Name, SessionID: s.ID,
	}, keyID, key)
}

// VerifySession checks a session token's signature and expiry; the caller checks
// its Game. The error is protocol.Unauthorized or protocol.TokenExpired.
func (k Keys) VerifySession(raw string, now time.Time) (Session, error) {
	var c claims
	if err := k.parse(jwt.SigningMethodES256, raw, &c); err != nil || !c.whole() {
		return Session{}, unverified(err, protocol.Unauthorized, "token is not a session token of this server; sign in, and send the reply's token")
	}
	if !now.Before(c.ExpiresAt.Time) {
		return Session{}, protocol.Errorf(protocol.TokenExpired, "token has expired; get another from /v1/auth/refresh")
	}
	return Session{
		ID: c.SessionID, Game: c.Game, Player: protocol.Player{ID: c.Subject, Name: c.Name},
		IssuedAt: c.IssuedAt.Time, ExpiresAt: c.ExpiresAt.Time,
	}, nil
}
