package protocol

import "time"

// GuestSignIn is POST /v1/auth/guest. The same Device secret gives the same guest.
type GuestSignIn struct {
	Game   string `json:"game"`
	Name   string `json:"name,omitempty"`
	Device string `json:"device,omitempty"`
}

// Refresh is POST /v1/auth/refresh and /v1/auth/logout.
type Refresh struct {
	RefreshToken string `json:"refresh_token"`
}

// Session answers every sign-in, and a refresh.
type Session struct {
	Player       Player    `json:"player"`
	Token        string    `json:"token"`
	ExpiresAt    time.Time `json:"expires_at"`
	RefreshToken string    `json:"refresh_token"`
}
