package coordinator

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/coordinator/internal/api"
	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
)

const (
	// escrowFormat is a stored blob's first byte. The rest is AES-256-GCM, with
	// the blob's name as additional data so that it cannot be moved to another.
	escrowFormat = 1
	// maxEscrowInFlight bounds the memory of blobs on their way in or out.
	maxEscrowInFlight = 256 << 20
)

func (s *Server) serveEscrow() {
	s.route("PUT /v1/lobbies/{id}/escrow/{which}", "escrow.put", s.putEscrow)
	s.route("GET /v1/lobbies/{id}/escrow/{which}", "escrow.get", s.getEscrow)
}

// blob is the escrow that a request names.
type blob struct {
	game, lobby, player string
	host                bool
	limit               int64
}

func blobOf(r *http.Request, who auth.Identity) (blob, error) {
	b := blob{game: who.Game, lobby: r.PathValue("id"), player: who.PlayerID, limit: protocol.MaxOwnEscrow}
	switch r.PathValue("which") {
	case "host":
		b.host, b.limit = true, protocol.MaxHostEscrow
	case "me":
	default:
		return b, protocol.Errorf(protocol.NotFound, "a lobby's escrow is host or me; end the path with one of those")
	}
	return b, checkLobbyID(b.lobby)
}

// sealer has a key for each lobby, so that no key seals enough for random nonces to collide.
func (s *Server) sealer(b blob) cipher.AEAD {
	// None of these can fail with a key of this length.
	key, _ := hkdf.Key(sha256.New, s.cfg.Secret, nil, "escrow "+b.game+" "+b.lobby, 32)
	block, _ := aes.NewCipher(key)
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

// carry counts size against maxEscrowInFlight until the request ends.
func (s *Server) carry(size int64) (done func(), err error) {
	done = func() { s.escrowInFlight.Add(-size) }
	if s.escrowInFlight.Add(size) > maxEscrowInFlight {
		err = protocol.Errorf(protocol.Unavailable, "the server is carrying too much escrow at once; try again shortly")
	}
	return done, err
}

func (s *Server) putEscrow(w http.ResponseWriter, r *http.Request, who auth.Identity) error {
	b, err := blobOf(r, who)
	if err != nil {
		return err
	}
	deposit := lobby.Deposit{Player: b.player, Host: b.host}
	if b.host {
		var term protocol.Int
		if err := term.UnmarshalJSON([]byte(r.URL.Query().Get("term"))); err != nil {
			return protocol.Errorf(protocol.BadRequest, "term is missing or not a whole number; add ?term= with the lobby's term")
		}
		deposit.Term = int64(term)
	}
	// Nobody who may not write gets to hold memory for a body.
	state, err := s.hub.Lobby(b.game, b.lobby)
	if err == nil {
		_, _, err = lobby.Apply(state, deposit, time.Now())
	}
	if err != nil {
		return err
	}
	size := b.limit
	if r.ContentLength >= 0 {
		size = min(size, r.ContentLength)
	}
	done, err := s.carry(size)
	defer done()
	if err != nil {
		return err
	}
	body, err := api.ReadBody(w, r, b.limit)
	if err != nil {
		return err
	}
	name, _ := state.EscrowName(b.player, b.host)
	sealed := s.sealer(b).Seal([]byte{escrowFormat}, nil, body, []byte(name))
	deposit.Size = len(body)
	err = s.hub.Do(b.game, b.lobby, func(tx *hub.Tx) error {
		before := tx.Lobby(b.lobby)
		after, err := tx.Apply(b.lobby, deposit)
		if err != nil {
			return err
		}
		growth := int64(after.EscrowBytes() - before.EscrowBytes())
		if _, held := s.hub.Totals(); growth > 0 && held+growth > s.cfg.Budgets.EscrowBytes {
			return s.overBudget("escrow_bytes")
		}
		tx.Put(hub.EscrowKey(b.lobby, name), store.Bytes(sealed), 0)
		return nil
	})
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (s *Server) getEscrow(w http.ResponseWriter, r *http.Request, who auth.Identity) error {
	b, err := blobOf(r, who)
	if err != nil {
		return err
	}
	var name string
	var sealed store.Bytes
	err = s.hub.Do(b.game, b.lobby, func(tx *hub.Tx) (err error) {
		if name, err = tx.Lobby(b.lobby).EscrowName(b.player, b.host); err == nil {
			sealed, _ = tx.Get(hub.EscrowKey(b.lobby, name)).Value.(store.Bytes)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case len(sealed) == 0:
		return protocol.Errorf(protocol.NotFound, "nothing has been put in this escrow yet")
	case sealed[0] != escrowFormat:
		return fmt.Errorf("an escrow blob has format %d, and this Muster reads %d; run the newer Muster that wrote it", sealed[0], escrowFormat)
	}
	done, err := s.carry(int64(len(sealed)))
	defer done()
	if err != nil {
		return err
	}
	body, err := s.sealer(b).Open(nil, nil, sealed[1:], []byte(name))
	if err != nil {
		return fmt.Errorf("an escrow blob was sealed with another MUSTER_SECRET: %w", err)
	}
	api.WriteBytes(w, body)
	return nil
}
