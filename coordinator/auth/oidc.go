package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/sync/singleflight"

	"github.com/muster-net/muster/coordinator/protocol"
)

// OIDC signs players in with an ID token from an OpenID Connect provider.
type OIDC struct {
	// Name is what players' accounts call the provider.
	Name   string `yaml:"name"`
	Issuer string `yaml:"issuer"`
	// ClientIDs lists the game's clients, such as one for each platform.
	ClientIDs []string `yaml:"client_ids"`
	// NameClaim gives a new player's name: "name".
	NameClaim string `yaml:"name_claim,omitempty"`
}

// rediscoverAfter is how long a key that a provider has dropped can still verify.
const rediscoverAfter = time.Hour

type oidcProviders []*oidcProvider

type oidcProvider struct {
	OIDC
	log     *slog.Logger
	flight  singleflight.Group
	current atomic.Pointer[discovery]
}

type discovery struct {
	verifier *oidc.IDTokenVerifier
	at       time.Time
}

func openOIDC(settings []OIDC, log *slog.Logger) (provider, error) {
	var all oidcProviders
	for _, s := range settings {
		if s.Name == "" || len(s.ClientIDs) == 0 {
			return nil, errors.New("each provider needs a name, an issuer and client_ids")
		}
		if err := checkURL("issuer", s.Issuer); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
		if slices.ContainsFunc(all, func(p *oidcProvider) bool { return p.Name == s.Name || p.Issuer == s.Issuer }) {
			return nil, fmt.Errorf("%s: another provider has this name or issuer; list an issuer once, with all its client_ids", s.Name)
		}
		all = append(all, &oidcProvider{OIDC: s, log: log.With("provider", s.Name)})
	}
	return all, nil
}

func (all oidcProviders) identify(ctx context.Context, raw string) (identified, error) {
	// The unverified issuer only picks among providers that the operator listed.
	var hint jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(raw, &hint); err != nil {
		return identified{}, protocol.Errorf(protocol.Unauthorized, "id_token is not a JWT; send the provider's ID token, not its access token")
	}
	for _, p := range all {
		// Google writes its issuer with or without the scheme.
		if p.Issuer == hint.Issuer || p.Issuer == "https://"+hint.Issuer {
			return p.identify(ctx, raw)
		}
	}
	return identified{}, protocol.Errorf(protocol.Unauthorized, "id_token's issuer %.200q is not among this game's providers; add it, exactly so, under sign_in.oidc", hint.Issuer)
}

func (p *oidcProvider) identify(ctx context.Context, raw string) (identified, error) {
	verifier, err := p.verifier(ctx)
	if err != nil {
		return identified{}, p.unreachable(err)
	}
	verified, err := verifier.Verify(ctx, raw)
	// The library's words are all that tells a provider's outage from a bad signature.
	if err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys") {
		return identified{}, p.unreachable(err)
	}
	if err != nil {
		return identified{}, protocol.Errorf(protocol.Unauthorized, "id_token was refused (%.200s); sign in at %s again", err, p.Name)
	}
	if !slices.ContainsFunc(verified.Audience, func(client string) bool { return slices.Contains(p.ClientIDs, client) }) {
		return identified{}, protocol.Errorf(protocol.Unauthorized, "id_token is for another client; its aud must be among the provider's client_ids in the server's settings")
	}
	var claims map[string]any
	_ = verified.Claims(&claims)
	name, _ := claims[cmp.Or(p.NameClaim, "name")].(string)
	return identified{
		login: login{protocol.Login{Method: protocol.MethodOIDC, Provider: p.Name, Subject: verified.Subject}, p.Issuer + " " + verified.Subject},
		name:  name,
	}, nil
}

func (p *oidcProvider) unreachable(cause error) error {
	p.log.Warn("cannot get an OIDC provider's keys", "error", cause)
	return protocol.Errorf(protocol.Unavailable, "the server cannot get the keys of %s; try again shortly", p.Name)
}

// verifier discovers the provider on first use, so that one that is down does not
// stop a start.
func (p *oidcProvider) verifier(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	if d := p.current.Load(); d != nil && time.Since(d.at) < rediscoverAfter {
		return d.verifier, nil
	}
	_, err, _ := p.flight.Do("", func() (any, error) {
		found, err := oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), providerClient), p.Issuer)
		if err == nil {
			p.current.Store(&discovery{found.Verifier(&oidc.Config{SkipClientIDCheck: true}), time.Now()})
		}
		return nil, err
	})
	if d := p.current.Load(); d != nil {
		return d.verifier, nil
	}
	return nil, err
}
