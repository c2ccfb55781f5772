package token_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/token"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	ticketKey  = must(rsa.GenerateKey(rand.Reader, 2048))
	sessionKey = must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	issued     = time.Unix(1_800_000_000, 0)
	ada        = protocol.Player{ID: "ada", Name: "Ada <3"}
	ticket     = token.Ticket{ID: "one", Game: "g", Player: ada, Audience: "lobby", Term: 3, IssuedAt: issued}
	session    = token.Session{ID: "7", Game: "g", Player: ada, IssuedAt: issued, ExpiresAt: issued.Add(time.Hour)}
)

// published is the keys as a host gets them: through a JWKS.
func published(t *testing.T) (keys token.Keys) {
	jwks := must(json.Marshal(token.Keys{"rsa": ticketKey.Public(), "ec": sessionKey.Public()}))
	if err := json.Unmarshal(jwks, &keys); err != nil || strings.Contains(string(jwks), `"d"`) {
		t.Fatalf("%v in %s", err, jwks)
	}
	return keys
}

func TestATicketIsGoodForThirtySeconds(t *testing.T) {
	keys, signed := published(t), must(ticket.Sign("rsa", ticketKey))
	for age, want := range map[time.Duration]error{
		-6 * time.Second: protocol.TicketInvalid, -5 * time.Second: nil, 0: nil,
		30*time.Second - 1: nil, 30 * time.Second: protocol.TicketExpired,
	} {
		if got, err := keys.VerifyTicket(signed, issued.Add(age)); !errors.Is(err, want) || err == nil && got != ticket {
			t.Errorf("at the age of %s: %+v, %v; want %v", age, got, err, want)
		}
	}
}

func TestOnlyTheRightKeyAndAlgorithmMakeATicket(t *testing.T) {
	keys, good := published(t), must(ticket.Sign("rsa", ticketKey))
	claims := jwt.MapClaims{}
	_, parts, _ := jwt.NewParser().ParseUnverified(good, claims)
	resign := func(method jwt.SigningMethod, kid string, key any) string {
		other := jwt.NewWithClaims(method, claims)
		other.Header["kid"] = kid
		return must(other.SignedString(key))
	}
	if _, err := keys.VerifyTicket(resign(jwt.SigningMethodRS256, "rsa", ticketKey), issued); err != nil {
		t.Fatalf("the test cannot make a good ticket: %v", err)
	}
	another := ticket
	another.Player.ID = "bo"
	for name, raw := range map[string]string{
		"none":                      resign(jwt.SigningMethodNone, "rsa", jwt.UnsafeAllowNoneSignatureType),
		"HS256 with the public key": resign(jwt.SigningMethodHS256, "rsa", must(x509.MarshalPKIXPublicKey(ticketKey.Public()))),
		"PS256":                     resign(jwt.SigningMethodPS256, "rsa", ticketKey),
		"ES256":                     resign(jwt.SigningMethodES256, "ec", sessionKey),
		"the other kind's kid":      resign(jwt.SigningMethodRS256, "ec", ticketKey),
		"a session token":           must(session.Sign("ec", sessionKey)),
		"another's claims":          parts[0] + "." + strings.Split(must(another.Sign("rsa", ticketKey)), ".")[1] + "." + parts[2],
		"cut short":                 good[:len(good)-4],
		"empty":                     "",
	} {
		if _, err := keys.VerifyTicket(raw, issued); !errors.Is(err, protocol.TicketInvalid) || errors.Is(err, token.ErrUnknownKey) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := keys.VerifyTicket(must(ticket.Sign("newer", ticketKey)), issued); !errors.Is(err, protocol.TicketInvalid) || !errors.Is(err, token.ErrUnknownKey) {
		t.Errorf("an unknown key: %v", err)
	}
}

func TestASessionTokenExpiresAndIsNoTicket(t *testing.T) {
	keys, signed := published(t), must(session.Sign("ec", sessionKey))
	if got, err := keys.VerifySession(signed, session.ExpiresAt.Add(-1)); err != nil || got != session {
		t.Errorf("%+v, %v", got, err)
	}
	if _, err := keys.VerifySession(signed, session.ExpiresAt); !errors.Is(err, protocol.TokenExpired) {
		t.Errorf("at its expiry: %v", err)
	}
	if _, err := keys.VerifySession(must(ticket.Sign("rsa", ticketKey)), issued); !errors.Is(err, protocol.Unauthorized) {
		t.Errorf("a ticket as a session token: %v", err)
	}
}
