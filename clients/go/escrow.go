package muster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/muster-net/muster/coordinator/protocol"
)

// escrow keeps one blob on the coordinator up to date.
type escrow struct {
	lobby *Lobby
	// scope is "host" or "me".
	scope string
	limit int
	// turn admits one write at a time, so that an older never overtakes a newer.
	turn chan struct{}
	// Client.mu guards wanted, the game's latest, and stored, the coordinator's.
	// Either may be nil, for none.
	wanted, stored []byte
}

func newEscrow(l *Lobby, scope string, limit int) *escrow {
	return &escrow{lobby: l, scope: scope, limit: limit, turn: make(chan struct{}, 1)}
}

func (e *escrow) path() string {
	return "/v1/lobbies/" + url.PathEscape(e.lobby.id) + "/escrow/" + e.scope
}

// read waits out an absent coordinator, and gives nil if there is no blob.
func (e *escrow) read(ctx context.Context) (blob []byte, err error) {
	err = persist(ctx, func() error { return e.lobby.client.fetch(ctx, http.MethodGet, e.path(), nil, &blob) })
	if errors.Is(err, protocol.NotFound) {
		return nil, nil
	}
	return blob, err
}

// want takes what a callback gave. The caller holds Client.mu.
func (e *escrow) want(blob []byte) {
	if len(blob) > e.limit {
		e.failed(protocol.Errorf(protocol.TooLarge, "it is %d bytes, and the limit is %d", len(blob), e.limit))
	} else if blob != nil {
		e.wanted = blob
	}
}

func (e *escrow) failed(err error) {
	e.lobby.client.emit(SaveFailed{Lobby: e.lobby, Err: fmt.Errorf("muster: saving to the %s escrow: %w", e.scope, err)})
}

// writeSoon starts a write unless one is under way. The next save tries again.
func (e *escrow) writeSoon() {
	select {
	case e.turn <- struct{}{}:
		go e.writeInTurn(e.lobby.life)
	default:
	}
}

func (e *escrow) write(ctx context.Context) {
	select {
	case e.turn <- struct{}{}:
		e.writeInTurn(ctx)
	case <-ctx.Done():
	}
}

func (e *escrow) writeInTurn(ctx context.Context) {
	defer func() { <-e.turn }()
	l, c := e.lobby, e.lobby.client
	c.mu.Lock()
	blob, stored, term := e.wanted, e.stored, l.state.Term
	c.mu.Unlock()
	if blob == nil || stored != nil && bytes.Equal(blob, stored) {
		return
	}
	path := e.path()
	if e.scope == "host" {
		path += fmt.Sprintf("?term=%d", term)
	}
	err := c.fetch(ctx, http.MethodPut, path, blob, nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case l.state.Term != term || l.life.Err() != nil:
		e.stored = nil
	case err == nil:
		e.stored = blob
	default:
		// A write that was not answered may have happened.
		e.stored = nil
		// An owner who has been replaced hears of it by other means.
		if !errors.Is(err, protocol.StaleTerm) && !errors.Is(err, protocol.NotOwner) && lasting(err) {
			e.failed(err)
		}
	}
}
