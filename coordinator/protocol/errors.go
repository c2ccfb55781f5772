package protocol

import (
	"fmt"
	"net/http"
)

// Code says what kind of failure an Error is. A Code is itself an error, so
// errors.Is(err, protocol.LobbyFull) works.
type Code string

// The error codes.
const (
	BadRequest      Code = "bad_request"
	Unauthorized    Code = "unauthorized"
	TokenExpired    Code = "token_expired"
	Forbidden       Code = "forbidden"
	NotOwner        Code = "not_owner"
	NotMember       Code = "not_member"
	NotFound        Code = "not_found"
	AlreadyExists   Code = "already_exists"
	LobbyNotFound   Code = "lobby_not_found"
	LobbyFull       Code = "lobby_full"
	LobbyLocked     Code = "lobby_locked"
	WrongPassword   Code = "wrong_password"
	Banned          Code = "banned"
	WrongBuild      Code = "wrong_build"
	VersionConflict Code = "version_conflict"
	StaleTerm       Code = "stale_term"
	TicketInvalid   Code = "ticket_invalid"
	TicketExpired   Code = "ticket_expired"
	TicketUsed      Code = "ticket_used"
	TooLarge        Code = "too_large"
	RateLimited     Code = "rate_limited"
	Unavailable     Code = "unavailable"
)

func (c Code) Error() string { return string(c) }

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case BadRequest:
		return http.StatusBadRequest
	case Unauthorized, TokenExpired, TicketInvalid, TicketExpired, TicketUsed:
		return http.StatusUnauthorized
	case Forbidden, NotOwner, NotMember, WrongPassword, Banned, WrongBuild:
		return http.StatusForbidden
	case NotFound, LobbyNotFound:
		return http.StatusNotFound
	case AlreadyExists, LobbyFull, LobbyLocked, VersionConflict, StaleTerm:
		return http.StatusConflict
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case RateLimited:
		return http.StatusTooManyRequests
	}
	return http.StatusServiceUnavailable
}

// Error is a refusal, over HTTP or the WebSocket.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// RetryAfterMS comes with RateLimited.
	RetryAfterMS int64 `json:"retry_after_ms,omitempty"`
}

// Errorf makes an Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Unwrap returns the Code.
func (e *Error) Unwrap() error { return e.Code }

// Failure is the body of every HTTP reply that is not a success.
type Failure struct {
	Error *Error `json:"error"`
}
