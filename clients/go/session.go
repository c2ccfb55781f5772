package muster

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/muster-net/muster/coordinator/protocol"
)

// httpPatience bounds one HTTP request, which may carry the largest escrow.
const httpPatience = time.Minute

// SignIn is a way to prove who the player is.
type SignIn struct {
	path string
	body func(game string) any
	// repeatable says that the same body signs the same player in again.
	repeatable bool
	// link is how Client.Link adds it to an account, if it can.
	link protocol.LinkLogin
}

// Guest signs in as a new player, who lasts as long as this SignIn is kept.
func Guest(name string) SignIn { return GuestOnDevice(name, rand.Text()) }

// GuestOnDevice signs in as the same guest whenever device is the same. Make
// that secret once, as with crypto/rand.Text, and keep it with the saved games.
func GuestOnDevice(name, device string) SignIn {
	return SignIn{path: "/v1/auth/guest", repeatable: true, body: func(game string) any {
		return protocol.GuestSignIn{Game: game, Name: name, Device: device}
	}}
}

// Remembered signs in with what Client.RefreshToken gave in an earlier run.
func Remembered(refreshToken string) SignIn {
	return SignIn{path: "/v1/auth/refresh", body: func(string) any {
		return protocol.Refresh{RefreshToken: refreshToken}
	}}
}

// RefreshToken is the secret that Remembered takes. It changes with each
// SessionRenewed event, and only the latest works.
func (c *Client) RefreshToken() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session.RefreshToken
}

// Token is a session token that has not expired, to show to your own backend.
func (c *Client) Token(ctx context.Context) (string, error) {
	c.mu.Lock()
	session := c.session
	c.mu.Unlock()
	if time.Until(session.ExpiresAt) < 30*time.Second {
		if err := c.renew(ctx, session.Token); err != nil {
			return "", err
		}
	}
	return c.token(), nil
}

func (c *Client) token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session.Token
}

func (c *Client) openSession(ctx context.Context) (session protocol.Session, err error) {
	err = c.exchange(ctx, http.MethodPost, c.signIn.path, "", c.signIn.body(c.config.Game), &session)
	return session, err
}

// renew replaces the token stale, unless another goroutine already has.
func (c *Client) renew(ctx context.Context, stale string) error {
	c.renewing.Lock()
	defer c.renewing.Unlock()
	if c.token() != stale {
		return nil
	}
	var session protocol.Session
	err := c.exchange(ctx, http.MethodPost, "/v1/auth/refresh", "", protocol.Refresh{RefreshToken: c.RefreshToken()}, &session)
	if c.signIn.repeatable && (errors.Is(err, protocol.Unauthorized) || errors.Is(err, protocol.TokenExpired)) {
		session, err = c.openSession(ctx)
	}
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if session.Player.ID != c.session.Player.ID {
		return protocol.Errorf(protocol.Unauthorized, "the server no longer knows this player; sign in again")
	}
	c.session = session
	c.emit(SessionRenewed{})
	return nil
}

// fetch makes an HTTP request as the player. See exchange for body and reply.
func (c *Client) fetch(ctx context.Context, method, path string, body, reply any) error {
	token := c.token()
	err := c.exchange(ctx, method, path, token, body, reply)
	if !errors.Is(err, protocol.TokenExpired) {
		return err
	}
	if err := c.renew(ctx, token); err != nil {
		return err
	}
	return c.exchange(ctx, method, path, c.token(), body, reply)
}

// exchange makes one HTTP request. A []byte body and a *[]byte reply travel as
// they are, nil means none, and anything else is JSON.
func (c *Client) exchange(ctx context.Context, method, path, token string, body, reply any) (err error) {
	ctx, cancel := context.WithTimeout(ctx, httpPatience)
	defer cancel()
	contentType := "application/octet-stream"
	payload, raw := body.([]byte)
	if !raw && body != nil {
		contentType = "application/json"
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.server.String(), "/")+path, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.config.HTTP.Do(request)
	if err != nil {
		return fmt.Errorf("muster: cannot reach the server: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(response)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, protocol.MaxHostEscrow))
	if err != nil {
		return fmt.Errorf("muster: reading the server's answer: %w", err)
	}
	switch reply := reply.(type) {
	case nil:
	case *[]byte:
		*reply = answer
	default:
		if err := json.Unmarshal(answer, reply); err != nil {
			return fmt.Errorf("muster: %s does not answer as a Muster server: %w", c.server.Host, err)
		}
	}
	return nil
}

// refusal reads a failed response, which may come from a proxy in between.
func refusal(response *http.Response) *Error {
	var failure protocol.Failure
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&failure) == nil && failure.Error != nil {
		return failure.Error
	}
	return protocol.Errorf(protocol.Unavailable, "%s answered %q, which is not Muster's answer", response.Request.URL.Host, response.Status)
}

// lasting reports whether the server refused in a way that waiting cannot cure.
func lasting(err error) bool {
	var refused *Error
	return errors.As(err, &refused) && refused.Code != protocol.Unavailable && refused.Code != protocol.RateLimited
}
