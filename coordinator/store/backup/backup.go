// Package backup copies a store's records to a file, and from one into any
// store. It works through the store package alone, and otherwise imports only
// the coordinator's way of refusing a request.
package backup

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/muster-net/muster/coordinator/internal/api"
	"github.com/muster-net/muster/coordinator/store"
)

// passing reports the kinds that mean something only to the running nodes.
func passing(kind string) bool { return kind == "node" || kind == "idem" }

// Write streams every record of a store that may be in use. Of secret, only the
// Fingerprint is written.
func Write(ctx context.Context, s store.Store, w io.Writer, secret []byte) error {
	games, err := s.Games(ctx)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "%s%d\n", magic, format); err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	lines := json.NewEncoder(zipped)
	if err := lines.Encode(header{Taken: time.Now().UTC(), Fingerprint: Fingerprint(secret)}); err != nil {
		return err
	}
	for _, game := range games {
		if err := s.Scan(ctx, game, "", func(r store.Record) error {
			if passing(r.Key.Kind) {
				return nil
			}
			value, err := r.Value.MarshalBinary()
			if err != nil {
				return err
			}
			return lines.Encode(record{Game: game, Kind: r.Key.Kind, ID: []byte(r.Key.ID), Value: value, Expires: r.Expires.UTC()})
		}); err != nil {
			return err
		}
	}
	return zipped.Close()
}

// Handler answers with a backup. Whoever mounts it checks the admin token.
func Handler(s store.Store, secret []byte, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Not Ping: a store whose disk is full can still be saved.
		if _, _, err := s.Get(r.Context(), store.Server); err != nil {
			api.WriteError(w, err)
			return
		}
		// A large store outlasts the deadline of an ordinary request.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Hour))
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", `attachment; filename="muster.backup"`)
		w.Header().Set("Cache-Control", "no-store")
		if err := Write(r.Context(), s, w, secret); err != nil {
			log.Warn("A backup did not finish", "error", err)
			// Cutting the connection is the only way left to tell the client.
			panic(http.ErrAbortHandler)
		}
	})
}
