package muster

import "time"

// WithSilence shortens the time in which a dead cable is noticed.
func WithSilence(d time.Duration) func(*Config) {
	return func(c *Config) { c.silence = d }
}

// LoseRefreshToken has the effect of a store that has lost it.
func (c *Client) LoseRefreshToken() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session.RefreshToken = "lost"
}

// Backlog is the weight of the messages that wait for the game.
func (c *Client) Backlog() (bytes, limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.queue.backlog, maxBacklog
}
